import { Database } from "bun:sqlite";
import { join } from "node:path";
import { assetRoutes } from "../../../src/api/routes/assets.ts";
import { gatewayRoutes } from "../../../src/api/routes/gateway.ts";
import { jobRoutes } from "../../../src/api/routes/jobs.ts";
import { hubPaths } from "../../../src/hub/store/paths.ts";
import { fixture, RawClient } from "../../support/gateway.ts";
import { callWithoutReading, greedyRemote } from "../../support/greedy.ts";
import type { Machine } from "../../support/uip.ts";
import { logCalls, machineWithServer, request, serveHub } from "../gateways.ts";
import { type Finding, repeat, within } from "../measure.ts";

const mb = 1_000_000;
const floodMs = 1500;

type Scene = Awaited<ReturnType<typeof setScene>>;

/** What one user does, with their token. Each throws if it did not get as far as it should. */
const deeds: Record<string, (scene: Scene, token: string) => Promise<unknown>> = {
  "children print `yes`, logs and pings": ({ urls }, token) =>
    flood(token, urls.session, [
      { kind: "noise" },
      { kind: "noise", on: "stderr" },
      { kind: "logs" },
      { kind: "pings" },
    ]),

  "a remote server floods logs": ({ urls }, token) => flood(token, urls.remote, [{ kind: "logs" }]),

  async "10,000 sessions"({ urls }, token) {
    const replies = await gather(10_000, 32, async () => (await RawClient.legacy(urls.user, token)).greeting);
    expectSome(replies, "maxSessions");
  },

  async "220 jobs"({ api, folderKey }, token) {
    const input = { folderKey, body: { startInfo: { ReleaseName: "nap" } } };
    const start = async () => (await request(api, token, jobRoutes.start, input)).text();
    expectSome(await gather(220, 220, start), "maxChildren");
  },

  async "220 children"({ urls }, token) {
    // These never answer, so they stay busy. The first reply is therefore a refusal.
    const sessions = Array.from({ length: 220 }, () => RawClient.legacy(urls.mute, token));
    expectSome([(await Promise.race(sessions)).greeting], "maxChildren");
    await Bun.sleep(floodMs);
  },

  async "40 `initialize` of 30 MB"({ urls }, token) {
    const body = bodyOf("initialize", `{"capabilities":{"a":"${"x".repeat(30 * mb)}"}}`);
    expectSome(await gather(40, 1, () => post(new RawClient(urls.user, token), body)), "limit");
  },

  async "30 unread replies of 30 MB"({ urls }, token) {
    for (const [url, length] of [
      [urls.user, 30],
      [urls.remote, 8],
    ] as const) {
      const client = await RawClient.legacy(url, token);
      const sockets = Array.from({ length }, () => callWithoutReading(client, "big", { bytes: 30 * mb }));
      await Bun.sleep(200);
      expectSome(
        [await client.call("big", { bytes: 30 * mb })].map((reply) => reply.message),
        "maxBytesInFlight",
      );
      for (const socket of sockets) socket.destroy();
    }
  },

  async "30 requests of 30 MB at once"({ urls }, token) {
    const client = await RawClient.legacy(urls.user, token);
    for (const value of [`"${"x".repeat(30 * mb)}"`, `"${'\\"'.repeat(15 * mb)}"`, `[${"{},".repeat(10 * mb)}1]`]) {
      const body = bodyOf("tools/call", `{"name":"pid","arguments":{"a":${value}}}`);
      expectSome(await gather(30, 30, () => post(client, body)), "result");
    }
  },

  async "ten requests of 10 MB to a busy shared child"({ urls, machine }, token) {
    const client = await RawClient.legacy(urls.shared, token);
    const until = join(machine.directory, "free");
    const blocked = client.call("block", { until });
    const body = bodyOf("tools/call", `{"name":"pid","arguments":{"a":"${"x".repeat(10 * mb)}"}}`);
    const replies = gather(10, 10, () => post(client, body));
    await Bun.sleep(floodMs);
    await Bun.write(until, "");
    // Together they are a little past the sender's share, which holds eight. None may fail for another reason.
    const admitted = (await replies).filter((reply) => !String(reply).includes("maxBytesInFlight"));
    if (admitted.length < 8) throw new Error(`Only ${admitted.length} of the requests were admitted.`);
    for (const reply of admitted) expectSome([reply], "result");
    expectSome([await blocked], "free");
  },

  async "patterns that backtrack"({ urls }, token) {
    const client = await RawClient.legacy(urls.patterns, token);
    const text = `${"a".repeat(50)}!`;
    for (const args of [{ name: text }, { [text]: 1 }]) {
      expectSome([await client.request("tools/call", { name: "check", arguments: args })], "result");
    }
  },

  async "ten lists of a million calls"({ api }, token) {
    const list = async () => (await request(api, token, gatewayRoutes.calls, { query: {} })).text();
    expectSome(await gather(10, 10, list), "[]");
  },

  async "three summaries of them"({ api, admin }) {
    const summarize = async () => (await request(api, admin, gatewayRoutes.callSummary, {})).text();
    expectSome(await gather(3, 3, summarize), "meanMs");
  },

  "a backup of that hub": ({ machine }) => machine.data("hub backup backup"),

  async "another process holds the write lock"({ machine }) {
    using database = new Database(hubPaths(machine.home).database);
    database.run("pragma busy_timeout = 15000; begin immediate");
    await Bun.sleep(2000);
    database.run("commit");
  },

  async "3,000 assets are listed"({ api, admin, folderKey }) {
    const listed = await request(api, admin, assetRoutes.list, { folderKey, query: {} });
    expectSome([await listed.text()], "asset-");
  },
};

export async function fairness() {
  await using machine = await machineWithServer();
  using remote = await greedyRemote();
  await using hub = await serveHub(machine);
  const scene = await setScene(machine, hub, remote.url);
  const program = [process.execPath, join(import.meta.dir, "../bystander.ts")];
  await using bystander = Bun.spawn([...program, hub.address.url, await addUser(machine, "bystander"), `${hub.pid}`], {
    stdin: "pipe",
    stderr: "inherit",
  });
  const reports = bystander.stdout.pipeThrough(new TextDecoderStream()).getReader();
  const worst = async () => {
    bystander.stdin.write("report\n");
    const { value } = await reports.read();
    if (!value) throw new Error("A call of the other user failed.");
    return JSON.parse(value);
  };

  const findings: Finding[] = [];
  let mostMb = 0;
  for (const [name, deed] of Object.entries(deeds)) {
    const token = await addUser(machine, "hog");
    await worst();
    await deed(scene, token);
    await machine.data("hub user delete hog --yes");
    await machine.until("hub status", ({ callsInFlight, sessions }) => callsInFlight <= 1 && sessions === 2);
    const { ms, mb } = await worst();
    console.error(`  ${name}: ${Math.round(ms)} ms, ${Math.round(mb)} MB`);
    findings.push(within(`Another's slowest call: ${name}`, "ms", ms, 250));
    mostMb = Math.max(mostMb, mb);
  }
  return [...findings, within("Hub memory, highest during those", "MB", mostMb, 500)];
}

async function setScene(machine: Machine, hub: Awaited<ReturnType<typeof serveHub>>, remoteUrl: string) {
  const { api, address } = hub;
  const folderKey = address.url.split("/").at(-2);
  const create = async (type: string, name: string, flags: string[]) =>
    (await machine.data(["agenthub", "mcp", "create", type, "--name", name, ...flags])).mcpUrl as string;
  const greedy = (isolation: string) =>
    create("command", isolation, ["--command", process.execPath, "--arg", fixture("greedy"), "--isolation", isolation]);
  const urls = {
    user: await greedy("user"),
    session: await greedy("session"),
    shared: await greedy("shared"),
    remote: await create("remote", "remote", ["--uri", remoteUrl]),
    mute: await create("command", "mute", ["--command", "/bin/sleep", "--arg", "600", "--isolation", "session"]),
    patterns: await create("uipath", "patterns", []),
  };
  const pattern = "^(?!-)([a-z0-9]+-?)+$";
  const schema = { type: "object", properties: { name: { pattern } }, patternProperties: { [pattern]: {} } };
  await machine.data("or processes create nap --command /bin/sleep --arg 600");
  await machine.data([
    "or",
    "processes",
    "create",
    "check",
    "--command",
    "/bin/cat",
    "--input-schema",
    JSON.stringify(schema),
  ]);
  await machine.data(
    "agenthub mcp-tools create-resource --mcp patterns --category automation --target-name check --description Checks",
  );
  await repeat(3000, 8, (index) => {
    const body = { Name: `asset-${index}`, ValueType: "Text", StringValue: "text" };
    return request(api, address.token, assetRoutes.create, { folderKey, body });
  });
  logCalls(machine, 1_000_000);
  return { machine, urls, api, folderKey, admin: address.token as string };
}

async function addUser(machine: Machine, name: string): Promise<string> {
  await machine.data(`hub user create ${name}`);
  await machine.data(`hub user grant ${name} --role user`);
  return (await machine.data(`hub token create ${name} --user ${name}`)).token;
}

async function flood(token: string, url: string, kinds: object[]) {
  const sockets = await Promise.all(
    kinds.map(async (kind) => callWithoutReading(await RawClient.legacy(url, token), "flood", kind).resume()),
  );
  await Bun.sleep(floodMs);
  if (!sockets.some(({ bytesRead }) => bytesRead > 100_000)) throw new Error(`No flood came from ${url}.`);
  for (const socket of sockets) socket.destroy();
}

async function gather<Result>(count: number, atOnce: number, work: () => Promise<Result>) {
  const results: Result[] = [];
  await repeat(count, atOnce, async () => results.push(await work()));
  return results;
}

function bodyOf(method: string, params: string) {
  return new Blob([`{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`]);
}

async function post({ url, headers }: RawClient, body: Blob) {
  return (await fetch(url, { method: "POST", headers, body })).text();
}

function expectSome(replies: unknown[], text: string) {
  if (replies.some((reply) => JSON.stringify(reply)?.includes(text))) return;
  throw new Error(`No reply says '${text}'. The last: ${JSON.stringify(replies.at(-1))?.slice(0, 500)}`);
}
