import type { Log } from "../diagnostics/log.ts";
import { Hub } from "./hub.ts";
import { openStore, type StoreOptions } from "./store/open.ts";
import { hubPaths } from "./store/paths.ts";

/** Opens a hub in this process. `created` says that its database was empty. */
export async function openHub({
  log,
  paths = hubPaths(),
  ...options
}: Partial<StoreOptions> & { log: Log }): Promise<{ hub: Hub; created: boolean }> {
  const { store, created } = await openStore({ paths, ...options });
  const hub: Hub = new Hub(store, paths, log, async (request, caller) =>
    (await import("./http/router.ts")).serveRoute(hub, request, new URL(request.url).pathname, caller),
  );
  return { hub, created };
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
