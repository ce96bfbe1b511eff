import { typeOf } from "../../../api/server-types/index.ts";
import type { Tool } from "../../../api/tool.ts";
import { defineCommand } from "../../../cli/command.ts";
import { containsText, itemsPage, pageFlags } from "../../../cli/paging.ts";
import { listTools, readServer } from "../../../client/servers/read.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { mcpFlag } from "./choose.ts";
import { commandToGetTools } from "./tool-sources.ts";

export default defineCommand({
  meta: { description: "List a server's stored tools" },
  effect: "reads",
  code: "AgentHubMcpToolsList",
  args: {
    ...mcpFlag,
    name: { type: "string", valueHint: "text", description: "Only tools whose name contains this, in any case" },
    ...pageFlags,
    ...folderFlags,
  },
  examples: ["uip agenthub mcp-tools list --mcp invoice-mcp --folder-path Shared"],
  async run(invocation) {
    const { args, profile } = invocation;
    const folder = await connectToFolder(invocation);
    const server = await readServer(folder, args.mcp);
    const tools = await listTools(folder, server.slug);
    const matching = tools.filter(({ name }) => containsText(name, args.name));
    const areRenamed = matching.some(({ name, mcpName }) => name !== mcpName);
    const remedy = typeOf(server).madeBy ? "" : ` See '${commandToGetTools(server, folder.folderKey, profile)}'.`;
    const page = itemsPage(matching, args);
    return {
      data: page,
      brief:
        tools.length === 0
          ? undefined
          : {
              data: { ...page, items: page.items.map(summaryOf) },
              instructions:
                "For a tool's whole description and inputSchema, use 'agenthub mcp-tools get' or 'agenthub mcp-tools search <words>'.",
            },
      columns: [
        "name",
        ...(areRenamed ? ["mcpName"] : []),
        ...(matching.some(({ enabled }) => enabled === false) ? ["enabled"] : []),
        ...(matching.some(({ readOnly }) => readOnly) ? ["readOnly"] : []),
        "description",
      ],
      instructions: tools.length === 0 ? `It has no tools yet.${remedy}` : undefined,
    };
  },
});

function summaryOf({ name, mcpName, description, enabled, readOnly }: Tool): object {
  const [firstSentence = ""] = (description ?? "").trim().split(/(?<=\.)\s|(?<=。)|\n/, 1);
  return {
    name,
    mcpName: mcpName === name ? undefined : mcpName,
    description: firstSentence.slice(0, 160).toWellFormed(),
    enabled: enabled === false ? enabled : undefined,
    readOnly: readOnly || undefined,
  };
}
