import { type SelectQueryBuilder, sql } from "kysely";
import type { CallBucket, CallOutcome, LoggedCall } from "../../api/routes/gateway.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { keptMs } from "./call-log.ts";

interface CallFilter {
  folderKey?: string;
  server?: string;
  tool?: string;
  user?: string;
  outcome?: CallOutcome;
  since?: string;
  until?: string;
}

type Bucket = keyof typeof bucketLengths;
type CallQuery = SelectQueryBuilder<Tables, "calls", object>;

/** In milliseconds since 1970. `to` is not part of it. */
interface Period {
  from: number;
  to: number;
}

const maxRows = 10_000;

/** How much of an ISO time names each bucket. */
const bucketLengths = { minute: 16, hour: 13, day: 10 };
const epoch = new Date(0).toISOString();
const dayMs = 86_400_000;

export async function listCalls(
  store: Store,
  caller: Caller,
  { limit = 50, offset = 0, ...filter }: CallFilter & { limit?: number; offset?: number },
): Promise<{ items: LoggedCall[]; hasMore: boolean }> {
  const count = Math.min(limit, maxRows);
  const rows = await visibleCalls(store, caller, filter, periodOf(filter))
    .selectAll()
    .orderBy("at", "desc")
    .limit(count + 1)
    .offset(offset)
    .execute();
  const items = rows.slice(0, count).map((row) => ({
    at: row.at,
    user: row.user_name,
    folderKey: row.folder_key,
    server: row.server,
    tool: row.tool,
    durationMs: row.duration_ms,
    outcome: row.outcome as CallOutcome,
  }));
  return { items, hasMore: rows.length > count };
}

/** Reads a day at a time and lets other requests in between, since SQLite runs on the thread that serves them. */
export async function summarizeCalls(
  store: Store,
  caller: Caller,
  { bucket = "hour", ...filter }: CallFilter & { bucket?: Bucket },
): Promise<CallBucket[]> {
  const { from, to } = periodOf(filter);
  const buckets: CallBucket[] = [];
  for (let day = from - (from % dayMs); day <= Math.min(to, Date.now()); day += dayMs) {
    const period = { from: Math.max(from, day), to: Math.min(to, day + dayMs) };
    buckets.push(...(await bucketsOf(visibleCalls(store, caller, filter, period), bucket)));
    await new Promise(setImmediate);
  }
  return buckets;
}

async function bucketsOf(query: CallQuery, bucket: Bucket): Promise<CallBucket[]> {
  const rows = await query
    .select([
      sql<string>`substr(at, 1, ${sql.lit(bucketLengths[bucket])})`.as("start"),
      sql`count(*)`.as("calls"),
      sql`sum(case when outcome in ('tool_error', 'failed') then 1 else 0 end)`.as("errors"),
      sql`avg(duration_ms)`.as("mean"),
      sql`max(duration_ms)`.as("max"),
    ])
    .groupBy("start")
    .orderBy("start")
    .execute();
  return rows.map(({ start, calls, errors, mean, max }) => ({
    start: start + epoch.slice(start.length),
    calls: Number(calls),
    errors: Number(errors),
    meanMs: Math.round(Number(mean) * 100) / 100,
    maxMs: Number(max),
  }));
}

/** A user's own calls in their folders, and everyone's in those that they edit. */
function visibleCalls(store: Store, caller: Caller, filter: CallFilter, { from, to }: Period): CallQuery {
  const { folderKey, server, tool, user, outcome } = filter;
  let query = store.db.selectFrom("calls").where("at", ">=", new Date(from).toISOString());
  if (Number.isFinite(to)) query = query.where("at", "<", new Date(to).toISOString());
  const [usable, supervised] = [caller.foldersWith("use"), caller.foldersWith("supervise")];
  if (usable && supervised) {
    query = query
      .where("folder_key", "in", usable)
      .where((row) => row.or([row("user_id", "=", caller.userId), row("folder_key", "in", supervised)]));
  }
  if (folderKey) query = query.where("folder_key", "=", folderKey);
  if (server) query = query.where(sql`lower(server)`, "=", server.toLowerCase());
  if (tool) query = query.where("tool", "=", tool);
  if (user)
    query = query.where(
      sql`lower(user_name)`,
      "=",
      user.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
    );
  if (outcome) query = query.where("outcome", "=", outcome);
  return query;
}

/**
 * Merges `since` with the retention limit: given two lower bounds, SQLite would search its index by the first alone.
 */
function periodOf({ since, until }: CallFilter): Period {
  return {
    from: Math.max(Date.now() - keptMs, since ? timeOf("since", since) : 0),
    to: until ? timeOf("until", until) : Number.POSITIVE_INFINITY,
  };
}

function timeOf(field: string, given: string): number {
  const time = Date.parse(given);
  if (/^\d{4}-\d\d-\d\d/.test(given) && !Number.isNaN(time)) return time;
  throw invalidField(field, "is not an ISO time.", "Write it as 2026-05-01 or 2026-05-01T14:30:00Z.");
}
