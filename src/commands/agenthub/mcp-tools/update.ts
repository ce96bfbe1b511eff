import type { Flags } from "../../../api/flags.ts";
import { toolRoutes } from "../../../api/routes/tools.ts";
import { validate } from "../../../api/schema.ts";
import { type Tool, toolChange } from "../../../api/tool.ts";
import { defineCommand } from "../../../cli/command.ts";
import { payloadFlags, withInput } from "../../../cli/input.ts";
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
} as const satisfies Flags;

export default defineCommand({
  meta: {
    description: "Change a tool of a uipath server",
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
      const { slug } = await requireToolSource("picked", folder, invocation);

      const writes = (await chosenTools(folder, slug, choice)).map(({ id }) =>
        mapReply(prepareWrite(client, toolRoutes.update, { folderKey, params: { slug, id }, body }), (reply) =>
          savedTool(folder, slug, reply, (tool) => tool.id === id),
        ),
      );
      if (args["dry-run"]) return dryRunOutcome(writes, body);
      const items: Tool[] = [];
      for (const write of writes) items.push(await write.send());
      return { data: args["allow-multiple"] ? { items, total: items.length, count: items.length } : items[0] };
    });
  },
});
