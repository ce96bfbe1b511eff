import { afterAll, expect, test } from "bun:test";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { jobRoutes } from "../../../src/api/routes/jobs.ts";
import { defaultSettings } from "../../../src/api/settings.ts";
import { startApi } from "../../support/api.ts";
import { RawClient, startGateway } from "../../support/gateway.ts";
import { callWithoutReading, greedyRemote, sendRaw } from "../../support/greedy.ts";
import { untilGone } from "../../support/processes.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
afterAll(() => gateway[Symbol.asyncDispose]());
const { machine, token: admin } = gateway;
const { url } = await gateway.command("greedy");
const startJobs = `${gateway.hub.url}/local/default${jobRoutes.start.path}`;
const folderKey = url.split("/").at(-2)!;
const mib = 2 ** 20;

const set = (name: string, value: number) => machine.data(`hub config set ${name} ${value}`);
const times = <Result>(count: number, work: () => Result) => Promise.all(Array.from({ length: count }, work));
const padded = (bytes: number) => ({ padding: "x".repeat(bytes) });
const rest = (token: string, body: object) =>
  fetch(startJobs, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "x-uipath-folderkey": folderKey },
    body: JSON.stringify(body),
  });

test("a user's sessions, children and jobs stop at their share, and go when the user does", async () => {
  const own = await gateway.command("greedy", { flags: ["--isolation", "session"] });
  await machine.data("or processes create nap --command /bin/sleep --arg 60");
  const hog = await gateway.user("hog");
  await set("maxChildren", 10);
  await set("maxSessions", 20);

  const pids = await times(9, async () => {
    const client = await RawClient.legacy(own.url, hog);
    const pid = await client.call("pid");
    client.call("wait").catch(() => {});
    await until(async () => (await client.call("count")) > 2);
    return pid;
  });
  expect((await RawClient.legacy(own.url, hog)).greeting.error.message).toContain("(maxChildren) is 9");
  const other = await RawClient.legacy(own.url, admin);
  expect(await other.call("count")).toBe(1);
  await other.close();

  const nap = { startInfo: { ReleaseName: "nap" } };
  const jobs = await times(11, () => rest(hog, nap));
  expect(jobs.filter(({ ok }) => ok)).toHaveLength(9);
  expect(await jobs.find(({ ok }) => !ok)!.text()).toContain("10 running jobs (maxChildren)");
  expect((await rest(admin, nap)).status).toBe(201);

  await set("maxChildren", 200);
  const sessions = await times(11, () => RawClient.legacy(url, hog));
  const refusals = sessions.flatMap(({ greeting }) => greeting.error?.message ?? []);
  expect(refusals).toEqual(Array(2).fill(expect.stringContaining("(maxSessions) is 18")));
  expect((await RawClient.legacy(url, admin)).greeting.result).toBeDefined();
  await set("maxMessageBytes", 1000);
  for (const at of [url.replace(/\/[^/]+$/, ""), url])
    expect((await new RawClient(at, hog).post(" ".repeat(1001))).status).toBe(413);
  await set("maxMessageBytes", defaultSettings.maxMessageBytes);
  const { items } = await machine.data("hub calls list --user hog --outcome failed");
  const tooLarge = { tool: "(unread)", protocol: "mcp", reason: expect.stringContaining("limit of 1000 bytes") };
  for (const server of [url.split("/").at(-1), "(folder)"])
    expect(items).toContainEqual(expect.objectContaining({ ...tooLarge, server }));
  expect(items[2]).toMatchObject({ tool: "initialize", reason: expect.stringContaining("maxSessions") });

  await machine.data("hub user delete hog --yes");
  expect(await untilGone(pids)).toEqual([]);
  await machine.until("hub status", ({ sessions }) => sessions === 1);
  await set("maxChildren", 10);
  await until(async () => (await rest(admin, nap)).ok);
  await set("maxChildren", 200);
});

test("requests and unread replies stop at their user's share of bytes, and go when the user does", async () => {
  await set("maxMessageBytes", 12 * mib);
  await set("maxBytesInFlight", 50 * mib);
  const [reader, other] = [await gateway.user("reader"), await RawClient.legacy(url, admin)];
  const client = await RawClient.legacy(url, reader);
  const sockets = await times(6, () => callWithoutReading(client, "big", { bytes: 11 * mib }));
  await until(async () => (await client.send("ping", padded(2 * mib))).status === 429);

  expect((await client.call("big", { bytes: 2 * mib })).message).toMatch(/was dropped.*maxBytesInFlight/);
  expect((await client.call("pid", padded(2 * mib))).message).toContain("maxBytesInFlight");
  expect(await (await rest(reader, padded(2 * mib))).text()).toContain("maxBytesInFlight");
  expect(await client.call("big", { bytes: 2 })).toBe("xx");
  expect(await other.call("big", { bytes: mib, of: "😀é", ...padded(8 * mib) })).toBe("😀é".repeat(mib));

  await machine.data("hub user delete reader --yes");
  const second = await RawClient.legacy(url, await gateway.user("second"));
  // Four bodies that never arrive fit, once nothing of the first user's is left.
  const held = await until(async () => {
    const five = await times(5, () => sendRaw(url, { ...second.headers, "content-length": 11 * mib }, "{"));
    const replies = five.map((socket) => once(socket, "data").then(String, String));
    if ((await Promise.race(replies)).includes(`is ${45 * mib},`)) return { sockets: five, replies };
    for (const socket of five) socket.destroy();
  });
  await machine.data("hub user delete second --yes");
  const statuses = (await Promise.all(held.replies)).map((reply) => reply.split(" ")[1]);
  expect(statuses.sort()).toEqual(["401", "401", "401", "401", "429"]);
  for (const socket of [...sockets, ...held.sockets]) socket.destroy();
});

/** A user's bytes in flight, as the refusal of a body that cannot fit names them. */
async function heldBy(token: string) {
  const headers = { authorization: `Bearer ${token}`, "content-length": 12 * mib };
  const sockets = await times(4, () => sendRaw(url, headers, "{"));
  const refusal = await Promise.race(sockets.map((socket) => once(socket, "data").then(String, String)));
  for (const socket of sockets) socket.destroy();
  return Number(/you hold (\d+)/.exec(refusal)![1]) % (12 * mib + 4096);
}

test("a long reply to a caller who has left is not held", async () => {
  const token = await gateway.user("leaver");
  const client = await RawClient.legacy(url, token);
  const file = join(machine.directory, "left");
  const blocked = client.call("block", { until: file });
  await until(() => existsSync(`${file}.blocked`));
  const socket = callWithoutReading(client, "big", { bytes: mib });
  await machine.until("hub status", ({ callsInFlight }) => callsInFlight === 2);
  socket.destroy();
  await Bun.write(file, "");
  await blocked;
  await machine.until("hub status", ({ callsInFlight }) => callsInFlight === 0);
  await until(async () => (await heldBy(token)) === 0);
});

test("what an API or an agent has sent so far counts, until its call ends", async () => {
  const endless = () => new ReadableStream({ start: (stream) => stream.enqueue(Buffer.alloc(mib, "x")) });
  using api = startApi(() => new Response(endless()));
  const document = JSON.stringify({ openapi: "3.1.0", paths: { "/x": { get: { operationId: "x" } } } });
  const file = await machine.write("api.json", document);
  const { mcpUrl } = await machine.data(
    `agenthub mcp create swagger --name api --spec-file ${file} --base-url ${api.url}`,
  );
  const card = JSON.stringify({ name: "endless", url: api.url });
  const { a2aUrl } = await machine.data(
    `agenthub remote-a2a-agent create --name endless --agent-card-json '${card}' --header X-Api-Key=a-key-that-is-scrubbed`,
  );
  const token = await gateway.user("slow");
  const leave = new AbortController();
  RawClient.modern(mcpUrl, token)
    .send("tools/call", { name: "x" }, { signal: leave.signal })
    .catch(() => {});
  const socket = sendRaw(a2aUrl, { authorization: `Bearer ${token}`, "content-length": 2 }, "{}");
  await until(async () => (await heldBy(token)) > 1.5 * mib);
  leave.abort();
  socket.destroy();
  await until(async () => (await heldBy(token)) === 0);
});

test("long requests wait for a busy shared child, and cancelled ones never reach it", async () => {
  const shared = await gateway.command("greedy", { flags: ["--isolation", "shared"] });
  const [client, other] = [RawClient.modern(shared.url, await gateway.user("bo")), RawClient.modern(shared.url, admin)];
  const file = join(machine.directory, "free");
  const blocked = other.call("block", { until: file });
  await until(() => existsSync(`${file}.blocked`));
  const inFlight = (count: number) => machine.until("hub status", ({ callsInFlight }) => callsInFlight === count);
  // More in all than a child may leave unread.
  for (let round = 0; round < 2; round++) {
    const leave = new AbortController();
    const params = { name: "pid", arguments: padded(10 * mib) };
    const sent = times(4, () => client.send("tools/call", params, { signal: leave.signal }).catch(() => {}));
    await inFlight(5);
    leave.abort();
    await sent;
    await inFlight(1);
  }
  const waiting = times(2, () => client.call("pid", padded(mib)));
  await inFlight(3);
  await Bun.write(file, "");
  expect(await blocked).toBe("free");
  expect(await waiting).toEqual([expect.any(Number), expect.any(Number)]);
  // The blocking call, the one that had begun to be written, the two that waited, and this one.
  expect(await other.call("count")).toBe(5);
});

test("what is too much to keep or to run at once is refused, with its limit", async () => {
  const client = await RawClient.legacy(url, admin, {}, "2025-03-26");
  const batch = (count: number) => client.post(JSON.stringify(Array(count).fill({ id: 1, method: "ping" })));
  expect(await (await batch(256)).json()).toHaveLength(256);
  expect(await (await batch(257)).text()).toContain("limit of 256 messages");
  expect((await RawClient.legacy(url, admin, padded(mib))).greeting.error.message).toContain("262144 bytes");
  const resourceSubscriptions = Array(1001).fill("test://a");
  const listening = RawClient.modern(url, admin).request("subscriptions/listen", {
    notifications: { resourceSubscriptions },
  });
  expect((await listening).error.message).toContain("limit of 1000 resources");
  expect(await (await rest(admin, Array(300_000).fill(0))).text()).toContain("limit of 250000 values");
  const { result } = await client.request("tools/call", { name: "numbers", arguments: { count: 300_000 } });
  expect(result.structuredContent.numbers).toHaveLength(300_000);
});

test("a body that does not arrive in time is refused, and its connection closed", async () => {
  const card = { name: "agent", url: "http://127.0.0.1:1/", protocolVersion: "0.3.0", description: "", version: "1" };
  const json = JSON.stringify({ ...card, capabilities: {}, skills: [] });
  const { a2aUrl } = await machine.data(`agenthub remote-a2a-agent create --name agent --agent-card-json '${json}'`);
  await set("maxBodySeconds", 1);
  const known = { authorization: `Bearer ${admin}`, "x-uipath-folderkey": folderKey, "content-length": 20_000 };
  const sockets = [
    sendRaw(url, { "content-length": 10 }, "{"),
    sendRaw(url, { authorization: known.authorization, "transfer-encoding": "chunked" }, "1\r\n{\r\n"),
    ...[url, startJobs, a2aUrl].map((target) => sendRaw(target, known, "{")),
  ];
  for (const reply of await Promise.all(sockets.map(text))) expect(reply).toContain("1 s (maxBodySeconds)");
});

test("servers that flood stop neither another's calls nor the hub's shutdown", async () => {
  await using own = await startGateway();
  using remote = await greedyRemote();
  const child = await own.command("greedy", { flags: ["--isolation", "session"] });
  const leave = new AbortController();
  const flood = async (target: string, args: object) => {
    const client = await RawClient.legacy(target, own.token);
    const params = { name: "flood", arguments: args };
    const response = client.send("tools/call", params, { id: 7, signal: leave.signal }).catch(() => {});
    return { response, cancel: () => client.post({ method: "notifications/cancelled", params: { requestId: 7 } }) };
  };
  const floods = [
    await flood(child.url, { kind: "logs" }),
    await flood((await own.remote(remote.url)).url, { kind: "logs" }),
    await flood(child.url, { kind: "noise" }),
    await flood(child.url, { kind: "noise", on: "stderr" }),
  ];
  await Promise.all(floods.slice(0, 2).map(({ response }) => response));
  const other = await RawClient.legacy(child.url, own.token);
  for (let count = 1; count <= 10; count++) expect(await other.call("count")).toBe(count);
  for (const { cancel } of floods) await cancel();
  leave.abort();
  await own.hub.stop();
  expect(own.hub.child.exitCode).toBe(0);
});
