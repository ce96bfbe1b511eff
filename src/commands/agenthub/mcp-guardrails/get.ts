import { defineCommand } from "../../../cli/command.ts";
import { findGuardrail } from "../../../client/servers/guardrails.ts";
import { connectToFolder } from "../../scope/folder.ts";
import { guardrailFlags, toRow } from "./guardrail.ts";

export default defineCommand({
  meta: { description: "Show a server's guardrail" },
  effect: "reads",
  code: "AgentHubMcpGuardrailsGet",
  args: guardrailFlags,
  examples: ["uip agenthub mcp-guardrails get --mcp crm --validator pii-detection --folder-path Shared"],
  async run(invocation) {
    const { mcp: slug, validator } = invocation.args;
    const { current, older } = await findGuardrail({ ...(await connectToFolder(invocation)), slug }, validator);
    return { data: { ...toRow(current), olderDuplicates: older.length > 0 ? older.map(toRow) : undefined } };
  },
});
