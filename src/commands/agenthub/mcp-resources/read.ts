import { defineCommand } from "../../../cli/command.ts";
import { folderFlags } from "../../scope/folder.ts";
import { servedFlag, withServed } from "../mcp/served.ts";

export default defineCommand({
  meta: {
    description: "Read a resource",
    details: "Data is the MCP result: contents, each with text or a base64 blob.",
  },
  effect: "reads",
  code: "AgentHubMcpResourcesRead",
  args: { uri: { type: "positional", required: true, description: "Its URI" }, ...servedFlag, ...folderFlags },
  examples: ["uip agenthub mcp-resources read demo://resource/dynamic/text/1 --mcp everything --folder-path Shared"],
  async run(invocation) {
    const { requestItem } = await import("../../../client/servers/mcp.ts");
    const { uri } = invocation.args;
    return {
      data: await withServed(invocation, (upstream) => requestItem(upstream, "resources/read", { uri })),
      verbatim: true,
    };
  },
});
