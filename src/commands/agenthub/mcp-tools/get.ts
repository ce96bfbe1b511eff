import { defineCommand } from "../../../cli/command.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { choiceFlags, chosenTools, mcpFlag, toolChoice } from "./choose.ts";

export default defineCommand({
  meta: { description: "Show a tool, with its schemas" },
  effect: "reads",
  code: "AgentHubMcpToolsGet",
  args: { id: { type: "positional", description: "The tool's id" }, ...mcpFlag, ...choiceFlags, ...folderFlags },
  examples: ["uip agenthub mcp-tools get --mcp invoice-mcp --name approve --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const choice = args.id === undefined ? toolChoice([], args) : { ids: [args.id] };
    const items = await chosenTools(await connectToFolder(invocation), args.mcp, choice);
    return { data: args["allow-multiple"] ? { items, total: items.length, count: items.length } : items[0] };
  },
});
