import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { folderFlags } from "../../scope/folder.ts";
import { servedFlag, withServed } from "../mcp/served.ts";

export default defineCommand({
  meta: { description: "Ask a server for its prompts" },
  effect: "reads",
  code: "AgentHubMcpPromptsList",
  args: { ...servedFlag, ...pageFlags, ...folderFlags },
  examples: ["uip agenthub mcp-prompts list --mcp everything --folder-path Shared"],
  async run(invocation) {
    const { listAll } = await import("../../../client/servers/mcp.ts");
    const items = await withServed(invocation, (upstream) => listAll(upstream, "prompts/list", "prompts"));
    return { data: itemsPage(items, invocation.args), columns: ["name", "description"] };
  },
});
