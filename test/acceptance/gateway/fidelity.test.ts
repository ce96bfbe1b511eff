import { afterAll, expect, test } from "bun:test";
import { connect } from "node:net";
import { RawClient, said, startGateway } from "../../support/gateway.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
const { machine, token } = gateway;
const { url } = await gateway.command("rough");
afterAll(() => gateway[Symbol.asyncDispose]());

async function withSetting(name: string, value: number) {
  const before = (await machine.data("hub config get"))[name];
  await machine.data(`hub config set ${name} ${value}`);
  return { [Symbol.asyncDispose]: () => machine.data(`hub config set ${name} ${before}`) };
}

test("ids, numbers and unknown fields arrive as they were sent, in plain JSON", async () => {
  const client = await RawClient.legacy(url, token);
  expect(client.greeting.result).toMatchObject({ protocolVersion: "2025-11-25", unheardOf: 1 });

  const params = '{"name":"verbatim","arguments":{"n":9007199254740993,\n"x":1.0},"novel":[1E400],"_meta":{"a/b":-0}}';
  const response = await client.post(
    `{"jsonrpc":"2.0","id":18446744073709551615,"method":"tools/call","params":${params}}`,
  );
  expect(response.headers.get("content-type")).toBe("application/json");
  const text = await response.text();
  expect(text).toStartWith('{"jsonrpc":"2.0","id":18446744073709551615,');
  expect(said(JSON.parse(text))).toContain(params.replace("\n", " "));

  const members = '"content":[],"structuredContent":{"id":9007199254740993,"price":1.10},"novel":"\\u00e9"';
  for (const caller of [client, RawClient.modern(url, token)]) {
    const reply = await caller.send("tools/call", { name: "verbatim", arguments: { result: `{${members}}` } });
    expect(await reply.text()).toContain(members);
  }
});

test("pages, batches and a 5 MB line cross the gateway", async () => {
  const client = await RawClient.legacy(url, token, {}, "2025-03-26");
  expect((await client.request("tools/list")).result.nextCursor).toBe("");
  expect((await client.request("tools/list", { cursor: "" })).result.tools[0].name).toBe("verbatim");
  expect(await client.call("big", { bytes: 5_000_000 })).toHaveLength(5_000_000);

  const batch = '[{"id":1,"method":"ping"},{"method":"notifications/initialized"},{"id":2,"method":"nothing/such"}]';
  expect(await (await client.post(batch)).json()).toMatchObject([
    { id: 1, result: {} },
    { id: 2, error: { code: -32601 } },
  ]);
  expect((await (await RawClient.legacy(url, token)).post(batch)).status).toBe(400);
});

test("structured output that is not an object is text for a legacy caller, and itself for a modern one", async () => {
  const modernUrl = (await gateway.command("sdk2")).url;
  const call = { name: "list_of_numbers" };
  const legacy = await RawClient.legacy(modernUrl, token);
  expect((await legacy.request("tools/call", call)).result).toEqual({ content: [{ type: "text", text: "[1,2,3]" }] });
  expect((await RawClient.modern(modernUrl, token).request("tools/call", call)).result.structuredContent).toEqual([
    1, 2, 3,
  ]);
});

test("a link is text for a caller whose revision has none", async () => {
  const link = { type: "resource_link", uri: "test://a", name: "a" };
  const contentFor = async (version: string) => {
    const client = await RawClient.legacy(url, token, {}, version);
    const params = { name: "verbatim", arguments: { result: JSON.stringify({ content: [link] }) } };
    return (await client.request("tools/call", params)).result.content;
  };
  expect(await contentFor("2025-06-18")).toEqual([link]);
  expect(await contentFor("2025-03-26")).toEqual([{ type: "text", text: JSON.stringify(link) }]);
});

test("what is not a message is refused, and never reaches the server", async () => {
  const client = await RawClient.legacy(url, token);
  const before = (await client.call("received")).length;
  const refusal = async (body: string) => {
    const response = await client.post(body);
    return [response.status, (await response.json()).error.code];
  };
  expect(await refusal('{"id":1,"method":"a"}\n{"id":2,"method":"b"}')).toEqual([400, -32700]);
  expect(await refusal("")).toEqual([400, -32700]);
  for (const body of ["[]", "7", '{"id":null,"method":"a"}', '{"id":1,"method":"a","params":[]}']) {
    expect(await refusal(body)).toEqual([400, -32600]);
  }
  expect(await (await client.post("[".repeat(100_000))).text()).toContain("limit of 256 levels");
  expect(await client.call("received")).toHaveLength(before);
});

test("a reply that is garbled or too large fails its own call and no other", async () => {
  await using _ = await withSetting("maxMessageBytes", 100_000);
  const client = await RawClient.legacy(url, token);
  const bystander = client.call("wait");
  await until(() => client.call("waiting"));
  expect((await client.call("garble")).message).toContain("not valid JSON");
  expect((await client.call("big", { bytes: 300_000 })).message).toContain("limit of 100000 bytes");
  expect((await client.send("tools/call", { name: "echo", arguments: { x: "x".repeat(100_000) } })).status).toBe(413);
  await client.call("release");
  expect(await bystander).toBeNumber();
});

test("a silent call is given up and cancelled, while one that reports progress goes on", async () => {
  const client = await RawClient.legacy(url, token);
  await using _ = await withSetting("silentCallSeconds", 1);
  const ticking = client.request("tools/call", {
    name: "tick",
    arguments: { times: 30, ms: 50 },
    _meta: { progressToken: 1 },
  });
  expect((await client.call("wait")).message).toContain("limit for a silent call");
  expect((await ticking).result).toBeDefined();
  expect((await client.call("received")).slice(-2).map(({ method }: any) => method)).toEqual([
    "notifications/cancelled",
    "ping",
  ]);
});

test("an API that stays silent, and a caller that never answers, are given up too, and logged", async () => {
  const api = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Promise<Response>(() => {}) });
  using _api = { [Symbol.dispose]: () => void api.stop(true) };
  const paths = { "/hang": { get: { operationId: "hang", responses: {} } } };
  const spec = await machine.write(
    "api.json",
    JSON.stringify({ openapi: "3.1.0", info: { title: "t", version: "1" }, paths }),
  );
  const { mcpUrl } = await machine.data(
    `agenthub mcp create swagger --name api --spec-file ${spec} --base-url ${api.url}`,
  );
  const asking = await gateway.command("sdk2");
  const [waiting, mute] = [
    await RawClient.legacy(mcpUrl, token),
    await RawClient.legacy(asking.url, token, { elicitation: {} }),
  ];

  await using _ = await withSetting("silentCallSeconds", 1);
  const errors = await Promise.all([waiting.call("hang"), mute.call("test_elicitation", { message: "Who?" })]);
  for (const { message } of errors) expect(message).toContain("limit for a silent call");
  for (const slug of ["api", asking.slug]) {
    expect((await machine.data(`hub calls list --server ${slug}`)).items).toMatchObject([{ outcome: "failed" }]);
  }
});

test("the limit on sessions is named, and closing one makes room", async () => {
  const client = await RawClient.legacy(url, token);
  await using _ = await withSetting("maxSessions", 2 * (await machine.data("hub status")).sessions);
  expect(await until(async () => (await RawClient.legacy(url, token)).greeting.error?.message)).toContain(
    "maxSessions",
  );
  await client.close();
  expect((await RawClient.legacy(url, token)).greeting.result).toBeDefined();
});

test("a caller who does not read is spared the progress, and still gets the reply", async () => {
  const client = await RawClient.legacy((await gateway.command("rough")).url, token);
  const params = { name: "tick", arguments: { times: 400, ms: 0, bytes: 250_000 }, _meta: { progressToken: 1 } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const { host, port, pathname } = new URL(client.url);
  const headers = Object.entries({ ...client.headers, host, "content-length": body.length });
  const socket = connect(Number(port), "127.0.0.1").pause();
  socket.write(`POST ${pathname} HTTP/1.1\r\n${headers.map((pair) => `${pair.join(": ")}\r\n`).join("")}\r\n${body}`);
  await until(
    async () =>
      (await machine.data("hub calls list --tool tick --limit 1")).items[0]?.server === client.url.split("/").at(-1),
  );

  let bytes = 0;
  for await (const chunk of socket) {
    bytes += chunk.length;
    if (chunk.includes('"result"')) break;
  }
  expect(bytes).toBeLessThan(25_000_000);
});
