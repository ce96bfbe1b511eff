import type { Flags } from "../../../api/flags.ts";
import { toolRoutes } from "../../../api/routes/tools.ts";
import { validate } from "../../../api/schema.ts";
import { type Tool, toolChange } from "../../../api/tool.ts";
import { defineCommand } from "../../../cli/command.ts";
import { payloadFlags, withInput } from "../../../cli/input.ts";
import { requireHub } from "../../../client/client.ts";
import { readServer } from "../../../client/servers/read.ts";
import { mapReply, prepareWrite } from "../../../client/servers/write.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { isRecord } from "../../../formats/json.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, dryRunOutcome } from "../dry-run.ts";
import { choiceFlags, chosenTools, mcpFlag, requireToolSource, retiredFlags, toolChoice } from "./choose.ts";
import {
  contentFlags,
  contentFromFlags,
  savedTool,
  targetFolderFlags,
  targetFolderKeyIn,
  withTargetFolder,
} from "./tool-input.ts";

const fieldFlags = {
  rename: {
    type: "string",
    valueHint: "name",
    field: "name",
    description: "A new name; MCP clients keep seeing the old one",
  },
  ...contentFlags,
  "read-only": {
    type: "enum",
    options: ["true", "false"],
    description: "Whether readers may call it, whatever it claims (hub only)",
  },
} as const satisfies Flags;

export default defineCommand({
  meta: {
    description: "Change a tool of a uipath server, or mark any server's tool as read-only",
    details: "Only what is given changes. A new target is in the server's folder, unless a flag names another.",
  },
  effect: "writes",
  code: "AgentHubMcpToolsUpdate",
  args: {
    id: { type: "positional", description: "The tool's id" },
    ...mcpFlag,
    ...choiceFlags,
    ...fieldFlags,
    ...targetFolderFlags,
    ...payloadFlags,
    ...dryRunFlag,
    ...retiredFlags,
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp-tools update --mcp invoice-mcp --name approve --description 'Approves one invoice' --folder-path Shared",
    "uip agenthub mcp-tools update --mcp github --name search_code --read-only true --folder-path Shared",
  ],
  async run(invocation) {
    const { args } = invocation;
    const choice = toolChoice(args.id === undefined ? [] : [args.id], args);
    return withInput(args, fieldFlags, async (payload) => {
      const given = payload ? payload.value : { name: args.rename, ...contentFromFlags(args) };
      const fixed = ["type", "processType", "mcpName"].find((field) => isRecord(given) && field in given);
      if (fixed) throw invalidField(fixed, "cannot change.", "Leave it out, or delete the tool and create it again.");
      const folder = await connectToFolder(invocation);
      const { client, folderKey } = folder;
      const body = validate(toolChange, withTargetFolder(given, await targetFolderKeyIn(client, args), folder));
      const mark = args["read-only"];
      if (mark) requireHub(client, "--read-only");
      // Only a hand-picked tool has fields to change, but any tool can be marked.
      const onlyMarks = mark && Object.keys(body).length === 0;
      const { slug } = await (onlyMarks
        ? readServer(folder, args.mcp)
        : requireToolSource("picked", folder, invocation));
      const tools = await chosenTools(folder, slug, choice);

      const marks = { [mark === "true" ? "yes" : "no"]: tools.map(({ mcpName }) => mcpName) };
      const marking =
        mark && prepareWrite(client, toolRoutes.markReadOnly, { folderKey, params: { slug }, body: marks });
      const writes = (onlyMarks ? [] : tools).map(({ id }) =>
        mapReply(prepareWrite(client, toolRoutes.update, { folderKey, params: { slug, id }, body }), (reply) =>
          savedTool(folder, slug, reply, (tool) => tool.id === id),
        ),
      );
      if (args["dry-run"]) return dryRunOutcome(marking ? [marking, ...writes] : writes, onlyMarks ? marks : body);
      await marking?.send();
      const items: Tool[] = onlyMarks ? await chosenTools(folder, slug, choice) : [];
      for (const write of writes) items.push(await write.send());
      return { data: args["allow-multiple"] ? { items, total: items.length, count: items.length } : items[0] };
    });
  },
});
