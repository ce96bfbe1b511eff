import { afterAll, expect, test } from "bun:test";
import { messagesOf, RawClient, said, startGateway } from "../../support/gateway.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
const { token } = gateway;
const guestToken = await gateway.user("bo");
afterAll(() => gateway[Symbol.asyncDispose]());

const rough = async (...flags: string[]) => (await gateway.command("rough", { flags })).url;
const canElicit = { elicitation: {} };
const accept = { action: "accept", content: {} };

test("a session belongs to the user who opened it, and to one server", async () => {
  const [url, otherUrl] = [await rough(), await rough()];
  const client = await RawClient.legacy(url, token);
  const ping = { id: 1, method: "ping" };
  expect((await client.post(ping, { authorization: `Bearer ${guestToken}` })).status).toBe(404);
  expect((await new RawClient(otherUrl, token).post(ping, client.headers)).status).toBe(404);
  expect((await new RawClient(url, token).post(ping)).status).toBe(400);
  expect((await client.post(ping, { "mcp-protocol-version": "1999-01-01" })).status).toBe(400);
  expect((await client.post(ping)).status).toBe(200);
  await client.close();
  expect((await client.post(ping)).status).toBe(404);
});

test("a cancellation reaches the server under its own id, from either era, and only for that call", async () => {
  const url = await rough();
  const [client, bystander] = [await RawClient.legacy(url, token), await RawClient.legacy(url, token)];
  const untouched = bystander.send("tools/call", { name: "wait" }, { id: "same" });
  await until(async () => (await client.call("waiting")) === 1);
  const cancelled = client.send("tools/call", { name: "wait" }, { id: "same" });
  await until(async () => (await client.call("waiting")) === 2);
  await client.post({ method: "notifications/cancelled", params: { requestId: "same" } });
  expect(await (await cancelled).text()).not.toContain("same");

  const leaving = new AbortController();
  RawClient.modern(url, token)
    .send("tools/call", { name: "wait" }, { signal: leaving.signal })
    .catch(() => {});
  await until(async () => (await client.call("waiting")) === 3);
  leaving.abort();

  const seen = async (method: string) => (await client.call("received")).filter((each: any) => each.method === method);
  await until(async () => (await seen("notifications/cancelled")).length === 2);
  const ids = (await seen("tools/call")).map(({ id }: any) => id);
  expect((await seen("notifications/cancelled")).map(({ params }: any) => params.requestId)).toEqual(ids.slice(1));
  await client.call("release");
  expect((await Array.fromAsync(messagesOf(await untouched)))[0].result).toBeDefined();
});

test("on a shared child a question or log goes to the one caller who can have caused it, or to nobody", async () => {
  const url = await rough("--isolation", "shared");
  const [ana, bo] = [await RawClient.legacy(url, token, canElicit), await RawClient.legacy(url, guestToken, canElicit)];
  const { heard } = await bo.listen();

  const stream = messagesOf(await ana.send("tools/call", { name: "ask" }));
  const question = (await stream.next()).value;
  await bo.post({ id: question.id, result: { action: "decline" } });
  await ana.post({ id: question.id, result: accept });
  expect(said((await stream.next()).value).result).toEqual(accept);
  expect((await ana.exchange("tools/call", { name: "log" }))[0].params.data).toBe("private");

  const busy = bo.exchange("tools/call", { name: "wait" });
  await until(() => ana.call("waiting"));
  expect((await ana.call("ask")).error.message).toContain("cannot tell which one to ask");
  expect(await ana.exchange("tools/call", { name: "log" })).toHaveLength(1);
  await ana.call("release");
  expect(await busy).toHaveLength(1);
  expect(heard).toEqual([]);

  expect(ana.greeting.result.capabilities.tasks).toBeUndefined();
  expect((await ana.request("tasks/list")).error.code).toBe(-32601);
});

test("what a shared child says of a call that it has answered does not reach the next user", async () => {
  const url = await rough("--isolation", "shared");
  const [ana, bo] = [await RawClient.legacy(url, token, canElicit), await RawClient.legacy(url, guestToken, canElicit)];
  await ana.call("brood");
  expect((await bo.exchange("tools/call", { name: "release" })).map(said)).toEqual(["released"]);
  const refusal = await until(async () => (await ana.call("received")).find(({ error }: any) => error));
  expect(refusal.error.message).toContain("--isolation user");
});

test("a caller is asked only what it can answer, and its roots never reach a child", async () => {
  const client = await RawClient.legacy(await rough("--isolation", "session"), token, { roots: {}, sampling: {} });
  expect((await client.call("ask")).error.code).toBe(-32601);
  expect((await client.call("ask", { method: "roots/list" })).error.code).toBe(-32601);
  const greeting = (await client.call("received")).find(({ method }: any) => method === "initialize");
  expect(greeting.params.capabilities).toEqual({ sampling: {} });

  const modern = RawClient.modern((await gateway.command("sdk2")).url, token, { roots: {} });
  const inputResponses = { client_roots: { roots: [{ uri: "file:///" }] } };
  const reply = await modern.request("tools/call", { name: "test_input_required_result_list_roots", inputResponses });
  expect(reply.result.content[0].text).toBe('Answers: {"client_roots":{"roots":[]}}');
});

test("a held call is resumed once, by its own user, and never runs twice", async () => {
  const url = await rough("--isolation", "shared");
  const client = RawClient.modern(url, token, canElicit);
  const { inputRequests, requestState } = (await client.request("tools/call", { name: "ask" })).result;
  const retry = { name: "ask", requestState, inputResponses: { [Object.keys(inputRequests)[0]!]: accept } };

  expect((await RawClient.modern(url, guestToken, canElicit).request("tools/call", retry)).error.code).toBe(-32602);
  expect((await client.request("tools/call", { ...retry, name: "count" })).error.code).toBe(-32602);
  expect(said(await client.request("tools/call", retry)).result).toEqual(accept);
  expect((await client.request("tools/call", retry)).error.code).toBe(-32602);
});

test("each caller gets the logs of its own level", async () => {
  const url = await rough();
  const [strict, lenient] = [await RawClient.legacy(url, token), await RawClient.legacy(url, token)];
  await strict.request("logging/setLevel", { level: "error" });
  const logs = async (client: RawClient, level: string, _meta = {}) =>
    (await client.exchange("tools/call", { name: "log", arguments: { level }, _meta })).length - 1;
  expect([await logs(strict, "info"), await logs(strict, "alert"), await logs(lenient, "debug")]).toEqual([0, 1, 1]);
  const modern = RawClient.modern(url, token);
  const asked = { "io.modelcontextprotocol/logLevel": "info" };
  expect([await logs(modern, "alert"), await logs(modern, "info", asked)]).toEqual([0, 1]);
});

test("a resource is subscribed to once, and its updates reach only those who follow it", async () => {
  const url = await rough();
  const [follower, other] = [await RawClient.legacy(url, token), await RawClient.legacy(url, token)];
  const [followed, unconcerned] = [await follower.listen(), await other.listen()];
  await follower.request("resources/subscribe", { uri: "test://a" });
  await other.request("resources/subscribe", { uri: "test://b" });
  const modern = await RawClient.modern(url, token).listen({ resourceSubscriptions: ["test://a"] });
  await until(() => modern.heard.length === 1);

  for (const uri of ["test://ab", "test://a", "test://b"]) await other.call("touch", { uri });
  await until(() => followed.heard.length && unconcerned.heard.length && modern.heard.length === 2);
  const uris = ({ heard }: any) => heard.flatMap(({ params }: any) => params.uri ?? []);
  expect([followed, unconcerned, modern].map(uris)).toEqual([["test://a"], ["test://b"], ["test://a"]]);

  await follower.close();
  await other.request("resources/unsubscribe", { uri: "test://b" });
  const requests = (await other.call("received")).filter(({ params }: any) => params?.uri);
  expect(requests.map(({ method, params }: any) => `${method} ${params.uri}`)).toEqual([
    "resources/subscribe test://a",
    "resources/subscribe test://b",
    "resources/unsubscribe test://b",
  ]);
});

test("callers who subscribe to a modern server's resource at the same moment all succeed", async () => {
  const client = await RawClient.legacy((await gateway.command("sdk2")).url, token, {}, "2025-03-26");
  const subscribe = (id: number) => ({ id, method: "resources/subscribe", params: { uri: "test://a" } });
  const replies = await (await client.post(JSON.stringify([1, 2].map(subscribe)))).json();
  expect(replies.map(({ result }: any) => result)).toEqual([{}, {}]);
});

test("a quiet call and a quiet stream are kept alive, and a second stream replaces the first", async () => {
  const client = await RawClient.legacy(await rough(), token);
  const first = await client.listen();
  const second = (await fetch(client.url, { headers: client.headers })).body!.getReader();
  await first.ended;
  await second.read();

  const quiet = await client.send("tools/call", { name: "wait" });
  expect(quiet.headers.get("content-type")).toBe("text/event-stream");
  expect(Buffer.from((await second.read()).value!).toString()).toStartWith(":");
  await client.call("release");
  expect(await quiet.text()).toContain('"result"');
});
