import { ruleRoutes } from "../../../api/routes/rules.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { mcpFlag } from "../mcp-tools/choose.ts";

export default defineCommand({
  meta: { description: "Remove a rule from a server" },
  effect: "writes",
  code: "AgentHubMcpRulesDelete",
  args: {
    id: { type: "positional", required: true, description: "The rule's id" },
    ...mcpFlag,
    ...yesFlag,
    ...folderFlags,
  },
  examples: ["uip agenthub mcp-rules delete deny-3fa29c01 --mcp github --yes --folder-path Shared"],
  async run(invocation) {
    const { id, mcp: slug } = invocation.args;
    requireYes(invocation.args, `deletes the rule ${id} of '${slug}'`);
    const { client, folderKey } = await connectToFolder(invocation);
    return { data: await client.send(ruleRoutes.delete, { folderKey, params: { slug, id } }) };
  },
});
