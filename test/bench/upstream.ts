// A remote server that costs as little as one can: `echo` as an MCP tool, and as an operation of a REST API.
// Usage: bun upstream.ts PORT KEY
const [port, key] = Bun.argv.slice(2);

const message = { type: "object", properties: { message: { type: "string" } }, required: ["message"] };
const requestBody = { required: true, content: { "application/json": { schema: message } } };
const document = {
  openapi: "3.1.0",
  servers: [{ url: "/" }],
  paths: { "/echo": { post: { operationId: "echo", requestBody } } },
};

function answer(method: string, params: any) {
  if (method === "tools/call")
    return { result: { content: [{ type: "text", text: `Echo: ${params.arguments.message}` }] } };
  if (method === "tools/list") return { result: { tools: [{ name: "echo", inputSchema: message }] } };
  if (method !== "initialize") return { error: { code: -32601, message: "Method not found" } };
  const serverInfo = { name: "upstream", version: "1" };
  return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
}

/** As the SDKs answer by default: the head first, with no length, and the event once the tool has run. */
function eventStream(reply: string) {
  return new ReadableStream({
    async start(controller) {
      // Bun holds the head back until there is something to send with it.
      controller.enqueue(":\n\n");
      await new Promise(setImmediate);
      controller.enqueue(`event: message\ndata: ${reply}\n\n`);
      controller.close();
    },
  });
}

function mcp(contentType: string, frame: (reply: string) => BodyInit) {
  const headers = { "content-type": contentType, "mcp-session-id": "only" };
  return keyed(async (request) => {
    const { id, method, params } = await request.json();
    if (id === undefined) return new Response(null, { status: 202 });
    return new Response(frame(JSON.stringify({ jsonrpc: "2.0", id, ...answer(method, params) })), { headers });
  });
}

function keyed(serve: (request: Request) => Promise<Response>) {
  return {
    POST: (request: Request) =>
      request.headers.get("x-api-key") === key ? serve(request) : new Response(null, { status: 401 }),
  };
}

Bun.serve({
  hostname: "127.0.0.1",
  port,
  development: false,
  routes: {
    "/json": mcp("application/json", (reply) => reply),
    "/events": mcp("text/event-stream", eventStream),
    "/echo": keyed(async (request) => new Response(`Echo: ${(await request.json()).message}`)),
    "/openapi.json": Response.json(document),
  },
  fetch: () => new Response(null, { status: 405 }),
});
