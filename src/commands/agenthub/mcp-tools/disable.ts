import { defineCommand } from "../../../cli/command.ts";
import { changeSelection, selectionFlags } from "./selection.ts";

export default defineCommand({
  meta: { description: "Take tools out of a platform server's selection" },
  effect: "writes",
  code: "AgentHubMcpToolsDisable",
  args: selectionFlags,
  examples: ["uip agenthub mcp-tools disable --mcp orchestrator --name Jobs_Get --folder-path Shared"],
  run: (invocation) => changeSelection(invocation, "disable"),
});
