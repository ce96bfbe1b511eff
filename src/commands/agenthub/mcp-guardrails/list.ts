import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { listGuardrails } from "../../../client/servers/guardrails.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { mcpFlag } from "../mcp-tools/choose.ts";
import { toRow } from "./guardrail.ts";

export default defineCommand({
  meta: { description: "List a server's guardrails" },
  effect: "reads",
  code: "AgentHubMcpGuardrailsList",
  args: { ...mcpFlag, ...pageFlags, ...folderFlags },
  examples: ["uip agenthub mcp-guardrails list --mcp crm --folder-path Shared"],
  async run(invocation) {
    const all = await listGuardrails({ ...(await connectToFolder(invocation)), slug: invocation.args.mcp });
    const rows = all.map((one) => {
      const newest = all.findLast(({ settings }) => settings?.validator === one.settings?.validator);
      return { ...toRow(one), current: one.settings && one === newest };
    });
    return { data: itemsPage(rows, invocation.args), columns: ["validator", "action", "enabled", "name", "id"] };
  },
});
