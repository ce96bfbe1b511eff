import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { folderFlags } from "../../scope/folder.ts";
import { servedFlag, withServed } from "../mcp/served.ts";

export default defineCommand({
  meta: {
    description: "Ask a server for its resources",
    details: "Its templates follow them, each with a uriTemplate.",
  },
  effect: "reads",
  code: "AgentHubMcpResourcesList",
  args: { ...servedFlag, ...pageFlags, ...folderFlags },
  examples: ["uip agenthub mcp-resources list --mcp everything --folder-path Shared"],
  async run(invocation) {
    const { listAll } = await import("../../../client/servers/mcp.ts");
    const items = await withServed(invocation, async (upstream) => [
      ...(await listAll(upstream, "resources/list", "resources")),
      ...(await listAll(upstream, "resources/templates/list", "resourceTemplates")),
    ]);
    return { data: itemsPage(items, invocation.args), columns: ["name", "uri", "uriTemplate", "mimeType"] };
  },
});
