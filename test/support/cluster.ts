import { join } from "node:path";
import { hubRoutes } from "../../src/api/routes/hub.ts";
import { hubKey } from "./hubs.ts";
import { restClient } from "./rest.ts";
import { Machine } from "./uip.ts";

export const echoServer = [process.execPath, join(import.meta.dir, "../fixtures/echo-server.ts")] as const;

/** Replicas that start together on an empty database, behind a balancer. Use it with `await using`. */
export async function startCluster(databaseUrl: string, size: number) {
  await using undo = new AsyncDisposableStack();
  const targets: string[] = [];
  const { origin: url } = undo.use(roundRobin(targets)).url;
  const env = { UIP_HUB_KEY: hubKey, UIP_HUB_DATABASE_URL: databaseUrl };
  const startReplica = async () => {
    const machine = undo.use(new Machine());
    machine.env.UIPATH_FOLDER_PATH = "Shared";
    const serving = await machine.serve(`--public-url ${url}`, { env });
    targets.push(serving.data.replicaUrl);
    return { ...serving, machine, url: serving.data.replicaUrl as string };
  };
  const replicas = await Promise.all(Array.from({ length: size }, startReplica));
  const replica = (index: number) => replicas[index] as (typeof replicas)[number];
  const admin = replica(0).machine;
  const { token } = await admin.data("hub token create tests");
  const started = undo.move();
  return {
    url,
    replica,
    /** The first replica's machine, where commands go through its socket. */
    admin,
    token: token as string,
    rest: restClient(url, token),
    /** An MCP request may reach a replica before the news of a change does. A REST request makes it catch up. */
    catchUp: () => Promise.all(replicas.map((one) => restClient(one.url, token).data(hubRoutes.me))),
    /** Another machine, logged in to the balancer or to one replica. */
    async laptop(authority = url) {
      const machine = started.use(new Machine());
      await machine.data(`login --authority ${authority} --token ${token}`);
      machine.env.UIPATH_FOLDER_PATH = "Shared";
      return machine;
    },
    async registerEcho(flags = "", name = "echo"): Promise<string> {
      const [command, script] = echoServer;
      return (
        await admin.data(`agenthub mcp create command --name ${name} --command '${command}' --arg '${script}' ${flags}`)
      ).mcpUrl;
    },
    [Symbol.asyncDispose]: () => started.disposeAsync(),
  };
}

/** Gives each request to the next target that takes a connection, and knows nothing of sessions. */
function roundRobin(targets: string[]) {
  let turn = 0;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    error: () => new Response("Bad gateway", { status: 502 }),
    async fetch(request) {
      const { method, headers, signal } = request;
      const { pathname, search } = new URL(request.url);
      const body = request.body && (await request.bytes());
      const first = turn++;
      for (const offset of targets.keys()) {
        const target = targets[(first + offset) % targets.length] + pathname + search;
        const options = { method, headers, body, signal, keepalive: false, redirect: "manual", proxy: false };
        try {
          const reply = await fetch(target, options as RequestInit);
          // A reply that breaks off just ends, as it does behind most proxies.
          const { readable, writable } = new TransformStream();
          reply.body
            ?.pipeTo(writable, { preventAbort: true })
            .catch(() => writable.close())
            .catch(() => {});
          return new Response(reply.body && readable, reply);
        } catch (error: any) {
          if (!/refused/i.test(error.code)) break;
        }
      }
      return new Response("Bad gateway", { status: 502 });
    },
  });
  return { url: server.url, [Symbol.dispose]: () => void server.stop(true) };
}
