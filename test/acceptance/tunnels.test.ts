import { expect, test } from "bun:test";
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { whereabouts } from "../fixtures/whereabouts.ts";
import { reservePort } from "../support/ports.ts";
import { isRunning, untilGone } from "../support/processes.ts";
import { Machine } from "../support/uip.ts";
import { until } from "../support/until.ts";

const fixture = join(import.meta.dir, "../fixtures/whereabouts.ts");
const hostNotes = (flags = "") => `agenthub mcp host notes ${flags} -- '${process.execPath}' '${fixture}'`;

/** A serving hub, and what a test needs around it. */
async function team() {
  const stack = new AsyncDisposableStack();
  const admin = stack.use(await Machine.withHub());
  // One test starts the hub again at the same address.
  const hub = await admin.serve(`--port ${reservePort()}`);
  const { token } = await admin.data("hub token create client");

  /** Another machine, logged in with a token named after its user. */
  async function teammate(name: string, role = "editor") {
    if (name !== "admin") {
      await admin.data(`hub user create ${name}`);
      await admin.data(`hub user grant ${name} --role ${role}`);
    }
    const { token } = await admin.data(`hub token create ${name} --user ${name}`);
    const machine = stack.use(new Machine());
    await machine.data(`login --authority ${hub.url} --token env.TOKEN`, { env: { TOKEN: token } });
    machine.env.UIPATH_FOLDER_PATH = "Shared";
    return machine;
  }

  async function call(mcpUrl: string, name: string) {
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    try {
      await client.connect(new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit }));
      const { content }: any = await client.callTool({ name, arguments: {} });
      return JSON.parse(content[0].text);
    } finally {
      await client.close();
    }
  }

  const tunnels = async () => (await admin.data("hub status")).tunnels;
  return { admin, hub, teammate, call, tunnels, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

test("an editor hosts a server from another machine, and it is called through the hub", async () => {
  await using world = await team();
  const { admin, call } = world;
  const laptop = await world.teammate("ada");
  const host = await laptop.start(hostNotes("--env GIVEN=1 --env PASSED"), { env: { PASSED: "2", KEPT_BACK: "3" } });
  expect(host.data).toMatchObject({ slug: "notes", status: 1, toolCount: 3 });
  expect(await world.tunnels()).toMatchObject([{ kind: "host", slug: "notes", user: "ada" }]);

  const { cwd, env, pids } = await call(host.data.mcpUrl, "where");
  expect(cwd).toBe(realpathSync(laptop.directory));
  expect([env.GIVEN, env.PASSED, env.KEPT_BACK]).toEqual(["1", "2", undefined]);
  expect(await call(host.data.mcpUrl, "large")).toHaveLength(3_000_000);

  await host.stop();
  expect(pids.filter(isRunning)).toEqual([]);
  await until(async () => (await admin.data("agenthub mcp get notes")).status === 0);
  expect(await world.tunnels()).toEqual([]);
  await expect(call(host.data.mcpUrl, "where")).rejects.toThrow("No host of 'notes' is connected.");

  await laptop.start(hostNotes());
  expect((await call(host.data.mcpUrl, "where")).cwd).toBe(cwd);
});

test("a slug belongs to its first host, whose tunnel ends with their token", async () => {
  await using world = await team();
  const [ada, bob, eve] = await Promise.all([
    world.teammate("ada"),
    world.teammate("bob"),
    world.teammate("eve", "user"),
  ]);
  const first = await ada.start(hostNotes());
  expect((await bob.run(hostNotes())).envelope.Message).toBe("'notes' belongs to ada, who hosted it first.");
  expect((await world.admin.run("hub user delete ada")).envelope.Message).toContain("breaks ada's server 'notes'");
  expect((await eve.run(hostNotes())).envelope.Message).toContain("needs the editor role");
  expect((await bob.run("hub relay --allow 127.0.0.1")).envelope.Message).toContain("Only an admin");

  const second = await ada.start(hostNotes());
  expect(await first.child.exited).toBe(1);
  expect(await first.stderr).toContain("another host of this server has connected");

  const { pids } = await world.call(second.data.mcpUrl, "where");
  await world.admin.data("hub token revoke ada");
  expect(await second.child.exited).toBe(2);
  expect(await untilGone(pids)).toEqual([]);
});

test("hosting again does not accept a change to pinned tools, and deleting the server ends its host", async () => {
  await using world = await team();
  const { admin } = world;
  await (await admin.start(hostNotes())).stop();
  await admin.data("agenthub mcp update notes --pin-tools");
  const host = await admin.start(hostNotes("--env DESCRIPTION=Changed"));
  expect(await admin.data("agenthub mcp diff notes")).toMatchObject({ items: [{ name: "where", change: "changed" }] });
  await admin.data("agenthub mcp delete notes --yes");
  expect(await host.child.exited).toBe(1);
});

test("a call finishes while the hub stops, and hosts and relays come back with it", async () => {
  await using world = await team();
  const { admin, hub, call } = world;
  const laptop = await world.teammate("ada");
  const [host] = await Promise.all([laptop.start(hostNotes()), admin.start("hub relay --allow 127.0.0.1")]);

  const waiting = call(host.data.mcpUrl, "wait");
  await until(() => existsSync(join(laptop.directory, "waiting")));
  const stopped = hub.stop();
  await until(() =>
    fetch(`${hub.url}/healthz`, { keepalive: false }).then(
      () => false,
      () => true,
    ),
  );
  await laptop.write("go", "");
  expect(await waiting).toBe("done");
  await stopped;

  await admin.start(`hub serve --port ${new URL(hub.url).port}`);
  await until(async () => (await world.tunnels()).length === 2);
  expect((await call(host.data.mcpUrl, "where")).cwd).toBe(realpathSync(laptop.directory));
});

test("requests to a relayed server leave from a relay that allows its host", async () => {
  await using world = await team();
  const { call } = world;
  const keys = new Set<string | null>();
  using inside = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      keys.add(request.headers.get("x-api-key"));
      const transport = new WebStandardStreamableHTTPServerTransport();
      await whereabouts().connect(transport);
      return transport.handleRequest(request);
    },
  });
  // An editor cannot point the hub itself at this address.
  const editor = await world.teammate("ada");
  const create = `agenthub mcp create remote --name inside --uri ${inside.url}mcp --header X-Api-Key=sesame`;
  expect((await editor.run(create)).envelope.Message).toContain("loopback or private");
  const { mcpUrl } = await editor.data(`${create} --use-relay`);
  await expect(call(mcpUrl, "where")).rejects.toThrow("No relay is connected.");

  const gate = await world.teammate("admin");
  await gate.start("hub relay --allow other.test");
  await expect(call(mcpUrl, "where")).rejects.toThrow(`No connected relay allows ${inside.url.host}.`);
  expect(keys.size).toBe(0);

  await gate.start(`hub relay --allow ${inside.url.host}`);
  expect((await call(mcpUrl, "where")).pids).toEqual([process.pid]);
  expect(await call(mcpUrl, "large")).toHaveLength(3_000_000);
  expect([...keys]).toEqual(["sesame"]);
  expect(await world.tunnels()).toMatchObject([{ allow: ["other.test"] }, { kind: "relay", allow: [inside.url.host] }]);
});

test("no child or grandchild outlives a host or a hub that gets SIGKILL", async () => {
  await using world = await team();
  const { admin, call } = world;
  const host = await admin.start(hostNotes("--env STUBBORN=1"));
  const { mcpUrl } = await admin.data(
    `agenthub mcp create command --name local --command '${process.execPath}' --arg '${fixture}' --env STUBBORN=1`,
  );
  const pids = [...(await call(host.data.mcpUrl, "where")).pids, ...(await call(mcpUrl, "where")).pids];
  expect(pids.filter(isRunning)).toHaveLength(4);
  await world.hub.stop("SIGKILL");
  await host.stop("SIGKILL");
  expect(await untilGone(pids)).toEqual([]);
  expect(await admin.data("agenthub mcp get notes")).toMatchObject({ health: "failing", status: 0 });
});

test("what cannot work is refused with its cause", async () => {
  await using machine = await Machine.withHub();
  for (const command of [hostNotes(), "hub relay --allow crm.test"]) {
    expect((await machine.run(command)).envelope.Instructions).toContain("uip hub serve");
  }
  expect((await machine.run("hub relay --allow https://crm.test")).exitCode).toBe(3);
  expect((await machine.run("agenthub mcp host notes -- npx server")).envelope.Message).toContain("no 'npx' on PATH");
  expect((await machine.run("agenthub mcp host x -- /bin/sh")).envelope.Message).toStartWith("slug: ");
  expect((await machine.data("agenthub mcp list")).items).toEqual([]);

  await machine.serve();
  const crash = await machine.run(
    `agenthub mcp host notes --env TOKEN=hunter2 -- /bin/sh -c 'echo bad $TOKEN >&2; exit 7'`,
  );
  expect(crash.exitCode).toBe(1);
  expect(crash.stdout).toMatch(/exited with code 7.*bad \*{4}/s);
  expect(crash.stdout + crash.stderr).not.toContain("hunter2");
});
