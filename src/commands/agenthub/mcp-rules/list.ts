import { ruleRoutes } from "../../../api/routes/rules.ts";
import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { mcpFlag } from "../mcp-tools/choose.ts";

export default defineCommand({
  meta: { description: "List a server's rules" },
  effect: "reads",
  code: "AgentHubMcpRulesList",
  args: { ...mcpFlag, ...pageFlags, ...folderFlags },
  examples: ["uip agenthub mcp-rules list --mcp github --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const { client, folderKey } = await connectToFolder(invocation);
    const rules = await client.send(ruleRoutes.list, { folderKey, params: { slug: args.mcp } });
    return { data: itemsPage(rules, args), columns: ["id", "tool", "action", "rate", "user", "group", "except"] };
  },
});
