import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connectToAnyFolder, folderFlags } from "../../scope/folder.ts";
import { searchCandidates } from "./catalog.ts";
import { categoryFlag } from "./tool-input.ts";

export default defineCommand({
  meta: {
    description: "Find processes that could be tools",
    details: "It looks in every folder, unless a flag names one.",
  },
  effect: "reads",
  code: "AgentHubMcpToolsCandidates",
  args: {
    ...categoryFlag,
    name: { type: "string", valueHint: "text", description: "Only processes whose name contains this" },
    ...pageFlags,
    ...folderFlags,
  },
  examples: ["uip agenthub mcp-tools candidates --category automation --name invoice"],
  async run(invocation) {
    const { args } = invocation;
    const { client, folderKey } = await connectToAnyFolder(invocation);
    const candidates = await searchCandidates(client, { category: args.category, name: args.name, folderKey });
    return { data: itemsPage(candidates, args), columns: ["id", "name", "entitySubType", "description"] };
  },
});
