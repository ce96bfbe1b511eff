import { defineCommand } from "../../../cli/command.ts";
import { readServer } from "../../../client/servers/read.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { serverLabels } from "./labels.ts";

export default defineCommand({
  meta: { description: "Show a server, with its URL and masked secrets" },
  effect: "reads",
  code: "AgentHubMcpGet",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug, not its display name" },
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp get invoice-mcp --folder-path Shared",
    "uip agenthub mcp get invoice-mcp --folder-path Shared --output-filter mcpUrl --output plain",
  ],
  async run(invocation) {
    return { data: await readServer(await connectToFolder(invocation), invocation.args.slug), labels: serverLabels };
  },
});
