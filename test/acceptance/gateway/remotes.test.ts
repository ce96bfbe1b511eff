import { afterAll, expect, test } from "bun:test";
import { Agent, request } from "node:http";
import { serveSdk1 } from "../../fixtures/mcp/sdk1.ts";
import { serveSdk2 } from "../../fixtures/mcp/sdk2.ts";
import { startApi } from "../../support/api.ts";
import { RawClient, said, startGateway } from "../../support/gateway.ts";
import { reservePort } from "../../support/ports.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
const { machine, token } = gateway;
afterAll(() => gateway[Symbol.asyncDispose]());

type Script = (message: any, request: Request) => Response | undefined | Promise<Response | undefined>;

const reply = (id: unknown, value: unknown) => ({
  jsonrpc: "2.0",
  id,
  result: { content: [{ type: "text", text: JSON.stringify(value) }] },
});
const events = (body: BodyInit) => new Response(body, { headers: { "content-type": "text/event-stream" } });

/** A legacy server without sessions, except where the script answers otherwise, and a client of it. */
async function scripted(script: Script, flags: string[] = []) {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const message = request.method === "POST" ? await request.json() : {};
      const { id, method } = message;
      const scripted = await script(message, request);
      if (scripted) return scripted;
      if (method === "initialize")
        return Response.json({ id, result: { protocolVersion: "2025-11-25", capabilities: {} } });
      if (method === "tools/call") return Response.json(reply(id, "done"));
      return new Response(null, { status: !method ? 405 : id === undefined ? 202 : 400 });
    },
  });
  const { url, slug } = await gateway.remote(`${server.url.origin}/private-path`, flags);
  return { url, slug, client: await RawClient.legacy(url, token), [Symbol.dispose]: () => void server.stop(true) };
}

test.each([
  ["an empty stream", () => events("")],
  ["404 about a session", () => new Response("Session not found", { status: 404 })],
  ["a web page", () => new Response("<html>")],
  ["500", () => new Response(null, { status: 500 })],
  ["a stream that stays silent", () => events(new ReadableStream({ start: (stream) => stream.enqueue(":\n\n") }))],
])("a server that answers the probe with %s is taken for legacy", async (_, answer) => {
  using remote = await scripted(({ method }) => (method === "server/discover" ? answer() : undefined));
  expect(await remote.client.call("any")).toBe("done");
});

test.each(["/mcp", "/sse"])("calls to %s fail with the cause while the server is away, then go on", async (path) => {
  using before = await serveSdk1(reservePort());
  const client = await RawClient.legacy((await gateway.remote(before.origin + path)).url, token);
  const call = () => client.request("tools/call", { name: "test_simple_text" });
  expect((await call()).result).toBeDefined();
  before.stop();
  expect((await call()).error.message).toMatch(/connection to the server (failed|was lost)/);
  using _after = await serveSdk1(before.port);
  expect((await call()).result).toBeDefined();
});

test("a server may come back in the other era", async () => {
  using legacy = await serveSdk1(reservePort());
  const client = await RawClient.legacy((await gateway.remote(`${legacy.origin}/mcp`)).url, token);
  const works = () => until(async () => (await client.request("tools/call", { name: "test_simple_text" })).result);
  legacy.stop();
  using modern = serveSdk2(legacy.port);
  expect(await works()).toEqual({ content: [{ type: "text", text: "Some text." }] });
  modern.stop();
  using _again = await serveSdk1(legacy.port);
  expect(await works()).toEqual({ content: [{ type: "text", text: "Some text." }] });
});

test("a call that may have run is never sent again", async () => {
  const answers: Record<string, () => Response> = {
    refused: () => new Response("Bad gateway", { status: 502 }),
    dropped: () => events(": working\n\n"),
    rubbish: () => Response.json({ hello: "world" }),
    page: () => new Response("<html>"),
  };
  const seen: string[] = [];
  using remote = await scripted(({ method, params }) => {
    if (method === "tools/call") seen.push(params.name);
    return answers[params?.name]?.();
  });
  expect((await remote.client.call("refused")).message).toContain("HTTP 502");
  expect((await remote.client.call("dropped")).message).toContain("ended its stream without a reply");
  expect((await remote.client.call("rubbish")).message).toContain("not JSON-RPC");
  expect((await remote.client.call("page")).message).toContain("without an MCP reply");
  expect(await remote.client.call("fine")).toBe("done");
  expect(seen).toEqual([...Object.keys(answers), "fine"]);
});

test("a tool's own error about a session is not taken for the loss of the MCP session", async () => {
  let runs = 0;
  const error = { code: -32603, message: "Charged, but the bank's session ended." };
  using remote = await scripted(({ id, method }) => {
    if (method === "initialize") return Response.json({ id, result: {} }, { headers: { "mcp-session-id": "a" } });
    if (method !== "tools/call") return undefined;
    runs++;
    return Response.json({ id, error }, { status: 400 });
  });
  expect([await remote.client.call("pay"), runs]).toEqual([error, 1]);
});

test("a stream that the server closes in mid-call is taken up again", async () => {
  let callId: number;
  using remote = await scripted(({ id, method }, { headers }) => {
    if (headers.get("last-event-id") === "7") return events(`data: ${JSON.stringify(reply(callId, "resumed"))}\n\n`);
    if (method !== "tools/call") return undefined;
    callId = id;
    return events("id: 7\nretry: 10\ndata: \n\n");
  });
  expect(await remote.client.call("any")).toBe("resumed");
});

test("the caller's token stays here, and a user sees no address or secret in a failure", async () => {
  const sent: Headers[] = [];
  using remote = await scripted(
    ({ method }, { headers, url }) => {
      sent.push(headers);
      return method === "tools/call"
        ? new Response(`${headers.get("x-api-key")} is wrong for ${url}`, { status: 401 })
        : undefined;
    },
    ["--header", "X-Api-Key=hunter2hunter2"],
  );
  const { envelope, exitCode } = await machine.run(`agenthub mcp call ${remote.slug} any`);
  expect([exitCode, envelope.Reason]).toEqual([1, "SignInRequired"]);
  expect(envelope.Instructions).toContain(`uip is connections create --mcp ${remote.slug} --folder-key`);
  expect(envelope.Message).toMatch(/HTTP 401.*\*\*\*\* is wrong.*private-path/);

  const guest = await RawClient.legacy(remote.url, await gateway.user("bo"));
  expect((await guest.call("any")).message).toContain("HTTP 401");
  expect(JSON.stringify(await guest.call("any"))).not.toMatch(/private-path|hunter2/);
  remote[Symbol.dispose]();
  expect(JSON.stringify(await guest.call("any"))).not.toContain("127.0.0.1");
  expect(sent.filter((headers) => headers.has("authorization"))).toEqual([]);
});

test("an API that is down shows in its server's status, and its address is kept from a user", async () => {
  using api = startApi();
  const paths = { "/ping": { get: { operationId: "ping", responses: {} } } };
  const spec = await machine.write(
    "api.json",
    JSON.stringify({ openapi: "3.1.0", info: { title: "t", version: "1" }, paths }),
  );
  const { mcpUrl } = await machine.data(
    `agenthub mcp create swagger --name api --spec-file ${spec} --base-url ${api.url}`,
  );
  const guest = await RawClient.legacy(mcpUrl, await gateway.user("cy"));
  const status = async () => (await machine.data("agenthub mcp get api")).status;
  expect(await guest.call("ping")).toEqual({ ok: true });
  await until(async () => (await status()) === 1);

  api[Symbol.dispose]();
  const { result } = await guest.request("tools/call", { name: "ping" });
  expect(result.isError).toBe(true);
  expect(result.content[0].text).not.toContain("127.0.0.1");
  await guest.request("tools/list");
  await until(async () => (await status()) === 0);
});

test("1,000 slow calls in flight do not hold up another, and each gets its own reply", async () => {
  const released = Promise.withResolvers<void>();
  let arrived = 0;
  using remote = await scripted(async ({ id, params }) => {
    if (params?.name !== "slow") return undefined;
    arrived++;
    await released.promise;
    return Response.json(reply(id, params.arguments.n));
  });
  // fetch would keep all but 256 of them waiting in this process.
  const agent = new Agent({ maxSockets: Number.POSITIVE_INFINITY });
  const slow = Array.from({ length: 1000 }, async (_, n) => {
    const body = JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "slow", arguments: { n } },
    });
    const response = await new Promise<any>((answered, failed) =>
      request(remote.url, { method: "POST", agent, headers: remote.client.headers }, answered)
        .on("error", failed)
        .end(body),
    );
    const text = Buffer.concat(await Array.fromAsync(response)).toString();
    return said(JSON.parse(text.slice(text.indexOf("{"))));
  });
  await until(() => arrived === 1000);
  expect(await remote.client.call("quick")).toBe("done");
  expect((await machine.data("hub status")).callsInFlight).toBe(1000);
  released.resolve();
  expect(await Promise.all(slow)).toEqual([...slow.keys()]);
});
