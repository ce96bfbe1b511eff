import { Failure, messageOf } from "../diagnostics/failure.ts";
import type { Log } from "../diagnostics/log.ts";
import { startTracing } from "../diagnostics/tracing.ts";
import { privateDirectory } from "../files/home.ts";
import { tryLock } from "../files/lock.ts";
import { requireCaller } from "./access/caller.ts";
import { createLink } from "./access/console-sessions.ts";
import { type ListenOptions, listen, listenLocally } from "./http/listen.ts";
import { choosePublicUrl } from "./http/public-url.ts";
import type { Hub } from "./hub.ts";
import { openHub } from "./open.ts";
import { replicaOf } from "./replicas/index.ts";
import { RecheckTimer } from "./sso/recheck-timer.ts";
import { postgresDriver } from "./store/open.ts";
import { type HubPaths, hubPaths, markAsReplica, refuseReplicaHome } from "./store/paths.ts";
import { restoreKeyFile } from "./store/rotation.ts";

export interface ServeOptions extends ListenOptions {
  publicUrl?: string;
  /** Makes it one of the replicas on this PostgreSQL database. */
  databaseUrl?: string;
  /** Where the other replicas reach it. */
  advertiseUrl?: string;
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

export async function serveHub(options: ServeOptions): Promise<ServingHub> {
  refuseCleartext(options);
  const paths = hubPaths();
  await using undo = new AsyncDisposableStack();
  undo.use(lockForServing(paths));
  const { databaseUrl, log } = options;
  if (!databaseUrl) refuseReplicaHome(paths);
  const tracer = await startTracing(log);
  undo.defer(() => tracer?.close());
  const { hub } = await openHub({ log, paths, driver: await postgresDriver(databaseUrl, log), holdsLock: true });
  undo.defer(() => hub.close());
  hub.tracer = tracer;
  hub.isServing = true;
  hub.isReplica = Boolean(databaseUrl);
  if (hub.isReplica) await replicaOf(hub);

  const network = listen(hub, options);
  undo.defer(() => network.stop(true));
  const { url, replicaUrl } = await takeAddresses(hub, options, network.port).catch((error) => {
    throw hub.store.driver.explain(error) ?? error;
  });

  const local = listenLocally(hub);
  undo.defer(() => local?.stop(true));

  hub.service(RecheckTimer).tick();
  if (hub.isReplica) hub.service((await import("./replicas/work-sweeper.ts")).WorkSweeper).tick();

  const opened = undo.move();
  const stop = async (): Promise<void> => {
    await restoreKeyFile(hub.store).then(
      (wasLost) => wasLost && log.warn(`${paths.key} had lost the hub's key, so it has been written again.`),
      (error) => log.error(`Check ${paths.key}: ${messageOf(error)}`),
    );
    const drained = Promise.all([network.stop(), local?.stop()]);
    await hub.stopServices();
    await Promise.race([drained, new Promise((resolve) => setTimeout(resolve, 10_000).unref())]);
    await opened.disposeAsync();
  };
  const signInLink = async (): Promise<string> =>
    (await createLink(hub.store, await requireCaller(hub.store, { userId: hub.store.identity.ownerId }))).url;
  return { hub, url, replicaUrl, signInLink, stop };
}

async function takeAddresses(
  hub: Hub,
  options: ServeOptions,
  port?: number,
): Promise<Pick<ServingHub, "url" | "replicaUrl">> {
  const url = await choosePublicUrl(hub, options.publicUrl, ownUrl(options, port));
  if (!hub.isReplica) return { url };
  const { outwardAddress } = await import("./replicas/replica.ts");
  const host = isEveryAddress(options.host) ? await outwardAddress(hub.store) : options.host;
  const replicaUrl = options.advertiseUrl ?? ownUrl({ ...options, host }, port);
  await (await replicaOf(hub)).join(replicaUrl);
  markAsReplica(hub.paths, hub.store.driver.location);
  return { url, replicaUrl };
}

export function refuseCleartext({ host, tls, publicUrl }: Pick<ServeOptions, "host" | "tls" | "publicUrl">): void {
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
