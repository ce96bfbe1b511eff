import { spawnDetached } from "../../children/spawn.ts";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { UpstreamFailure } from "../../mcp/failures.ts";
import { callerFor } from "../access/caller.ts";
import { asFailure } from "../failures.ts";
import { refreshTools } from "../gateway/refresh.ts";
import type { Hub, Service } from "../hub.ts";
import { serverById } from "../registry/servers.ts";
import {
  claimJob,
  endJob,
  type JobEnd,
  type JobRow,
  leaseMs,
  markStopping,
  readJob,
  recordJob,
  renewLease,
  stoppedOnRequest,
} from "./records.ts";
import { runProcess } from "./run-process.ts";

const checkEveryMs = 400;
const shutdownGraceMs = 30_000;

/** Starts jobs, and runs those that are this process's to run. */
export class Jobs implements Service {
  readonly #running = new Map<string, { stop: AbortController; done: Promise<void> }>();

  constructor(readonly hub: Hub) {}

  /** A serving hub runs the job itself. A command ends too soon for that, so it leaves the job to a detached copy of itself. */
  async start(job: Parameters<typeof recordJob>[1], input?: string): Promise<JobRow> {
    const row = await recordJob(this.hub, job, input);
    if (this.hub.isServing) void this.run(row.id);
    else spawnDetached(["__job", row.id]);
    return row;
  }

  /** Never rejects: what goes wrong becomes the job's end. */
  run(id: string): Promise<void> {
    const stop = new AbortController();
    const report = (error: unknown): void => this.hub.log.error(`Job ${id}: ${messageOf(error)}`);
    const heartbeat = setInterval(() => {
      renewLease(this.hub, id).then((end) => end && stop.abort(end), report);
    }, checkEveryMs);
    const done = this.#perform(id, stop.signal)
      .catch(report)
      .finally(() => {
        clearInterval(heartbeat);
        this.#running.delete(id);
      });
    this.#running.set(id, { stop, done });
    return done;
  }

  async stop(id: string): Promise<void> {
    await markStopping(this.hub, id);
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
        const job = await readJob(this.hub, id);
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

  async #perform(id: string, signal: AbortSignal): Promise<void> {
    const { hub } = this;
    const job = await this.#persist(() => claimJob(hub, id));
    if (!job) return;
    const work = async (): Promise<JobEnd> => {
      const caller = await callerFor(hub, job.started_by);
      if (job.kind === "process") return runProcess(hub, caller, job, signal);
      const server = await serverById(hub, job.target_id);
      if (!server) throw new Failure("not_found", "The server has been deleted.");
      const { tools } = await refreshTools(hub, caller, server, signal);
      return { state: "Successful", output: JSON.stringify({ toolCount: tools.length }) };
    };
    const end = await work().catch(
      (error): JobEnd => (signal.aborted ? signal.reason : faultOf(asFailure(hub, error))),
    );
    await this.#persist(() => endJob(hub, id, end));
  }

  /** Outlasts a restart of the database, for as long as the job's lease does. */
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
  return { state: "Faulted", info: isUpstream ? failure.summary : failure.message, detail };
}
