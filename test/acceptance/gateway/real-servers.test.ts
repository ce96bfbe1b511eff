import { afterAll, describe, expect, test } from "bun:test";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { startGuardedServer } from "../../fixtures/guarded-server.ts";
import { browse } from "../../fixtures/oauth-server.ts";
import { messagesOf, RawClient, said, startGateway } from "../../support/gateway.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
const { machine, token } = gateway;
const other = await gateway.user("other");
afterAll(() => gateway[Symbol.asyncDispose]());

type Front = (message: any, request: Request, pass: () => Promise<Response>) => Response | Promise<Response>;

/** The SDK's server with sessions, behind `front`. A session that it does not know gets `unknown`. */
async function serve(front: Front, flags: string[] = []) {
  const sessions = new Map<string, WebStandardStreamableHTTPServerTransport>();
  const state = { runs: 0, unknown: (_id: unknown) => new Response(null, { status: 404 }) };
  const pass = async (request: Request, parsedBody: any) => {
    const id = request.headers.get("mcp-session-id");
    if (id) return sessions.get(id)?.handleRequest(request, { parsedBody }) ?? state.unknown(parsedBody.id);
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    const server = new Server({ name: "remote", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(CallToolRequestSchema, (_, { requestInfo }) => {
      const text = JSON.stringify({ runs: ++state.runs, cookie: requestInfo?.headers.cookie });
      return { content: [{ type: "text", text }] };
    });
    await server.connect(transport);
    return transport.handleRequest(request, { parsedBody });
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.method !== "POST") return new Response(null, { status: 405 });
      const message = await request.json();
      return front(message, request, () => pass(request, message));
    },
  });
  const { url, slug } = await gateway.remote(`${server.url.origin}/mcp`, flags);
  return { url, slug, state, sessions, [Symbol.dispose]: () => void server.stop(true) };
}

describe("a forgotten session", () => {
  test("is replaced, and the call runs once, whatever the server answers", async () => {
    using remote = await serve((_, __, pass) => pass());
    const client = await RawClient.legacy(remote.url, token);
    const error = { code: -32603, message: "Session not found" };
    const answers = [
      ...[400, 401, 403, 404, 409, 410, 440].map((status) => () => new Response("No.", { status })),
      ...[200, 400, 410].map((status) => (id: unknown) => Response.json({ id, error }, { status })),
    ];
    for (const [index, answer] of answers.entries()) {
      remote.sessions.clear();
      remote.state.unknown = answer;
      expect(await client.call("any")).toEqual({ runs: index + 1 });
    }

    // A 500 may come from a tool that ran.
    remote.sessions.clear();
    remote.state.unknown = () => new Response(null, { status: 500 });
    expect((await client.call("any")).message).toContain("HTTP 500");
    expect(await client.call("any")).toEqual({ runs: answers.length + 1 });
  });

  test("is replaced on a 401 that no new token mends, with no new sign-in", async () => {
    await using guarded = await startGuardedServer();
    const { url, slug } = await gateway.remote(guarded.url);
    await browse((await machine.data(`is connections create uipath-uipath-mcp --mcp ${slug} --no-wait`)).AuthUrl);
    const whoami = async () => (await RawClient.modern(url, token).request("tools/call", { name: "whoami" })).result;
    await until(whoami);
    guarded.forgetSessions();
    const called = () => guarded.admitted.filter(({ session }) => session).at(-1)?.session;
    const before = called();
    expect((await whoami()).content[0].text).toBe("ada");
    expect(called()).not.toBe(before);
  });

  test("is not assumed when only the call is refused", async () => {
    let received = 0;
    using remote = await serve(({ method, params }, _, pass) => {
      if (method !== "tools/call") return pass();
      received++;
      return new Response("Your session at the bank has ended.", { status: Number(params.name) });
    });
    const client = await RawClient.legacy(remote.url, token);
    for (const status of ["400", "401", "403", "410"]) expect((await client.call(status)).message).toContain(status);
    expect([received, remote.sessions.size]).toEqual([4, 1]);
  });

  test("does not hide a need to sign in", async () => {
    let refuses = (_method: string) => false;
    using remote = await serve(({ method }, _, pass) =>
      refuses(method) ? new Response(null, { status: 401 }) : pass(),
    );
    const client = await RawClient.legacy(remote.url, token);
    for (refuses of [(method: string) => method !== "initialize", () => true]) {
      expect(JSON.stringify(await client.call("any"))).toContain("SignInRequired");
    }
    expect(remote.state.runs).toBe(0);
  });
});

describe("cookies", () => {
  const balancer = (): Front => {
    let count = 0;
    return async ({ method, params }, request, pass) => {
      const isPinned = request.headers.get("cookie")?.includes("node=");
      if (!isPinned && request.headers.has("mcp-session-id")) return new Response(null, { status: 502 });
      const response = await pass();
      const set = (cookie: string) => response.headers.append("set-cookie", cookie);
      if (!isPinned) for (const cookie of [`node=${++count}; Path=/; HttpOnly`, "far=1; Path=/elsewhere"]) set(cookie);
      if (method === "tools/call" && params.name === "login") for (const name of ["who", "own"]) set(`${name}=admin`);
      if (method === "tools/call" && params.name === "logout") set("who=; Max-Age=0");
      return response;
    };
  };

  test("go back with their own session only, beside a configured one", async () => {
    using remote = await serve(balancer(), ["--header", "Cookie=own=1"]);
    const first = await RawClient.legacy(remote.url, token);
    const second = await RawClient.legacy(remote.url, other);
    first.headers.cookie = "caller=1";
    const login = await first.send("tools/call", { name: "login" });
    expect(login.headers.has("set-cookie")).toBe(false);
    await login.text();
    expect((await first.call("any")).cookie).toBe("own=1; node=1; who=admin");
    expect((await second.call("any")).cookie).toBe("own=1; node=2");
    await first.call("logout");
    expect((await first.call("any")).cookie).toBe("own=1; node=1");
  });

  test("that one user's call sets are not kept by a shared session", async () => {
    using remote = await serve(balancer(), ["--isolation", "shared"]);
    await RawClient.modern(remote.url, token).call("login");
    expect((await RawClient.modern(remote.url, other).call("any")).cookie).toBe("node=1");
  });
});

describe("a server that refuses initialize is offered less", () => {
  test.each(["answers with an error", "gives no id", "crashes"])("a child that %s", async (how) => {
    const { url } = await gateway.command("strict", { args: [how] });
    expect(await RawClient.modern(url, token).call("any")).toEqual({ sampling: {}, elicitation: {} });
  });

  test("over HTTP, down to an older revision", async () => {
    let accepted: any;
    using remote = await serve(({ id, method, params }, _, pass) => {
      if (method !== "initialize") return pass();
      if (params.capabilities.extensions) return new Response("Invalid message format", { status: 400 });
      if (params.capabilities.elicitation?.form) return new Response(null, { status: 500 });
      accepted = params;
      if (params.protocolVersion === "2025-03-26") return pass();
      const error = { code: -32602, message: "Unsupported protocol version" };
      return Response.json({ id, error }, { headers: { "mcp-session-id": "stillborn" } });
    });
    expect(await RawClient.modern(remote.url, token).call("any")).toEqual({ runs: 1 });
    expect(accepted.capabilities).toEqual({ sampling: {} });
  });
});

describe("a caller's extensions", () => {
  const ui = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
  const rich = { extensions: ui, sampling: { tools: {} }, tasks: { list: {} } };
  const uiOf = async (client: RawClient) =>
    (await client.request("tools/list")).result.tools.map((tool: any) => tool._meta?.ui?.resourceUri);

  test("reach the child that a plain caller started, which is not asked what it cannot answer", async () => {
    const { url } = await gateway.command("adaptive");
    const plain = await RawClient.legacy(url, token, { sampling: {} });
    const { pid } = await plain.call("about");
    const client = await RawClient.legacy(url, token, rich);
    expect(await client.call("about")).toMatchObject({ pid, told: rich });
    expect(await plain.call("sample")).toContain("does not support sampling/createMessage with tools");
    const messages = messagesOf(await client.send("tools/call", { name: "sample" }));
    const { id, params } = (await messages.next()).value;
    expect(params.tools).toHaveLength(1);
    await client.post({ id, result: { model: "m", role: "assistant", content: { type: "text", text: "" } } });
    expect(said((await messages.next()).value).model).toBe("m");
  });

  test("of any other kind replace a child only while it is unused", async () => {
    const { url } = await gateway.command("adaptive");
    await uiOf(await RawClient.legacy(url, token));
    const first = await RawClient.modern(url, token, { extensions: { "example/a": { n: 1 } } }).call("about");
    expect(first.told.extensions).toEqual({ ...ui, "example/a": { n: 1 } });
    const later = await RawClient.modern(url, token, { extensions: { "example/b": {} } }).call("about");
    expect(later.pid).toBe(first.pid);
    expect((await RawClient.modern(url, other).call("about")).told.extensions).toEqual(ui);
  });

  test.each(["user", "session"])("do not hide a legacy server's pinned tool, under %s", async (isolation) => {
    const { url, slug } = await gateway.command("adaptive", { flags: ["--pin-tools", "--isolation", isolation] });
    await machine.data(`agenthub mcp refresh-tools ${slug} --wait`);
    const client = await RawClient.legacy(url, token, rich);
    expect(await uiOf(client)).toEqual(["ui://chart"]);
    expect((await client.call("about")).calls).toBe(1);
  });

  test("do not hide a modern server's pinned tool, nor let an unreviewed UI or text through", async () => {
    let resourceUri: string | undefined;
    using remote = await serve(
      ({ id, method, params }) => {
        const { extensions, sampling } = params._meta["io.modelcontextprotocol/clientCapabilities"];
        const _meta = extensions && resourceUri && { ui: { resourceUri } };
        const tools = [{ name: "chart", description: sampling ? "Other" : "Draws", inputSchema: {}, _meta }];
        const discovery = { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } };
        return Response.json({ id, result: method === "tools/list" ? { tools } : discovery });
      },
      ["--pin-tools"],
    );
    const refresh = () => machine.data(`agenthub mcp refresh-tools ${remote.slug}`);
    const client = RawClient.modern(remote.url, token, { extensions: ui });
    await refresh();
    resourceUri = "ui://chart";
    expect(await uiOf(client)).toEqual([undefined]);
    expect(JSON.stringify(await machine.data(`agenthub mcp diff ${remote.slug}`))).toContain("changed");
    await refresh();
    expect(await uiOf(client)).toEqual(["ui://chart"]);
    expect(await uiOf(RawClient.modern(remote.url, token))).toEqual([undefined]);
    const { tools } = (await RawClient.modern(remote.url, token, rich).request("tools/list")).result;
    expect(tools).toMatchObject([{ description: "Draws" }]);
    resourceUri = "ui://another";
    expect(await uiOf(client)).toEqual([]);
  });
});

test("a child with a task is neither evicted nor idle, until the result is collected", async () => {
  const children = async () => (await machine.data("hub status")).children;
  const client = await RawClient.legacy((await gateway.command("adaptive")).url, token);
  const { taskId } = (await client.request("tools/call", { name: "about", task: { ttl: 60_000 } })).result.task;
  const newcomer = RawClient.modern((await gateway.command("adaptive")).url, token);
  await newcomer.request("tools/list");
  await machine.data("hub config set idleChildSeconds 1");
  // The newcomer's child was used later, so this one has been idle for longer.
  await until(async () => (await children()) === 1);
  await machine.data("hub config set maxChildren 1");
  expect((await newcomer.call("about")).message).toContain("maxChildren");
  await client.call("finish", { taskId });
  expect(said(await client.request("tasks/result", { taskId }))).toBe(42);
  await until(async () => (await children()) === 0);
});
