import { toolRoutes } from "../../../api/routes/tools.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { prepareWrite } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, dryRunOutcome } from "../dry-run.ts";
import { choiceFlags, chosenTools, mcpFlag, requireToolSource, retiredFlags, toolChoice } from "./choose.ts";

export default defineCommand({
  meta: {
    description: "Remove tools from a uipath server",
    details: "The processes stay. If an id is unknown, nothing is removed.",
  },
  effect: "writes",
  code: "AgentHubMcpToolsDelete",
  args: {
    ids: { type: "positional", multiple: true, description: "The tools' ids" },
    ...mcpFlag,
    ...choiceFlags,
    ...yesFlag,
    ...dryRunFlag,
    ...retiredFlags,
    ...folderFlags,
  },
  examples: ["uip agenthub mcp-tools delete --mcp invoice-mcp --name approve --yes --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const choice = toolChoice(args.ids ?? [], args);
    requireYes(args, `deletes tools of '${args.mcp}'`);
    const folder = await connectToFolder(invocation);
    const { client, folderKey } = folder;
    const { slug } = await requireToolSource("picked", folder, invocation);
    const tools = (await chosenTools(folder, slug, choice)).map(({ id, name }) => ({ id, name }));
    const writes = tools.map(({ id }) => prepareWrite(client, toolRoutes.delete, { folderKey, params: { slug, id } }));
    if (args["dry-run"]) return dryRunOutcome(writes, { slug, tools });
    for (const write of writes) await write.send();
    return { data: { slug, tools, deleted: true } };
  },
});
