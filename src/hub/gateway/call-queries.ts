import { type CompiledQuery, type SelectQueryBuilder, sql } from "kysely";
import type { CallBucket, CallOutcome, LoggedCall } from "../../api/routes/gateway.ts";
import { timeOf } from "../../api/schema.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { callsKeptMs } from "./call-log.ts";
import { readReasons, reasonFor } from "./call-reasons.ts";

interface CallFilter {
  folderKey?: string;
  server?: string;
  tool?: string;
  user?: string;
  match?: "whole" | "part";
  outcome?: CallOutcome;
  since?: string;
  until?: string;
}

type Bucket = keyof typeof bucketLengths;
type Totals = { start: string } & Record<"calls" | "errors" | "mean" | "max", unknown>;
type CallQuery = SelectQueryBuilder<Tables, "calls", object>;

/** In milliseconds since 1970. `to` is not part of it. */
interface Period {
  from: number;
  to: number;
}

const maxRows = 10_000;

/** How much of an ISO time names each bucket. Calls are read a day at a time, so a day needs none of it. */
const bucketLengths = { minute: 16, hour: 13, day: 0 };
const epoch = new Date(0).toISOString();
/** Midnight falls on a quarter of an hour in every time zone. */
const quarterMs = 15 * 60_000;

export async function listCalls(
  store: Store,
  caller: Caller,
  { limit = 50, offset = 0, ...filter }: CallFilter & { limit?: number; offset?: number },
): Promise<{ items: LoggedCall[]; hasMore: boolean }> {
  const count = Math.min(limit, maxRows);
  const query = visibleCalls(store, caller, filter, periodOf(filter))
    .selectAll()
    .orderBy("at", "desc")
    .limit(count + 1)
    .offset(offset);
  const rows = await store.driver.scan(caller.userId, query.compile());
  const reasons = await readReasons(store, rows);
  const items = rows.slice(0, count).map((row) => ({
    at: row.at,
    user: row.user_name,
    folderKey: row.folder_key,
    server: row.server,
    protocol: row.protocol,
    tool: row.tool,
    durationMs: row.duration_ms,
    outcome: row.outcome as CallOutcome,
    verdicts: row.verdicts ? JSON.parse(row.verdicts) : undefined,
    reason: reasonFor(caller, row, reasons.get(row.reason_id ?? "")),
    token: row.token ?? undefined,
    client: row.client ?? undefined,
  }));
  return { items, hasMore: rows.length > count };
}

/** Reads a day at a time, so that other scans get their turns, and no sort holds a month of calls. */
export async function summarizeCalls(
  store: Store,
  caller: Caller,
  { bucket = "hour", timeZone = "UTC", ...filter }: CallFilter & { bucket?: Bucket; timeZone?: string },
): Promise<CallBucket[]> {
  const { from, to } = periodOf(filter);
  const buckets: CallBucket[] = [];
  for (const day of daysOf(from, Math.min(to, Date.now()), bucket === "day" ? timeZone : "UTC")) {
    const period = { from: Math.max(from, day.from), to: Math.min(to, day.to) };
    const query = totalsOf(visibleCalls(store, caller, filter, period), bucket);
    const found = (await store.driver.scan(caller.userId, query)).map(toBucket);
    buckets.push(...found.map((one) => (bucket === "day" ? { ...one, start: new Date(day.from).toISOString() } : one)));
  }
  return buckets;
}

/** The calendar days that hold these times. Daylight saving makes some shorter or longer. */
function* daysOf(first: number, last: number, timeZone: string): Generator<Period> {
  const calendar = calendarIn(timeZone);
  const isMidnight = (time: number): boolean => calendar.format(time) !== calendar.format(time - quarterMs);
  let from = first - (first % quarterMs);
  while (!isMidnight(from)) from -= quarterMs;
  while (from <= last) {
    let to = from + 22 * 4 * quarterMs;
    while (!isMidnight(to)) to += quarterMs;
    yield { from, to };
    from = to;
  }
}

function calendarIn(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    throw invalidField("timeZone", "is not a time zone.", "Write it as Europe/Paris.");
  }
}

function totalsOf(query: CallQuery, bucket: Bucket): CompiledQuery<Totals> {
  return query
    .select([
      sql<string>`substr(at, 1, ${sql.lit(bucketLengths[bucket])})`.as("start"),
      sql`count(*)`.as("calls"),
      sql`sum(case when outcome in ('tool_error', 'failed') then 1 else 0 end)`.as("errors"),
      sql`avg(duration_ms)`.as("mean"),
      sql`max(duration_ms)`.as("max"),
    ])
    .groupBy("start")
    .orderBy("start")
    .compile();
}

function toBucket({ start, calls, errors, mean, max }: Totals): CallBucket {
  return {
    start: start + epoch.slice(start.length),
    calls: Number(calls),
    errors: Number(errors),
    meanMs: Math.round(Number(mean) * 100) / 100,
    maxMs: Number(max),
  };
}

/** A user's own calls in their folders, and everyone's in those that they edit. */
function visibleCalls(store: Store, caller: Caller, filter: CallFilter, { from, to }: Period): CallQuery {
  const { folderKey, server, tool, user, outcome } = filter;
  let query = store.db.selectFrom("calls").where("at", ">=", new Date(from).toISOString());
  if (Number.isFinite(to)) query = query.where("at", "<", new Date(to).toISOString());
  const [usable, supervised] = [caller.foldersWith("use"), caller.foldersWith("supervise")];
  if (usable && supervised?.length === 0) {
    // `|| ''` stops SQLite from choosing the folder's index, which would scan everyone else's calls too.
    query = query.where("user_id", "=", caller.userId).where(sql`folder_key || ''`, "in", usable);
  } else if (usable && supervised) {
    query = query
      .where("folder_key", "in", usable)
      .where((row) => row.or([row("user_id", "=", caller.userId), row("folder_key", "in", supervised)]));
  }
  if (folderKey) query = query.where("folder_key", "=", folderKey);
  if (outcome) query = query.where("outcome", "=", outcome);
  if (filter.match === "part") {
    for (const [column, part] of Object.entries({ server, tool, user_name: user })) {
      // Not LIKE, to which the underscore in a tool's name is a wildcard.
      const name = sql`lower(${sql.ref(column)})`;
      if (part) query = query.where(sql`replace(${name}, lower(${part}), '')`, "<>", name);
    }
    return query;
  }
  if (server) query = query.where(sql`lower(server)`, "=", server.toLowerCase());
  if (tool) query = query.where("tool", "=", tool);
  if (user)
    query = query.where(
      sql`lower(user_name)`,
      "=",
      user.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
    );
  return query;
}

/**
 * Merges `since` with the retention limit: given two lower bounds, SQLite would search its index by the first alone.
 */
function periodOf({ since, until }: CallFilter): Period {
  return {
    from: Math.max(Date.now() - callsKeptMs, since ? timeOf("since", since) : 0),
    to: until ? timeOf("until", until) : Number.POSITIVE_INFINITY,
  };
}
