import type { CompiledQuery } from "kysely";
import type { CallOutcome, Verdict } from "../../api/routes/gateway.ts";
import { messageOf } from "../../diagnostics/failure.ts";
import type { Json } from "../../mcp/json.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub, Service } from "../hub.ts";
import { batches, type Db } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
import { type Reason, storeReasons } from "./call-reasons.ts";
import { type CallTarget, Metrics } from "./metrics.ts";

export const callsKeptMs = 30 * 86_400_000;
const flushEveryMs = 500;
const pruneEveryMs = 3_600_000;
/** How many calls are buffered while the database is unreachable. */
const maxWaiting = 100_000;
const maxToolName = 256;
const maxClientName = 100;
const batchSize = 50;
/** A flush deletes this many old calls more than it adds, and at most five times this many, so that each is short. */
const pruneStep = 1000;

/** A call that has ended. It is turned into a row later, off the caller's path. */
export interface EndedCall {
  use: { caller: Caller; target: CallTarget };
  tool: string;
  /** An MCP client's `clientInfo`, or an A2A client's `User-Agent`. */
  client?: Json | string;
  durationMs: number;
  outcome: CallOutcome;
  verdicts?: Verdict[];
  reason?: Reason;
}

type Entry = EndedCall & { endedAt: number; reasonId?: string };

/** Records every call to a tool or an agent. Rows are written in batches, so that no call waits for the disk. */
export class CallLog implements Service {
  /** Calls that finish while the hub stops are logged too. */
  readonly closesLast = true;
  readonly metrics = new Metrics();
  readonly #timer = setInterval(() => void this.flush(), flushEveryMs).unref();
  #waiting: Entry[] = [];
  #writing = Promise.resolve();
  #nextPruning = 0;
  /** The query that inserts a whole batch. Building it anew would take longer than running it. */
  #insertBatch?: CompiledQuery;

  constructor(private readonly hub: Hub) {}

  add({ use, tool, client, durationMs, outcome, reason, verdicts }: EndedCall): void {
    this.metrics.count(use.target, tool, outcome, durationMs);
    if (verdicts) this.metrics.countVerdicts(use.target, verdicts);
    const entry = {
      use,
      tool: tool.slice(0, maxToolName),
      client,
      durationMs,
      outcome,
      reason,
      verdicts,
      endedAt: Date.now(),
    };
    if (outcome === "failed" || outcome === "refused") {
      // A server's own error may quote a user's data, which is for the encrypted log alone.
      const cause = reason?.isQuoted ? "the call log has the reason." : (reason?.detail ?? reason?.text);
      this.hub.events.warn(`${use.target.slug}: ${entry.tool} ${outcome} for ${use.caller.userName}: ${cause}`);
    }
    if (this.#waiting.length < maxWaiting) this.#waiting.push(entry);
  }

  /** Resolves once all calls so far are in the database, or have been put back to wait for it. */
  flush(): Promise<void> {
    if (this.#hasWork) this.#writing = this.#writing.then(() => this.#write());
    return this.#writing;
  }

  close(): Promise<void> {
    clearInterval(this.#timer);
    return this.flush();
  }

  get #hasWork(): boolean {
    return this.#waiting.length > 0 || (this.hub.isServing && Date.now() >= this.#nextPruning);
  }

  #insert(db: Db, rows: Tables["calls"][]): Promise<unknown> {
    if (rows.length < batchSize) return db.insertInto("calls").values(rows).execute();
    this.#insertBatch ??= db.insertInto("calls").values(rows).compile();
    return db.executeQuery({ ...this.#insertBatch, parameters: rows.flatMap(Object.values) });
  }

  async #storeReasons(entries: Entry[]): Promise<void> {
    const unstored = entries.filter((entry): entry is Entry & { reason: Reason } => !!entry.reason && !entry.reasonId);
    // In steps, since this takes the writers' lock.
    for (const batch of batches(unstored, 2000)) {
      const ids = await storeReasons(
        this.hub.store,
        batch.map(({ reason }) => reason),
      );
      for (const [index, entry] of batch.entries()) entry.reasonId = ids[index];
    }
  }

  async #write(): Promise<void> {
    if (!this.#hasWork) return;
    const entries = this.#waiting;
    this.#waiting = [];
    const prunes = Date.now() >= this.#nextPruning;
    if (prunes) this.#nextPruning = Date.now() + pruneEveryMs;
    try {
      await this.#storeReasons(entries);
      await this.hub.store.db.transaction().execute(async (db) => {
        for (const batch of batches(entries, batchSize)) await this.#insert(db, batch.map(toRow));
        if (prunes && (await prune(db, pruneStep + entries.length))) this.#nextPruning = 0;
      });
    } catch (error) {
      this.#waiting = entries.concat(this.#waiting).slice(0, maxWaiting);
      this.hub.log.warn(`Could not write ${entries.length} calls to the call log yet: ${messageOf(error)}`);
    }
  }
}

/** Deletes the oldest of the calls that are past keeping. True if there may be more. */
async function prune(db: Db, count: number): Promise<boolean> {
  const limit = Math.min(count, 5 * pruneStep);
  let mayBeMore = false;
  for (const table of ["calls", "reasons"] as const) {
    const oldest = db.selectFrom(table).select("at").where("at", "<", now(-callsKeptMs)).orderBy("at").limit(limit);
    const { numDeletedRows } = await db.deleteFrom(table).where("at", "in", oldest).executeTakeFirstOrThrow();
    mayBeMore ||= numDeletedRows >= limit;
  }
  return mayBeMore;
}

function toRow({ use, tool, client, endedAt, durationMs, outcome, reasonId, verdicts }: Entry): Tables["calls"] {
  const { caller, target } = use;
  return {
    at: new Date(endedAt - durationMs).toISOString(),
    user_id: caller.userId,
    user_name: caller.userName,
    folder_key: target.folderKey,
    server: target.slug,
    tool: storable(tool),
    duration_ms: Math.round(durationMs * 100) / 100,
    outcome,
    verdicts: verdicts?.length ? JSON.stringify(verdicts) : null,
    protocol: target.type ? "mcp" : "a2a",
    reason_id: reasonId ?? null,
    token: caller.tokenName ?? null,
    client: storable(nameOf(client).slice(0, maxClientName)) || null,
  };
}

function nameOf(client: Json | string = ""): string {
  if (typeof client === "string") return client;
  return `${client.get("name")?.string ?? ""} ${client.get("version")?.string ?? ""}`.trim();
}

/** PostgreSQL stores neither a NUL nor half a character. */
function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\uFFFD");
}
