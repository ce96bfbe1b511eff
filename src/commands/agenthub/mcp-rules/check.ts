import { ruleRoutes } from "../../../api/routes/rules.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { mcpFlag } from "../mcp-tools/choose.ts";

export default defineCommand({
  meta: {
    description: "Say what would happen to a call, and why",
    details: "The outcome is allowed, denied, limited or held. Nothing is called or counted.",
  },
  effect: "reads",
  code: "AgentHubMcpRulesCheck",
  args: {
    ...mcpFlag,
    tool: { type: "string", required: true, valueHint: "name", description: "The tool's name" },
    user: { type: "string", valueHint: "name", description: "Who would call it (default: you)" },
    ...folderFlags,
  },
  examples: ["uip agenthub mcp-rules check --mcp github --tool delete_file --user ana --folder-path Shared"],
  async run(invocation) {
    const { mcp: slug, tool, user } = invocation.args;
    const { client, folderKey } = await connectToFolder(invocation);
    return { data: await client.send(ruleRoutes.check, { folderKey, params: { slug }, query: { tool, user } }) };
  },
});
