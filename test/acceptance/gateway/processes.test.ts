import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { RawClient, startGateway } from "../../support/gateway.ts";
import { isRunning, untilGone } from "../../support/processes.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
const { machine, token } = gateway;
afterAll(() => gateway[Symbol.asyncDispose]());

/** The rough server, and the pids of all its starts. */
async function counted(args: string[] = [], flags: string[] = []) {
  const file = join(machine.directory, crypto.randomUUID());
  const server = await gateway.command("rough", { args, flags: [`--env=STARTS=${file}`, ...flags] });
  return { ...server, starts: async () => (await Bun.file(file).text()).trim().split("\n").map(Number) };
}

/** Resolves once the child is running a call that it will answer when it gets SIGUSR2. */
function startHeldCall(client: RawClient) {
  const params = { name: "tick", arguments: { times: 1, ms: 0, held: true }, _meta: { progressToken: 1 } };
  return client.send("tools/call", params);
}

/** Resolves once the hub's housekeeping has run, which shows when it ends an idle session with a remote server. */
async function untilHousekeeping(own: typeof gateway) {
  const ended = Promise.withResolvers<void>();
  await using remote = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.method === "DELETE") ended.resolve();
      if (request.method !== "POST") return new Response(null, { status: 405 });
      const { id } = await request.json();
      const result = { protocolVersion: "2025-11-25", capabilities: {} };
      return Response.json({ jsonrpc: "2.0", id, result }, { headers: { "mcp-session-id": "idle" } });
    },
  });
  await own.machine.data("hub config set idleChildSeconds 1");
  await RawClient.legacy((await own.remote(remote.url.href)).url, own.token);
  await ended.promise;
}

test("50 sessions of one user share one child, which is initialized once and keeps its state", async () => {
  const { url, starts } = await counted();
  const clients = await Promise.all(Array.from({ length: 50 }, () => RawClient.legacy(url, token)));
  const counts = await Promise.all(clients.map((client) => client.call("count")));
  expect(counts.sort((a, b) => a - b)).toEqual(clients.map((_, index) => index + 1));
  expect(await RawClient.modern(url, token).call("count")).toBe(51);
  expect(await starts()).toHaveLength(1);
});

test("isolation decides who shares a child", async () => {
  const other = await gateway.user("bo");
  const children = async (isolation: string) => {
    const { url } = await gateway.command("rough", { flags: ["--isolation", isolation] });
    const clients = await Promise.all([token, token, other].map((own) => RawClient.legacy(url, own)));
    return { clients, pids: await Promise.all(clients.map((client) => client.call("pid"))) };
  };
  expect(new Set((await children("shared")).pids).size).toBe(1);
  const { pids: byUser } = await children("user");
  expect([byUser[0] === byUser[1], byUser[0] === byUser[2]]).toEqual([true, false]);

  const { clients, pids } = await children("session");
  expect(new Set(pids).size).toBe(3);
  await clients[0]!.close();
  expect(await untilGone([pids[0]])).toEqual([]);
  expect(isRunning(pids[1])).toBe(true);
});

test("a failure to start is reported with its exit code and stderr, to those who may see them", async () => {
  const { url, slug, starts } = await counted(["--fails"], ["--env", "API_KEY=hunter2hunter2"]);
  const { message } = (await RawClient.legacy(url, token)).greeting.error;
  expect(message).toContain("exited with code 3");
  expect(message).toContain("cannot open the database with ****");

  const { greeting } = await RawClient.legacy(url, await gateway.user("cy"));
  expect(greeting.error.message).toContain("exited with code 3");
  expect(JSON.stringify(greeting)).not.toContain("database");

  const { exitCode, envelope } = await machine.run(`agenthub mcp call ${slug} echo`);
  expect([exitCode, envelope.Data.stderr]).toEqual([1, "cannot open the database with ****"]);
  expect(await machine.data(`agenthub mcp get ${slug}`)).toMatchObject({
    status: 0,
    lastFailure: { stderr: "cannot open the database with ****" },
  });

  // The pause doubles with each failure, so one of these attempts falls within it.
  await until(async () => {
    const before = await starts();
    const { error } = (await RawClient.legacy(url, token)).greeting;
    return error.message.includes("the next attempt can be made") && (await starts()).length === before.length;
  });
});

test("a server that refuses the greeting is quoted, and a call that finds no server is still logged", async () => {
  const { url, slug } = await counted(["--refuses"]);
  expect((await RawClient.modern(url, token).call("echo")).message).toMatch(/Not today.*no licence found/s);
  expect((await machine.data(`hub calls list --server ${slug}`)).items).toMatchObject([
    { tool: "echo", outcome: "failed" },
  ]);
});

test.each(["--dies-on-probe", "--ignores-probe", "--noisy"])("a server that is %s is served", async (manner) => {
  const { url } = await counted([manner]);
  const client = await RawClient.legacy(url, token);
  expect(await client.call("noise")).toBe("heard");
});

test("a crash fails the calls under way, which are not sent again, and the session goes on", async () => {
  const { url, slug, starts } = await counted(["--dies-on-probe"]);
  const client = await RawClient.legacy(url, token);
  const { heard } = await client.listen();
  await client.request("resources/subscribe", { uri: "test://a" });
  const slow = client.call("wait");
  await until(() => client.call("waiting"));

  expect((await client.call("crash")).message).toMatch(/exited with code 7.*out of luck/s);
  expect((await slow).message).toContain("exited with code 7");
  expect(await client.call("waiting")).toBe(0);
  // The probe killed the first. It is not tried again.
  expect(await starts()).toHaveLength(3);

  expect((await client.call("received")).map((message: any) => message.params?.uri)).toContain("test://a");
  await until(() => heard.some(({ method }) => method === "notifications/tools/list_changed"));
  await until(async () => (await machine.data(`agenthub mcp get ${slug}`)).status === 1);
});

test("a restart, or a changed asset, replaces the child once its calls finish", async () => {
  await machine.data("or assets create Greeting hello");
  const { url, slug } = await gateway.command("rough", { flags: ["--env", "GREETING=%ASSETS/Greeting%"] });
  const client = await RawClient.legacy(url, token);
  const old = await client.call("pid");
  const slow = await startHeldCall(client);
  await machine.data(`agenthub mcp restart ${slug}`);
  const restarted = await client.call("pid");
  expect(restarted).not.toBe(old);
  process.kill(old, "SIGUSR2");
  expect(await slow.text()).toContain('"result"');
  expect(await untilGone([old])).toEqual([]);

  await machine.data("or assets create Unrelated value");
  expect(await client.call("pid")).toBe(restarted);
  const { Key } = (await machine.data("or assets list")).find((asset: any) => asset.Name === "Greeting");
  await machine.data(`or assets update ${Key} servus`);
  expect(await untilGone([restarted])).toEqual([]);
  expect(await client.call("env", { name: "GREETING" })).toBe("servus");
});

test("revoking a token ends its calls, streams and children; deleting a server ends everyone's", async () => {
  const { url, slug } = await gateway.command("rough");
  const [guest, admin] = await Promise.all([
    RawClient.legacy(url, await gateway.user("di")),
    RawClient.legacy(url, token),
  ]);
  const [guestPid, adminPid] = await Promise.all([guest.call("pid"), admin.call("pid")]);
  const [guestStream, adminStream] = await Promise.all([guest.listen(), admin.listen()]);
  const slow = guest.call("wait");
  await until(() => guest.call("waiting"));

  await machine.data("hub token revoke di --user di");
  await guestStream.ended;
  expect((await slow).message).toContain("Access to this server has ended");
  expect(await untilGone([guestPid])).toEqual([]);
  expect((await guest.send("ping")).status).toBe(401);
  expect(await admin.call("pid")).toBe(adminPid);

  await machine.data(`agenthub mcp delete ${slug} --yes`);
  await adminStream.ended;
  expect(await untilGone([adminPid])).toEqual([]);
});

test("revoking a token also ends a child that is still starting", async () => {
  const { url, starts } = await counted(["--mute"]);
  const opening = RawClient.legacy(url, await gateway.user("ed"));
  const pids = await until(starts);
  await machine.data("hub token revoke ed --user ed");
  expect(await untilGone(pids)).toEqual([]);
  expect((await opening).greeting.error.message).toContain("stopped");
});

test("at the limit, children whose resources are followed do not push each other out for ever", async () => {
  await using own = await startGateway();
  await own.machine.data("hub config set maxChildren 1");
  const { url } = await own.command("rough", { flags: ["--isolation", "session"] });
  const follow = async () => {
    const client = await RawClient.legacy(url, own.token);
    await client.listen();
    await client.request("resources/subscribe", { uri: "test://a" });
    return client.call("pid");
  };
  const pids = [await follow(), await follow()];
  await untilHousekeeping(own);
  expect(pids.map(isRunning)).toEqual([false, true]);
});

test("idle children are reaped, the longest idle makes room, and busy ones are not touched", async () => {
  await using own = await startGateway();
  const { url } = await own.command("rough", { flags: ["--isolation", "session"] });
  await own.machine.data("hub config set maxChildren 2");
  const open = async () => {
    const client = await RawClient.legacy(url, own.token);
    return { client, pid: await client.call("pid") };
  };
  const [a, b, c] = [await open(), await open(), await open()];
  expect([a, b, c].map(({ pid }) => isRunning(pid))).toEqual([false, true, true]);

  const slow = [b, c].map(({ client }) => client.call("wait"));
  for (const { client } of [b, c]) await until(() => client.call("waiting"));
  expect((await a.client.call("pid")).message).toContain("limit of 2 children");
  for (const { client } of [b, c]) await client.call("release");
  expect(await Promise.all(slow)).toEqual([b.pid, c.pid]);

  // A subscription with no stream to deliver it on keeps nothing alive.
  await b.client.request("resources/subscribe", { uri: "test://a" });
  await own.machine.data("hub config set idleChildSeconds 1");
  expect(await untilGone([b.pid, c.pid])).toEqual([]);
  expect((await own.machine.data("hub status")).children).toBe(0);
  expect(await a.client.call("count")).toBe(1);
});

test("a child that is stuck is replaced", async () => {
  await using own = await startGateway();
  const client = await RawClient.legacy((await own.command("rough")).url, own.token);
  const pid = await client.call("pid");
  await own.machine.data("hub config set silentCallSeconds 1");
  expect((await client.call("freeze")).message).toContain("silent");
  await own.machine.data("hub config set silentCallSeconds 600");
  expect(await untilGone([pid])).toEqual([]);
  expect(await client.call("count")).toBe(1);
});

test("SIGTERM lets a call finish and writes it to the log, and waits for no answer that cannot come", async () => {
  await using own = await startGateway();
  const client = await RawClient.legacy((await own.command("rough")).url, own.token, { elicitation: {} });
  const pid = await client.call("pid");
  const asking = await client.send("tools/call", { name: "ask" });
  await client.listen();
  const slow = await startHeldCall(client);
  const stopped = own.hub.stop();
  expect(await asking.text()).toContain("The hub is shutting down.");
  process.kill(pid, "SIGUSR2");
  expect(await slow.text()).toContain('"result"');
  await stopped;
  expect(isRunning(pid)).toBe(false);
  expect((await own.machine.data("hub calls list")).items[0]).toMatchObject({ tool: "tick", outcome: "ok" });
});

test("no child or grandchild outlives SIGKILL, though it ignores its stdin and SIGTERM", async () => {
  await using own = await startGateway();
  const client = await RawClient.legacy((await own.command("rough", { args: ["--stubborn"] })).url, own.token);
  const pids = [await client.call("pid"), await client.call("grandchild")];
  expect(pids.map(isRunning)).toEqual([true, true]);
  await own.hub.stop("SIGKILL");
  expect(await untilGone(pids)).toEqual([]);
});
