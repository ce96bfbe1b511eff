// Each gateway in front of the same stdio server.
import { Database } from "bun:sqlite";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { join as shellJoin } from "shlex";
import { type Route, toWireRequest } from "../../src/api/route.ts";
import { hubPaths } from "../../src/hub/store/paths.ts";
import { reservePort } from "../support/ports.ts";
import { Machine } from "../support/uip.ts";
import { Session } from "./client.ts";
import { commandOf, node, skip } from "./peers.ts";

const everything = [
  node.path,
  Bun.resolveSync("@modelcontextprotocol/server-everything/dist/index.js", import.meta.dir),
  "stdio",
];

/** A machine whose hub has one `command` server, `everything`. */
export async function machineWithServer() {
  const machine = await Machine.withHub();
  await createEverything(machine);
  return machine;
}

export function createEverything(machine: Machine) {
  const launch = everything.flatMap((word, index) => [index === 0 ? "--command" : "--arg", word]);
  return machine.data(["agenthub", "mcp", "create", "command", "--name", "everything", ...launch]);
}

/** The hub as users run it: every request is authenticated, and every call logged. */
export async function serveHub(machine: Machine) {
  const { child, url, stop } = await machine.serve();
  const { token } = await machine.data(`hub token create bench-${child.pid}`);
  const address = { url: (await machine.data("agenthub mcp get everything")).mcpUrl as string, token };
  const session = await Session.open(address);
  return { pid: child.pid, api: `${url}/local/default`, address, session, [Symbol.asyncDispose]: () => stop() };
}

export function request(api: string, token: string, route: Route, input: object) {
  const { path, headers, ...rest } = toWireRequest(route, input);
  return fetch(api + path, { ...rest, headers: { ...headers, authorization: `Bearer ${token}` }, proxy: false });
}

/** Writes calls straight to the log, spread over four weeks and over so many servers from the `first` on. */
export function logCalls(machine: Machine, calls: number, { first = 1, servers = 1 } = {}) {
  using database = new Database(hubPaths(machine.home).database);
  database.run("pragma busy_timeout = 15000");
  const { changes } = database.run(
    `with recursive counter (n) as (select 0 union all select n + 1 from counter where n + 1 < ?1)
     insert into calls (at, user_id, user_name, folder_key, server, tool, duration_ms, outcome)
     select strftime('%Y-%m-%dT%H:%M:%fZ', julianday('now') - 28.0 * (?1 - n) / ?1),
       created_by, 'admin', folder_key, slug, 'echo', 1 + n % 50, 'ok'
     from counter cross join servers on servers.rowid = ?3 + n % ?2`,
    [calls, servers, first],
  );
  if (changes !== calls) throw new Error(`Logged ${changes} calls in place of ${calls}.`);
}

/** A session with each gateway that can run here. They end with the stack. */
export async function openGateways(stack: AsyncDisposableStack) {
  const machine = stack.use(await machineWithServer());
  const start = async (commandFor: (port: string) => string[]) => {
    const port = String(reservePort());
    const child = stack.use(Bun.spawn(commandFor(port), { env: machine.env, stdio: ["pipe", "ignore", "ignore"] }));
    for (let attempt = 1; ; attempt++) {
      try {
        return await Session.open({ url: `http://127.0.0.1:${port}/mcp` });
      } catch (error) {
        if (attempt === 150 || child.exitCode !== null) throw error;
        await Bun.sleep(200);
      }
    }
  };
  const isIsolated = Object.values(networkInterfaces()).every((addresses) => addresses?.every((one) => one.internal));
  if (!isIsolated) skip("supergateway", "it listens on every interface, and 'unshare' cannot isolate it here.");
  return {
    uip: stack.use(await serveHub(machine)).session,
    relay: await start((port) => [process.execPath, join(import.meta.dir, "relay.ts"), port, ...everything]),
    "mcp-proxy": await start((port) => [
      ...commandOf("mcp-proxy"),
      "--host",
      "127.0.0.1",
      "--port",
      port,
      "--",
      ...everything,
    ]),
    ...(isIsolated && {
      supergateway: await start((port) => [
        ...commandOf("supergateway"),
        ...["--stdio", shellJoin(everything), "--outputTransport", "streamableHttp", "--stateful"],
        ...["--port", port, "--logLevel", "none"],
      ]),
    }),
  };
}
