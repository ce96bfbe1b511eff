import { gatewayRoutes } from "../../../api/routes/gateway.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";

export default defineCommand({
  meta: {
    description: "Restart a server once its running calls finish",
    details:
      "MCP sessions stay open, and the next call starts a new process. A remote server gets a new upstream session.",
  },
  effect: "runs",
  code: "AgentHubMcpRestart",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug" },
    force: { type: "boolean", description: "Restart now, and fail the running calls" },
    ...folderFlags,
  },
  examples: ["uip agenthub mcp restart github --folder-path Shared"],
  async run(invocation) {
    const { slug, force } = invocation.args;
    const { client, folderKey } = await connectToFolder(invocation);
    await client.send(gatewayRoutes.restart, {
      folderKey,
      params: { slug },
      query: { force: force ? "true" : undefined },
    });
    return { data: { slug, status: "Restarted" } };
  },
});
