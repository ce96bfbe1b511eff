import { gatewayRoutes, type ToolDifference } from "../../../api/routes/gateway.ts";
import type { Server } from "../../../api/server.ts";
import { syncsToolsItself } from "../../../api/server-types/index.ts";
import { defineCommand, type Invocation } from "../../../cli/command.ts";
import { uipFor } from "../../../client/logins.ts";
import { type InFolder, listTools, readServer } from "../../../client/servers/read.ts";
import { parseByValue } from "../../../formats/json.ts";
import { differences, type ToolDefinition } from "../../../mcp/tools.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";

export default defineCommand({
  meta: {
    description: "Compare a server's live tools with the stored ones",
    details:
      "It starts the server if that is not running, or reads its OpenAPI document again. 'refresh-tools --digest' accepts these differences and no others.",
  },
  effect: "runs",
  code: "AgentHubMcpDiff",
  args: { slug: { type: "positional", required: true, description: "The server's slug" }, ...folderFlags },
  examples: ["uip agenthub mcp diff github --folder-path Shared"],
  async run(invocation) {
    const folder = await connectToFolder(invocation);
    const { client, folderKey } = folder;
    const server = await readServer(folder, invocation.args.slug);
    const { slug } = server;
    const { differences: items, digest } =
      client.target === "hub"
        ? await client.send(gatewayRoutes.review, { folderKey, params: { slug } }, { timeoutMs: 5 * 60_000 })
        : { differences: await onTenant(invocation, folder, server), digest: undefined };
    const refresh = `agenthub mcp refresh-tools ${slug}${digest ? ` --digest ${digest}` : ""} --folder-key ${folderKey}`;
    const advice =
      client.target === "hub" && syncsToolsItself(server)
        ? "It is not pinned, so its stored tools follow by themselves."
        : `Accept them with '${uipFor(invocation.profile, refresh)}'.`;

    return {
      data: { items, count: items.length, digest },
      verbatim: ["stored", "live"],
      columns: ["name", "change"],
      instructions: items.length > 0 ? advice : undefined,
    };
  },
});

/** A tenant has no route for this, and stores only a tool's name, description and schemas. */
async function onTenant(invocation: Invocation, folder: InFolder, server: Server): Promise<ToolDifference[]> {
  const { gatewayOf, withSession } = await import("../../../client/servers/mcp.ts");
  const live = await withSession(gatewayOf(folder.client, server), invocation, (upstream) => upstream.tools.current());
  const stored = (await listTools(folder, server.slug)).map((tool) => ({
    name: tool.mcpName ?? tool.name,
    description: tool.description,
    inputSchema: parseByValue(tool.inputSchema || "{}") as ToolDefinition["inputSchema"],
    outputSchema: tool.outputSchema ? parseByValue(tool.outputSchema) : undefined,
  }));
  const comparable = ({ name, description, inputSchema, outputSchema }: ToolDefinition): ToolDefinition => ({
    name,
    description: description ?? "",
    inputSchema,
    outputSchema,
  });
  return differences(
    stored.map(comparable),
    [...live.values()].map((tool) => comparable(tool.toData() as ToolDefinition)),
  );
}
