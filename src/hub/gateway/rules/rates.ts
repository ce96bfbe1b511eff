import { sql } from "kysely";
import { describeRate, parseRate, type Rule } from "../../../api/rule.ts";
import type { Hub, Service } from "../../hub.ts";
import type { Db } from "../../store/store.ts";
import { now } from "../../store/tables.ts";

const forgetEveryMs = 60_000;

interface Parties {
  server: { id: string };
  caller: { userId: string };
}

/** One user's calls under one limit. A period begins with the first call after the last one ended. */
interface Window {
  endsAt: number;
  calls: number;
}

/** A call that was counted, or else how long it is until one would be. */
export type Count = { undo(): unknown; waitMs?: undefined } | { waitMs: number };

/**
 * Counts calls against limits. A hub that serves alone sees every call, so it counts in memory. Replicas count in the
 * database, and so do commands that run the hub in their own process.
 */
export class Rates implements Service {
  readonly #windows = new Map<string, Window>();
  readonly #timer = setInterval(() => this.#forgetEnded(), forgetEveryMs).unref();

  constructor(private readonly hub: Hub) {}

  count(parties: Parties, rule: Rule): Count | Promise<Count> {
    if (!this.#isAlone) return countInDatabase(this.hub.store.db, parties, rule);
    const { calls: allowed, ms } = parseRate(rule.rate);
    const key = keyOf(parties, rule);
    const time = Date.now();
    const known = this.#windows.get(key);
    const window = known && known.endsAt > time ? known : { endsAt: time + ms, calls: 0 };
    if (window !== known) this.#windows.set(key, window);
    if (window.calls >= allowed) return { waitMs: window.endsAt - time };
    window.calls++;
    return { undo: () => window.calls-- };
  }

  /** How many more calls the present period allows. */
  async left(parties: Parties, rule: Rule): Promise<number> {
    const window = this.#isAlone
      ? this.#windows.get(keyOf(parties, rule))
      : await readWindow(this.hub.store.db, parties, rule);
    return parseRate(rule.rate).calls - (window && window.endsAt > Date.now() ? window.calls : 0);
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
  }

  #forgetEnded(): void {
    const time = Date.now();
    for (const [key, { endsAt }] of this.#windows) if (endsAt <= time) this.#windows.delete(key);
  }

  get #isAlone(): boolean {
    return this.hub.isServing && !this.hub.isReplica;
  }
}

/** Says why a call or a job was refused, and for how long. */
export function limitReached(userName: string, { id, rate }: Rule, waitMs: number): string {
  return `${userName} has reached the limit of ${describeRate(rate)} (rule ${id}). Try again in ${describeWait(waitMs)}.`;
}

function describeWait(ms: number): string {
  const seconds = Math.max(1, Math.ceil(ms / 1000));
  if (seconds > 120) return `${Math.ceil(seconds / 60)} minutes`;
  return seconds === 1 ? "1 second" : `${seconds} seconds`;
}

function keyOf({ server, caller }: Parties, rule: Rule): string {
  return `${server.id} ${caller.userId} ${rule.id}`;
}

function rowKeyOf({ server, caller }: Parties, rule: Rule): { server_id: string; user_id: string; rule: string } {
  return { server_id: server.id, user_id: caller.userId, rule: rule.id };
}

/** One statement both checks and counts, so two replicas cannot both take the last call. A refusal writes nothing. */
async function countInDatabase(db: Db, parties: Parties, rule: Rule): Promise<Count> {
  const { calls: allowed, ms } = parseRate(rule.rate);
  const key = rowKeyOf(parties, rule);
  const hasEnded = sql<boolean>`rate_windows.ends_at <= ${now()}`;
  const counted = await db
    .insertInto("rate_windows")
    .values({ ...key, ends_at: now(ms), calls: 1 })
    .onConflict((conflict) =>
      conflict
        .columns(["server_id", "user_id", "rule"])
        .doUpdateSet({
          ends_at: sql`case when ${hasEnded} then excluded.ends_at else rate_windows.ends_at end`,
          calls: sql`case when ${hasEnded} then 1 else rate_windows.calls + 1 end`,
        })
        .where(sql<boolean>`${hasEnded} or rate_windows.calls < ${allowed}`),
    )
    .returning("ends_at")
    .executeTakeFirst();
  if (!counted) return { waitMs: ((await readWindow(db, parties, rule))?.endsAt ?? 0) - Date.now() };
  return {
    undo: () =>
      db
        .updateTable("rate_windows")
        .set((column) => ({ calls: column("calls", "-", 1) }))
        .where((where) => where.and({ ...key, ...counted }))
        .execute(),
  };
}

async function readWindow(db: Db, parties: Parties, rule: Rule): Promise<Window | undefined> {
  const row = await db
    .selectFrom("rate_windows")
    .select(["ends_at", "calls"])
    .where((where) => where.and(rowKeyOf(parties, rule)))
    .executeTakeFirst();
  return row && { endsAt: Date.parse(row.ends_at), calls: row.calls };
}
