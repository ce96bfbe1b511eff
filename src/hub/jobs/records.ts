import type { JobState } from "../../api/routes/jobs.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Hub } from "../hub.ts";
import { settings } from "../store/settings.ts";
import type { Db } from "../store/store.ts";
import { newIds, now, type Tables } from "../store/tables.ts";

export type JobRow = Tables["jobs"] & { state: JobState };

/** What a job keeps sealed. The arguments are JSON text. */
export interface JobData {
  input?: string;
  output?: string;
  /** How it ended, in words that anyone who may start it can see. */
  info?: string;
  /** What only editors see, such as stderr. */
  detail?: string;
}

export type JobEnd = JobData & { state: "Successful" | "Faulted" | "Stopped" };

export const stoppedOnRequest: JobEnd = { state: "Stopped", info: "It was stopped." };

export const leaseMs = 10_000;
const keptMs = 30 * 24 * 3_600_000;

export async function recordJob(
  hub: Hub,
  job: Pick<JobRow, "kind" | "target_id" | "name" | "folder_key" | "started_by">,
  input?: string,
): Promise<JobRow> {
  const { maxChildren } = await settings(hub);
  return hub.store.write(async ({ db, seal }) => {
    await forgetOldJobs(db);
    const running = await db
      .selectFrom("jobs")
      .select("id")
      .where("ended_at", "is", null)
      .where("lease_until", ">", now())
      .execute();
    if (running.length >= maxChildren) {
      throw new Failure("rate_limited", `${running.length} jobs are running, which is the hub's limit (maxChildren).`, {
        instructions: "Try again when some have ended, or raise it with 'uip hub config set maxChildren'.",
      });
    }
    const ids = newIds();
    const times = { created_at: now(), lease_until: now(leaseMs), started_at: null, ended_at: null };
    const row: JobRow = {
      ...ids,
      ...job,
      ...times,
      state: "Pending",
      sealed: await seal(ids.id, { input } satisfies JobData),
    };
    await db.insertInto("jobs").values(row).execute();
    return row;
  });
}

export async function readJob(hub: Hub, id: string): Promise<JobRow> {
  const row = (await hub.store.db
    .selectFrom("jobs")
    .selectAll()
    .where("id", "=", id.toLowerCase())
    .executeTakeFirst()) as JobRow | undefined;
  if (!row)
    throw new Failure("not_found", `There is no job ${id}.`, {
      instructions: "See 'uip or jobs list'. A job is kept for 30 days.",
    });
  if (row.ended_at === null ? row.lease_until > now() : row.ended_at >= now(-keptMs)) return row;
  await tidyJobs(hub);
  return readJob(hub, id);
}

/** Forgets old jobs, and faults those whose lease ran out: a runner that dies cannot say so itself. */
export async function tidyJobs(hub: Hub): Promise<void> {
  const old = hub.store.db.selectFrom("jobs").select("id").where("ended_at", "<", now(-keptMs)).limit(1);
  if (await old.executeTakeFirst()) await hub.store.write(({ db }) => forgetOldJobs(db));
  const abandoned = await hub.store.db
    .selectFrom("jobs")
    .select("id")
    .where("ended_at", "is", null)
    .where("lease_until", "<=", now())
    .execute();
  for (const { id } of abandoned)
    await endJob(hub, id, { state: "Faulted", info: "Its runner went away before it ended." });
}

async function forgetOldJobs(db: Db): Promise<void> {
  await db.deleteFrom("jobs").where("ended_at", "<", now(-keptMs)).execute();
}

/** The first end that is recorded stands. */
export function endJob(hub: Hub, id: string, { state, ...data }: JobEnd): Promise<void> {
  return hub.store.write(async ({ db, seal }) => {
    const row = await db
      .selectFrom("jobs")
      .selectAll()
      .where("id", "=", id)
      .where("ended_at", "is", null)
      .executeTakeFirst();
    if (!row) return;
    const sealed = await seal(id, { ...(await hub.store.open<JobData>(row)), ...data });
    await db.updateTable("jobs").set({ state, sealed, ended_at: now() }).where("id", "=", id).execute();
  });
}

/** Takes a pending job. Undefined if it was stopped first, or another runner has it. */
export async function claimJob(hub: Hub, id: string): Promise<JobRow | undefined> {
  const claimed = { state: "Running", started_at: now(), lease_until: now(leaseMs) };
  const row = await hub.store.db
    .updateTable("jobs")
    .set(claimed)
    .where("id", "=", id)
    .where("state", "=", "Pending")
    .returningAll()
    .executeTakeFirst();
  return row as JobRow | undefined;
}

/** Gives the end that the job must now come to, if it is not to go on. */
export async function renewLease(hub: Hub, id: string): Promise<JobEnd | undefined> {
  const { db } = hub.store;
  const row = await db
    .selectFrom("jobs")
    .leftJoin("users", "users.id", "jobs.started_by")
    .select(["state", "lease_until", "users.id as user"])
    .where("jobs.id", "=", id)
    .executeTakeFirst();
  if (row && row.lease_until < now(leaseMs * 0.8))
    await db
      .updateTable("jobs")
      .set({ lease_until: now(leaseMs) })
      .where("id", "=", id)
      .execute();
  if (row?.state !== "Running" && row?.state !== "Pending") return stoppedOnRequest;
  return row.user === null ? { state: "Stopped", info: "The user who started it was deleted." } : undefined;
}

/** Its runner sees this when it next renews its lease. */
export async function markStopping(hub: Hub, id: string): Promise<void> {
  const job = hub.store.db.updateTable("jobs").where("id", "=", id);
  await job.set({ state: "Stopped", ended_at: now() }).where("state", "=", "Pending").execute();
  await job.set({ state: "Stopping" }).where("state", "=", "Running").execute();
}
