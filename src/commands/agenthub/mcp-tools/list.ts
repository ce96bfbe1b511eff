import { defineCommand } from "../../../cli/command.ts";
import { listTools } from "../../../client/servers/read.ts";
import { connectToFolder, folderFlags } from "../../parts/folder.ts";
import { itemsPage, mentions, pageFlags } from "../../parts/listing.ts";
import { mcpFlag } from "./choose.ts";

export default defineCommand({
  description: "List a server's stored tools",
  effect: "reads",
  code: "AgentHubMcpToolsList",
  args: {
    ...mcpFlag,
    name: { type: "string", valueHint: "text", description: "Only tools whose name holds this, in any case" },
    ...pageFlags,
    ...folderFlags,
  },
  examples: ["uip agenthub mcp-tools list --mcp invoice-mcp --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const tools = await listTools(await connectToFolder(invocation), args.mcp);
    const matching = tools.filter(({ name }) => mentions(name, args.name));
    return { data: itemsPage(matching, args), columns: ["name", "mcpName", "description"] };
  },
});
