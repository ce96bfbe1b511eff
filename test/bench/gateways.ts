// Each gateway in front of the same stdio server.
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { join as shellJoin } from "shlex";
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
  const launch = everything.flatMap((word, index) => [index === 0 ? "--command" : "--arg", word]);
  await machine.data(["agenthub", "mcp", "create", "command", "--name", "everything", ...launch]);
  return machine;
}

/** The hub as users run it: every request is authenticated, and every call logged. */
export async function serveHub(machine: Machine) {
  const { child, url, stop } = await machine.serve();
  const { token } = await machine.data(`hub token create bench-${child.pid}`);
  const address = { url: (await machine.data("agenthub mcp get everything")).mcpUrl as string, token };
  const session = await Session.open(address);
  return { pid: child.pid, api: `${url}/local/default`, address, session, [Symbol.asyncDispose]: () => stop() };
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
