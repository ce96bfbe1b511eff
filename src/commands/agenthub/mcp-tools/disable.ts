import { defineCommand } from "../../../cli/command.ts";
import { changeSelection, selectionFlags } from "./selection.ts";

export default defineCommand({
  meta: {
    description: "Stop serving some of a server's tools",
    details:
      "A disabled tool is neither listed nor callable. In a name, * stands for any text: disable '*' and enable a few, and tools that the server adds later stay off. On a UiPath tenant, this works only for a platform server's selection.",
  },
  effect: "writes",
  code: "AgentHubMcpToolsDisable",
  args: selectionFlags,
  examples: [
    "uip agenthub mcp-tools disable --mcp github --name delete_repository --folder-path Shared",
    "uip agenthub mcp-tools disable --mcp orchestrator --name Jobs_Get --folder-path Shared",
  ],
  run: (invocation) => changeSelection(invocation, "disable"),
});
