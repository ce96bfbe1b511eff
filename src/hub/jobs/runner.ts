import { spawnDetached } from "../../children/spawn.ts";
import { type Failure, messageOf } from "../../diagnostics/failure.ts";
import { UpstreamFailure } from "../../mcp/failures.ts";
import { type Caller, readCaller, requireCaller } from "../access/caller.ts";
import { AccessWatcher } from "../access/watcher.ts";
import type { Hub, Service } from "../hub.ts";
import { system } from "../store/store.ts";
import {
  claimJob,
  endJob,
  type JobEnd,
  type JobRow,
  leaseMs,
  markStopping,
  type NewJob,
  readJob,
  recordJob,
  renewLeases,
  stoppedOnRequest,
} from "./records.ts";

const starterDeleted: JobEnd = { state: "Stopped", info: "The user who started it was deleted or suspended." };

const checkEveryMs = 400;
const shutdownGraceMs = 30_000;

/** A job that this process has claimed. `signal` ends it early, with the job's end as its reason. */
export interface JobRun {
  hub: Hub;
  caller: Caller;
  job: JobRow;
  signal: AbortSignal;
}

/** Does the work of one kind of job. */
type Perform = (run: JobRun) => Promise<JobEnd>;

/** Starts jobs, and runs those that are this process's to run. */
export class Jobs implements Service {
  readonly #running = new Map<string, { stop: AbortController; done: Promise<void> }>();

  readonly #claimed = new Set<JobRow>();
  #heartbeat?: Timer;

  constructor(readonly hub: Hub) {
    // A job outlasts the token and the role with which it was started, but not its user.
    hub.service(AccessWatcher).watch({
      list: () => this.#claimed,
      holderOf: (job) => ({ userId: job.started_by }),
      isAllowed: () => true,
      end: ({ id }) => this.#running.get(id)?.stop.abort(starterDeleted),
    });
  }

  /** A serving hub runs the job itself. A command ends too soon for that, so it leaves the job to a detached copy of itself. */
  async start(starter: Caller, job: NewJob, perform: Perform, input?: string): Promise<JobRow> {
    const row = await recordJob(this.hub.store, starter, job, input);
    if (this.hub.isServing) void this.run(row.id, perform);
    else spawnDetached(["__job", row.id]);
    return row;
  }

  /** Never rejects: what goes wrong becomes the job's end. */
  run(id: string, perform: Perform): Promise<void> {
    const stop = new AbortController();
    const report = (error: unknown): void => this.hub.log.error(`Job ${id}: ${messageOf(error)}`);
    this.#heartbeat ??= setInterval(() => void this.#renewLeases(), checkEveryMs);
    const done = this.#claimAndPerform(id, perform, stop.signal)
      .catch(report)
      .finally(() => {
        this.#running.delete(id);
        if (this.#running.size > 0) return;
        clearInterval(this.#heartbeat);
        this.#heartbeat = undefined;
      });
    this.#running.set(id, { stop, done });
    return done;
  }

  /** With `asked`, the audit log says who stopped it. */
  async stop(id: string, asked?: { caller: Caller; folderKey: string }): Promise<void> {
    await this.hub.store.write(asked?.caller ?? system, async ({ db, audit }) => {
      await markStopping(db, id);
      if (asked) await audit({ action: "job.stop", target: id, folderKey: asked.folderKey });
    });
    this.#running.get(id)?.stop.abort(stoppedOnRequest);
  }

  /** Waits for a job's end, wherever it runs. If `signal` aborts first, the job is stopped. */
  async ended(id: string, signal: AbortSignal): Promise<JobRow> {
    const stop = (): void => void this.stop(id).catch((error) => this.hub.log.error(messageOf(error)));
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    try {
      await this.#running.get(id)?.done;
      for (let pause = 10; ; pause = Math.min(pause * 1.5, checkEveryMs)) {
        const job = await readJob(this.hub.store, id);
        if (job.ended_at !== null) return job;
        await Bun.sleep(pause);
      }
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  /** Ends the jobs that run here now, for a process that is itself being ended. */
  interrupt(): void {
    const end: JobEnd = { state: "Faulted", info: "Its runner was stopped before it ended." };
    for (const { stop } of this.#running.values()) stop.abort(end);
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => this.interrupt(), shutdownGraceMs);
    while (this.#running.size > 0) await Promise.all(this.#running.values().map(({ done }) => done));
    clearTimeout(timer);
  }

  async #renewLeases(): Promise<void> {
    const running = new Map(this.#running);
    try {
      const goOn = await renewLeases(this.hub.store, [...running.keys()]);
      for (const [id, { stop }] of running) if (!goOn.has(id)) stop.abort(stoppedOnRequest);
    } catch (error) {
      this.hub.log.error(`Could not renew the leases of jobs: ${messageOf(error)}`);
    }
  }

  async #claimAndPerform(id: string, perform: Perform, signal: AbortSignal): Promise<void> {
    const { hub } = this;
    const job = await this.#persist(() => claimJob(hub.store, id));
    if (!job) return;
    this.#claimed.add(job);
    const end = await requireCaller(hub.store, { userId: job.started_by })
      .then((caller) => perform({ hub, caller: caller.forWork(), job, signal }))
      .catch((error): JobEnd => (signal.aborted ? signal.reason : faultOf(hub.explain(error))));
    this.#claimed.delete(job);
    await this.#persist(async () => {
      // A user's directories are removed with them, and their job may fail of that before the watcher stops it.
      // Ask the database: this replica's cache may not have heard of the deletion yet.
      const isOrphan = end.state === "Faulted" && !(await readCaller(hub.store.db, { userId: job.started_by }));
      await endJob(hub.store, id, isOrphan ? starterDeleted : end);
    });
  }

  /** Retries while the database is unreachable, for the length of a lease. */
  async #persist<Result>(write: () => Promise<Result>): Promise<Result> {
    for (const deadline = Date.now() + leaseMs; ; await Bun.sleep(checkEveryMs)) {
      try {
        return await write();
      } catch (error) {
        if (Date.now() > deadline || this.hub.store.driver.explain(error)?.code !== "network_error") throw error;
      }
    }
  }
}

/** The summary is for whoever started the job. Addresses, commands and stderr are for editors. */
function faultOf(failure: Failure): JobEnd {
  const isUpstream = failure instanceof UpstreamFailure;
  const { evidence, stderr } = isUpstream ? failure.circumstances : {};
  const detail = [evidence, stderr].filter(Boolean).join("\n") || undefined;
  const { action, instructions } = failure.details;
  const remedy = action || instructions ? { action, instructions } : undefined;
  return { state: "Faulted", info: isUpstream ? failure.summary : failure.message, detail, remedy };
}
