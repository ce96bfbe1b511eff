import type { JobState } from "../../api/routes/jobs.ts";
import { nextTurn } from "../../children/turns.ts";
import { Failure, type FailureDetails } from "../../diagnostics/failure.ts";
import { Shares } from "../../mcp/shares.ts";
import type { CallerId } from "../access/caller.ts";
import { settings } from "../store/settings.ts";
import { type Actor, type Db, type Store, system } from "../store/store.ts";
import { newIds, now, type Tables } from "../store/tables.ts";

export type JobRow = Tables["jobs"] & { state: JobState };

export type NewJob = Pick<JobRow, "kind" | "target_id" | "name" | "folder_key"> & {
  /** Not for a job that a tool call starts, which is in the call log. */
  isAudited?: boolean;
};

/** The encrypted part of a job. `input` and `output` are JSON text. */
export interface JobData {
  input?: string;
  output?: string;
  /** How it ended, in words that anyone who may start it can see. */
  info?: string;
  /** What only editors see, such as stderr. */
  detail?: string;
  /** What mends its failure, also only for editors. */
  remedy?: Pick<FailureDetails, "action" | "instructions">;
}

export type JobEnd = JobData & { state: "Successful" | "Faulted" | "Stopped" };

export const stoppedOnRequest: JobEnd = { state: "Stopped", info: "It was stopped." };

export const leaseMs = 10_000;
export const jobsKeptMs = 30 * 24 * 3_600_000;

export async function recordJob(
  store: Store,
  starter: Actor & CallerId,
  { isAudited, ...job }: NewJob,
  input?: string,
): Promise<JobRow> {
  const { maxChildren } = await settings(store);
  return store.write(starter, async ({ db, seal, audit }) => {
    await forgetOldJobs(db);
    const running = await db
      .selectFrom("jobs")
      .select("started_by")
      .where("ended_at", "is", null)
      .where("lease_until", ">", now())
      .execute();
    const shares = new Shares({ setting: "maxChildren", unit: "running jobs", size: () => maxChildren });
    for (const { started_by } of running) shares.add(started_by);
    if (!shares.fits(starter.userId)) throw shares.refusal(starter.userId);
    const ids = newIds();
    const times = { created_at: now(), lease_until: now(leaseMs), started_at: null, ended_at: null };
    const row: JobRow = {
      ...ids,
      ...job,
      ...times,
      started_by: starter.userId,
      state: "Pending",
      sealed: await seal("jobs", ids.id, { input } satisfies JobData),
    };
    await db.insertInto("jobs").values(row).execute();
    if (isAudited) await audit({ action: "job.start", target: row.id, folderKey: row.folder_key, detail: row.name });
    return row;
  });
}

export async function readJob(store: Store, id: string): Promise<JobRow> {
  const row = (await store.db.selectFrom("jobs").selectAll().where("id", "=", id.toLowerCase()).executeTakeFirst()) as
    | JobRow
    | undefined;
  if (!row || (row.ended_at !== null && row.ended_at < now(-jobsKeptMs)))
    throw new Failure("not_found", `There is no job ${id}.`, {
      instructions: "See 'uip or jobs list'. A job is kept for 30 days.",
    });
  if (row.ended_at !== null || row.lease_until > now()) return row;
  await tidyJobs(store);
  return readJob(store, id);
}

/** Forgets old jobs, and faults those whose lease ran out: a runner that dies cannot say so itself. */
export async function tidyJobs(store: Store): Promise<void> {
  const old = store.db.selectFrom("jobs").select("id").where("ended_at", "<", now(-jobsKeptMs)).limit(1);
  if (await old.executeTakeFirst()) await store.write(system, ({ db }) => forgetOldJobs(db));
  const abandoned = await store.db
    .selectFrom("jobs")
    .select("id")
    .where("ended_at", "is", null)
    .where("lease_until", "<=", now())
    .execute();
  for (const { id } of abandoned)
    await endJob(store, id, { state: "Faulted", info: "Its runner went away before it ended." });
}

/** A few at a time, since there may be a month of them. */
async function forgetOldJobs(db: Db): Promise<void> {
  const old = db.selectFrom("jobs").select("id").where("ended_at", "<", now(-jobsKeptMs)).limit(100);
  await db.deleteFrom("jobs").where("id", "in", old).execute();
}

/** Does nothing if the job has already ended. */
export function endJob(store: Store, id: string, { state, ...data }: JobEnd): Promise<void> {
  return store.write(system, async ({ db, seal }) => {
    const row = await db
      .selectFrom("jobs")
      .selectAll()
      .where("id", "=", id)
      .where("ended_at", "is", null)
      .executeTakeFirst();
    if (!row) return;
    const sealed = await seal("jobs", id, { ...(await store.unseal<JobData>("jobs", row)), ...data });
    await db.updateTable("jobs").set({ state, sealed, ended_at: now() }).where("id", "=", id).execute();
  });
}

/** Takes a pending job. Undefined if it was stopped first, or another runner has it. */
export async function claimJob(store: Store, id: string): Promise<JobRow | undefined> {
  // Its program starts next, and hundreds may be claimed at once.
  await nextTurn();
  const claimed = { state: "Running", started_at: now(), lease_until: now(leaseMs) };
  const row = await store.db
    .updateTable("jobs")
    .set(claimed)
    .where("id", "=", id)
    .where("state", "=", "Pending")
    .returningAll()
    .executeTakeFirst();
  return row as JobRow | undefined;
}

/** Gives the ids of those that go on: the rest have been told to stop, or have ended. One write renews them all. */
export async function renewLeases({ db }: Store, ids: string[]): Promise<Set<string>> {
  const rows = await db.selectFrom("jobs").select(["id", "state", "lease_until"]).where("id", "in", ids).execute();
  const due = now(leaseMs * 0.8);
  if (rows.some(({ lease_until }) => lease_until < due))
    await db
      .updateTable("jobs")
      .set({ lease_until: now(leaseMs) })
      .where("id", "in", ids)
      .execute();
  return new Set(rows.filter(({ state }) => state === "Running" || state === "Pending").map(({ id }) => id));
}

/** Its runner sees this when it next renews its lease. */
export async function markStopping(db: Db, id: string): Promise<void> {
  const job = db.updateTable("jobs").where("id", "=", id);
  await job.set({ state: "Stopped", ended_at: now() }).where("state", "=", "Pending").execute();
  await job.set({ state: "Stopping" }).where("state", "=", "Running").execute();
}
