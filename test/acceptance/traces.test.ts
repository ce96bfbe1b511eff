import { afterAll, beforeAll, expect, test } from "bun:test";
import { startAgent } from "../fixtures/a2a-agent.ts";
import { fixture, RawClient, said } from "../support/gateway.ts";
import { reservePort } from "../support/ports.ts";
import { teamAt } from "../support/team.ts";
import { Machine } from "../support/uip.ts";
import { until } from "../support/until.ts";

const [serverKind, clientKind, failed] = [2, 3, 2];
const callerSpan = "00f067aa0ba902b7";

function newTrace(flags = "01") {
  const id = crypto.randomUUID().replaceAll("-", "");
  return { id, traceparent: `00-${id}-${callerSpan}-${flags}` };
}

const plain = (attributes: any[]) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** An OTLP receiver. It also stands in for a REST API. */
function startReceiver(answer: () => Response | Promise<Response> = () => Response.json({})) {
  const requests: { path: string; headers: Headers; body: string }[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      requests.push({ path: new URL(request.url).pathname, headers: request.headers, body: await request.text() });
      return answer();
    },
  });
  const spans = () =>
    requests
      .flatMap(({ body }) => JSON.parse(body).resourceSpans)
      .flatMap(({ resource, scopeSpans }) =>
        scopeSpans[0].spans.map((span: any) => ({
          ...span,
          attributes: plain(span.attributes),
          resource: plain(resource.attributes),
        })),
      );
  /** Waits for a trace's server span, which ends last. */
  const spansOf = (id: string) =>
    until(() => {
      const found = spans().filter(({ traceId }) => traceId === id);
      const [server, client] = [serverKind, clientKind].map((kind) => found.find((span) => span.kind === kind));
      return server && { server, client };
    }) as Promise<{ server: any; client: any }>;
  return { url: server.url.origin, requests, spans, spansOf, [Symbol.dispose]: () => void server.stop(true) };
}

let machine: Machine;
let token: string;
let collector: ReturnType<typeof startReceiver>;
let hub: Awaited<ReturnType<Machine["serve"]>>;
let path: string;
const rough = () => RawClient.modern(hub.url + path, token);
const call = (client: RawClient, name: string, _meta: object, args = {}) =>
  client.request("tools/call", { name, arguments: args, _meta });
/** Makes a call, and gives the `_meta` with which it reached the server. */
const passedOn = async (client: RawClient, _meta: object) =>
  JSON.parse(said(await call(client, "verbatim", _meta, { text: "private words" }))).params._meta;

beforeAll(async () => {
  collector = startReceiver();
  machine = await Machine.withHub();
  hub = await machine.serve("", {
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
      OTEL_EXPORTER_OTLP_HEADERS: "x-team=blue%20one",
      OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=test",
      OTEL_BSP_SCHEDULE_DELAY: "20",
    },
  });
  token = (await machine.data("hub token create tests")).token;
  const flags = `--command ${process.execPath} --arg ${fixture("rough")}`;
  path = new URL((await machine.data(`agenthub mcp create command --name rough ${flags}`)).mcpUrl).pathname;
});
afterAll(async () => {
  await machine[Symbol.asyncDispose]();
  collector[Symbol.dispose]();
});

test.each(["legacy", "modern"] as const)("a %s call continues its caller's trace, and passes it on", async (era) => {
  const client = await RawClient[era](hub.url + path, token);
  const { id, traceparent } = newTrace();
  const meta = await passedOn(client, { traceparent, tracestate: "a=1", baggage: "b=2" });
  const { server, client: sent } = await collector.spansOf(id);
  expect(server).toMatchObject({
    name: "tools/call verbatim",
    parentSpanId: callerSpan,
    resource: { "service.name": "uip", "deployment.environment.name": "test" },
    attributes: {
      "mcp.method.name": "tools/call",
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": "verbatim",
      "mcp.protocol.version": client.headers["mcp-protocol-version"],
      "jsonrpc.request.id": era === "legacy" ? "2" : "1",
      "uip.server": "rough",
      "user.name": "admin",
    },
  });
  expect(sent).toMatchObject({ parentSpanId: server.spanId, attributes: { "network.transport": "pipe" } });
  expect(meta).toMatchObject({
    traceparent: `00-${id}-${sent.spanId}-01`,
    tracestate: "a=1",
    baggage: "b=2",
  });
  expect([collector.requests[0]!.path, collector.requests[0]!.headers.get("x-team")]).toEqual([
    "/v1/traces",
    "blue one",
  ]);
  expect(JSON.stringify(collector.requests)).not.toMatch(new RegExp(`private words|${token}`));
});

test("the HTTP request's trace is the parent, or a link if the message names another", async () => {
  const [client, http, named, unsampled] = [rough(), newTrace(), newTrace(), newTrace("00")];
  client.headers.traceparent = http.traceparent;
  await call(client, "echo", { traceparent: "nonsense" });
  expect((await collector.spansOf(http.id)).server.parentSpanId).toBe(callerSpan);
  expect((await passedOn(client, { traceparent: unsampled.traceparent })).traceparent).toMatch(
    new RegExp(`^00-${unsampled.id}-.*-00$`),
  );
  await call(client, "echo", { traceparent: named.traceparent });
  expect((await collector.spansOf(named.id)).server.links).toMatchObject([{ traceId: http.id }]);
  expect(collector.spans().filter(({ traceId }) => traceId === unsampled.id)).toEqual([]);
});

test("a failure has its type, and a caller's mistake does not fail the hub's span", async () => {
  const typesOf = async (method: string, params: object) => {
    const { id, traceparent } = newTrace();
    await rough().request(method, { ...params, _meta: { traceparent } });
    const { server, client } = await collector.spansOf(id);
    return [server.status.code === failed, server.attributes["error.type"], client.attributes["error.type"]];
  };
  expect(await typesOf("tools/call", { name: "fail" })).toEqual([true, "tool_error", "tool_error"]);
  expect(await typesOf("resources/unheard", { uri: "secret://uri" })).toEqual([false, undefined, "-32601"]);
  expect(await typesOf("tools/call", { name: "crash" })).toEqual([true, "upstream_failed", "upstream_failed"]);
  expect(JSON.stringify(collector.requests)).not.toContain("secret://uri");
});

test("a REST API gets the trace as a header", async () => {
  using api = startReceiver();
  const paths = { "/ping": { get: { operationId: "ping", responses: {} } } };
  const document = { openapi: "3.0.0", info: { title: "API", version: "1" }, servers: [{ url: api.url }], paths };
  const file = await machine.write("api.json", JSON.stringify(document));
  const { mcpUrl } = await machine.data(`agenthub mcp create swagger --name rest --spec-file ${file}`);
  const { id, traceparent } = newTrace();
  await call(RawClient.modern(mcpUrl, token), "ping", { traceparent });
  const { client } = await collector.spansOf(id);
  expect(api.requests[0]!.headers.get("traceparent")).toBe(`00-${id}-${client.spanId}-01`);
});

test("a call that a rule refuses has no span to the server, and one that is redacted keeps its trace", async () => {
  await using team = await teamAt(hub.url, token);
  const server = await team.server();
  await server.rule({ tool: "write", action: "deny" });
  await machine.data(`agenthub mcp-guardrails create --mcp ${server.slug} --validator pii-detection --action redact`);
  const [denied, redacted, args] = [newTrace(), newTrace(), { to: "jo.bloggs@example.com" }];
  await call(server.as(token), "write", { traceparent: denied.traceparent }, args);
  expect(await collector.spansOf(denied.id)).toMatchObject({ server: { status: { code: failed } }, client: undefined });
  const { result } = await call(server.as(token), "read", { traceparent: redacted.traceparent }, args);
  const { params } = JSON.parse(result.content[0].text);
  const { client } = await collector.spansOf(redacted.id);
  expect(params).toMatchObject({
    arguments: { to: "[REDACTED:Email]" },
    _meta: { traceparent: `00-${redacted.id}-${client.spanId}-01` },
  });
  expect(JSON.stringify(collector.spans())).not.toContain("bloggs");
});

test("so does an agent", async () => {
  using agent = await startAgent();
  const { a2aUrl } = await machine.data(`agenthub remote-a2a-agent create --name echo --agent-card-url ${agent.url}`);
  const { id, traceparent } = newTrace();
  const body = { id: 1, method: "GetTask", params: { id: "private words" } };
  await (await new RawClient(a2aUrl, token).post(body, { traceparent, "a2a-version": "1.0" })).text();
  const { server, client } = await collector.spansOf(id);
  expect(server).toMatchObject({ name: "GetTask echo", parentSpanId: callerSpan, status: { code: failed } });
  expect(agent.requests.at(-1)!.headers.traceparent).toBe(`00-${id}-${client.spanId}-01`);
  expect(JSON.stringify(collector.requests)).not.toContain("private words");
});

/** Serves with these variables, makes a call, and stops. */
async function serveOnce(env: Record<string, string>) {
  await hub.stop();
  hub = await machine.serve("", { env });
  const { traceparent } = newTrace();
  const isUntouched = (await passedOn(rough(), { traceparent })).traceparent === traceparent;
  await hub.stop();
  return { isUntouched, exitCode: hub.child.exitCode, log: await hub.stderr };
}

test("a stop sends what is waiting, as protobuf, and does not wait for a collector that hangs", async () => {
  using hung = startReceiver(() => new Promise(() => {}));
  // A call or a stop that waited for the collector would outlast the test.
  const patient = { OTEL_EXPORTER_OTLP_TIMEOUT: "600000", OTEL_BSP_EXPORT_TIMEOUT: "600000" };
  const env = { ...patient, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${hung.url}/own`, OTEL_SERVICE_NAME: "my-gateway" };
  expect(await serveOnce(env)).toMatchObject({
    isUntouched: false,
    exitCode: 0,
    log: expect.stringContaining("before the stop"),
  });
  const { path, headers, body } = hung.requests[0]!;
  expect([path, headers.get("content-type")]).toEqual(["/own", "application/x-protobuf"]);
  expect(body).toContain("my-gateway");
  expect(body).toContain("tools/call verbatim");
});

test("a collector that is down is logged once", async () => {
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${reservePort()}`,
    OTEL_EXPORTER_OTLP_TIMEOUT: "100",
    OTEL_BSP_SCHEDULE_DELAY: "1",
  };
  const { log, exitCode } = await serveOnce(env);
  expect([exitCode, log.match(/Could not send traces/g)?.length]).toEqual([0, 1]);
});

test("with the SDK disabled, a caller's trace passes as it came", async () => {
  using idle = startReceiver();
  const { isUntouched } = await serveOnce({ OTEL_EXPORTER_OTLP_ENDPOINT: idle.url, OTEL_SDK_DISABLED: "TRUE" });
  expect([isUntouched, idle.requests]).toEqual([true, []]);
});
