import { chmodSync, rmSync } from "node:fs";
import { Failure, messageOf } from "../diagnostics/failure.ts";
import type { Log } from "../diagnostics/log.ts";
import { privateDirectory } from "../files/home.ts";
import { tryLock } from "../files/lock.ts";
import { callerFor } from "./access/caller.ts";
import { createLink } from "./access/console-sessions.ts";
import { handleLocal, handlePublic } from "./http/app.ts";
import type { ConsoleFiles } from "./http/console.ts";
import type { Hub } from "./hub.ts";
import { openHub, postgresDriver } from "./open.ts";
import { type HubPaths, hubPaths, markAsReplica, refuseReplicaHome } from "./store/paths.ts";
import { settlePublicUrl } from "./store/settings.ts";
import { type SocketEvents, withWebSockets } from "./tunnels/sockets.ts";

interface ServeOptions {
  host: string;
  port: number;
  publicUrl?: string;
  /** Makes it one of the replicas on this PostgreSQL database. */
  databaseUrl?: string;
  /** Where the other replicas reach it. */
  advertiseUrl?: string;
  /** PEM text. */
  tls?: { cert: string; key: string };
  /** Without them, no console is served. */
  consoleFiles?: ConsoleFiles;
  log: Log;
}

interface ServingHub {
  hub: Hub;
  url: string;
  /** For a replica: where the others reach it. */
  replicaUrl?: string;
  /** Makes a link that signs a browser in to the console as the hub's owner. */
  signInLink(): Promise<string>;
  /** Lets calls finish. */
  stop(): Promise<void>;
}

// Streams stay open through long silence, and the routes hold the limits on size.
const unlimited = { idleTimeout: 0, maxRequestBodySize: Number.MAX_SAFE_INTEGER, development: false };

export async function serveHub(options: ServeOptions): Promise<ServingHub> {
  refuseCleartext(options);
  const paths = hubPaths();
  await using undo = new AsyncDisposableStack();
  undo.use(lockForServing(paths));
  const { databaseUrl, log } = options;
  if (!databaseUrl) refuseReplicaHome(paths);
  const { hub } = await openHub({ log, paths, driver: await postgresDriver(databaseUrl, log), holdsLock: true });
  undo.defer(() => hub.close());
  hub.isServing = true;
  if (databaseUrl) hub.replica = hub.service((await import("./replicas/replica.ts")).Replica);

  const network = listen(hub, options);
  undo.defer(() => network.stop(true));
  const { url, replicaUrl } = await takeAddresses(hub, options, network.port).catch((error) => {
    throw hub.store.driver.explain(error) ?? error;
  });

  const local = listenLocally(hub);
  undo.defer(() => local?.stop(true));

  const opened = undo.move();
  const stop = async (): Promise<void> => {
    const drained = Promise.all([network.stop(), local?.stop()]);
    await hub.stopServices();
    await Promise.race([drained, new Promise((resolve) => setTimeout(resolve, 10_000).unref())]);
    await opened.disposeAsync();
  };
  const signInLink = async (): Promise<string> =>
    (await createLink(hub, await callerFor(hub, hub.identity.ownerId))).url;
  return { hub, url, replicaUrl, signInLink, stop };
}

async function takeAddresses(
  hub: Hub,
  options: ServeOptions,
  port?: number,
): Promise<Pick<ServingHub, "url" | "replicaUrl">> {
  const url = await settlePublicUrl(hub, options.publicUrl, ownUrl(options, port));
  if (!hub.replica) return { url };
  const { outwardAddress } = await import("./replicas/address.ts");
  const host = isEveryAddress(options.host) ? await outwardAddress(hub) : options.host;
  const replicaUrl = options.advertiseUrl ?? ownUrl({ ...options, host }, port);
  await hub.replica.join(replicaUrl);
  markAsReplica(hub.paths, hub.store.driver.location);
  return { url, replicaUrl };
}

function listen(hub: Hub, { host, port, tls, consoleFiles }: ServeOptions): Bun.Server<SocketEvents> {
  try {
    return Bun.serve({
      ...unlimited,
      hostname: host,
      port,
      // Outside development Bun shares a port by default, and two hubs would silently split its traffic.
      reusePort: false,
      tls,
      ...withWebSockets((request) => handlePublic(hub, request, consoleFiles)),
    });
  } catch (cause) {
    const isTaken = (cause as { code?: string }).code === "EADDRINUSE";
    throw new Failure(
      "configuration_error",
      `Cannot listen on ${host}:${port}: ${isTaken ? "it is in use, or not this machine's" : messageOf(cause)}.`,
      {
        instructions:
          isTaken || !tls
            ? "Choose another --host or --port; --port 0 picks a free one."
            : "Check --tls-cert and --tls-key.",
        cause,
      },
    );
  }
}

/** Without the socket, commands open the database themselves, as they do when no hub serves. */
function listenLocally(hub: Hub): Bun.Server<SocketEvents> | undefined {
  const { socket } = hub.paths;
  let listener: Bun.Server<SocketEvents> | undefined;
  try {
    rmSync(socket, { force: true });
    listener = Bun.serve({
      ...(unlimited as object),
      unix: socket,
      ...withWebSockets((request) => handleLocal(hub, request)),
    });
    if (process.platform !== "win32") chmodSync(socket, 0o600);
    return listener;
  } catch (cause) {
    void listener?.stop(true);
    hub.log.warn(
      `Cannot listen on ${socket}: ${messageOf(cause)}. Commands on this machine will not share the hub's children and tunnels, unless they log in with --authority and a token.`,
    );
    return undefined;
  }
}

function refuseCleartext({ host, tls, publicUrl }: ServeOptions): void {
  if (/^(?:localhost|127(?:\.\d+){3}|::1)$/i.test(host) || tls || publicUrl?.startsWith("https://")) return;
  throw new Failure("invalid_argument", `Listening on ${host} would send tokens over the network in the clear.`, {
    instructions: "Give --tls-cert and --tls-key, or an https --public-url if a proxy in front ends TLS.",
  });
}

function ownUrl({ host, tls }: ServeOptions, port: number | undefined): string {
  const name = isEveryAddress(host) ? "localhost" : host.includes(":") ? `[${host}]` : host;
  return `${tls ? "https" : "http"}://${name}:${port}`;
}

function isEveryAddress(host: string): boolean {
  return host === "0.0.0.0" || host === "::";
}

function lockForServing(paths: HubPaths): Disposable {
  privateDirectory(paths.directory);
  const lock = tryLock(paths.lock);
  if (lock) return lock;
  throw new Failure("conflict", `A hub is already serving from ${paths.directory}.`, {
    instructions: "Use that one ('uip hub status' shows its URL), stop it, or set another UIP_HOME.",
  });
}
