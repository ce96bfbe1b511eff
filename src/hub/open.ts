import type { Log } from "../diagnostics/log.ts";
import { handleLocal } from "./http/app.ts";
import { serveRoute } from "./http/router.ts";
import { Hub } from "./hub.ts";
import { openStore, postgresDriver, type StoreOptions } from "./store/open.ts";
import { hubPaths } from "./store/paths.ts";

// Commands enter the hub through this file alone. That lets the bundler put all that it imports in one chunk, which
// loads much faster than dozens.

/** Opens a hub in this process. `created` says that its database was empty. */
export async function openHub({
  log,
  paths = hubPaths(),
  ...options
}: Partial<StoreOptions> & { log: Log }): Promise<{ hub: Hub; created: boolean }> {
  const { store, created } = await openStore({ paths, ...options });
  const hub: Hub = new Hub(store, paths, log, (request, caller) =>
    serveRoute(hub, request, new URL(request.url).pathname, caller),
  );
  return { hub, created };
}

/** Opens a hub for one command, which acts as its admin. */
export async function openForCommand(
  log: Log,
  databaseUrl?: string,
): Promise<{ hub: Hub; created: boolean; answer(request: Request): Promise<Response> }> {
  const driver = await postgresDriver(databaseUrl, log);
  const { hub, created } = await openHub({ log, driver, needsNoKey: driver !== undefined });
  return { hub, created, answer: (request) => handleLocal(hub, request) };
}

/** Runs a pending job of the embedded hub, for the command that started it and has exited. */
export async function runJob(id: string, log: Log, interruption: AbortSignal): Promise<void> {
  const [{ Jobs }, { runProcess }, { runRefresh }] = await Promise.all([
    import("./jobs/runner.ts"),
    import("./jobs/run-process.ts"),
    import("./gateway/refresh.ts"),
  ]);
  const { hub } = await openHub({ log });
  try {
    const jobs = hub.service(Jobs);
    const done = jobs.run(id, (run) => (run.job.kind === "process" ? runProcess(run) : runRefresh(run)));
    if (interruption.aborted) jobs.interrupt();
    interruption.addEventListener("abort", () => jobs.interrupt());
    await done;
  } finally {
    await hub.close();
  }
}
