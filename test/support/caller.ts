import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/** The MCP SDK's own HTTP client at a server's `mcpUrl`. Use it with `await using`. */
export async function connectCaller(mcpUrl: string, token?: string) {
  const client = new Client({ name: "caller", version: "1" });
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  await client.connect(new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit: { headers } }));
  return {
    client,
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    call: (name: string, args: object = {}, signal?: AbortSignal): Promise<any> =>
      client.callTool({ name, arguments: { ...args } }, undefined, { signal }),
    [Symbol.asyncDispose]: () => client.close(),
  };
}
