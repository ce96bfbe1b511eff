import { searchLimits, toolsetRoutes } from "../../../api/routes/toolsets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { missingInput } from "../../../cli/input.ts";
import { listFolders } from "../../../client/folders.ts";
import { allFoldersFlag, refuseOneFolder } from "../../scope/all-folders.ts";
import { connectToAnyFolder, connectToFolder, folderFlags } from "../../scope/folder.ts";

export default defineCommand({
  meta: {
    description: "Find tools for a task, among all of a folder's servers",
    details:
      "It matches words in the stored tools, best first, and starts no server. The search_tools tool uses the same search.",
  },
  effect: "reads",
  code: "AgentHubMcpToolsSearch",
  args: {
    query: { type: "positional", required: true, multiple: true, description: "What the tool should do" },
    limit: { type: "integer", min: 1, max: searchLimits.max, default: searchLimits.default, description: "How many" },
    ...folderFlags,
    ...allFoldersFlag,
  },
  examples: [
    "uip agenthub mcp-tools search 'add two numbers' --folder-path Shared",
    "uip agenthub mcp-tools search screenshot --all-folders --limit 10",
  ],
  async run(invocation) {
    const { args } = invocation;
    const everywhere = args["all-folders"];
    const query = { query: args.query.join(" ").trim(), limit: args.limit };
    if (!query.query) throw missingInput("The query is empty.", "Give a few words on what the tool should do.");
    if (everywhere) refuseOneFolder(args);
    const { client, folderKey } = await (everywhere ? connectToAnyFolder : connectToFolder)(invocation);
    const found = await client.send(toolsetRoutes.search, { folderKey, query });
    const folders = everywhere ? await listFolders(client) : [];
    const items = found.map((tool) => ({
      ...tool,
      folderPath: folders.find(({ Key }) => Key === tool.folderKey)?.FullyQualifiedName,
    }));
    return {
      data: { items },
      verbatim: ["inputSchema"],
      columns: ["server", "tool", ...(everywhere ? ["folderPath"] : []), "description"],
      instructions:
        items.length > 0
          ? "Call one with 'uip agenthub mcp call <server> <tool> name=value'."
          : "Try other words. Only stored tools are found: 'uip agenthub mcp refresh-tools' stores a server's.",
    };
  },
});
