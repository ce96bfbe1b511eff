import { defineCommand } from "../../../cli/command.ts";
import { changeSelection, selectionFlags } from "./selection.ts";

export default defineCommand({
  meta: { description: "Serve disabled tools again, or add tools to a platform server's selection" },
  effect: "writes",
  code: "AgentHubMcpToolsEnable",
  args: selectionFlags,
  examples: ["uip agenthub mcp-tools enable --mcp orchestrator --name Jobs_Get --folder-path Shared"],
  run: (invocation) => changeSelection(invocation, "enable"),
});
