import type { CompiledQuery } from "kysely";
import type { CallOutcome, Verdict } from "../../api/routes/gateway.ts";
import { messageOf } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub, Service } from "../hub.ts";
import type { StoredServer } from "../registry/servers.ts";
import { batches, type Db } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
import { Metrics } from "./metrics.ts";

export const keptMs = 30 * 86_400_000;
const flushEveryMs = 500;
const pruneEveryMs = 3_600_000;
/** How many calls are buffered while the database is unreachable. */
const maxWaiting = 100_000;
const maxToolName = 256;
const batchSize = 50;
/** How many old calls a flush deletes, and up to five times that if it adds many. A backlog goes in many short steps. */
const pruneStep = 1000;

interface Party {
  caller: Caller;
  server: StoredServer;
}

/** A buffered call. It is turned into a row later, off the caller's path. */
interface Entry {
  by: Party;
  tool: string;
  endedAt: number;
  durationMs: number;
  outcome: CallOutcome;
  verdicts?: Verdict[];
}

/** Records every tool call. Rows are written in batches, so that no call waits for the disk. */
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

  add(by: Party, tool: string, durationMs: number, outcome: CallOutcome, verdicts?: Verdict[]): void {
    this.metrics.count(by.server, outcome, durationMs);
    if (verdicts) this.metrics.countVerdicts(by.server, verdicts);
    if (this.#waiting.length >= maxWaiting) return;
    this.#waiting.push({ by, tool: tool.slice(0, maxToolName), endedAt: Date.now(), durationMs, outcome, verdicts });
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

  async #write(): Promise<void> {
    if (!this.#hasWork) return;
    const entries = this.#waiting;
    this.#waiting = [];
    const prunes = Date.now() >= this.#nextPruning;
    if (prunes) this.#nextPruning = Date.now() + pruneEveryMs;
    try {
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
  const oldest = db.selectFrom("calls").select("at").where("at", "<", now(-keptMs)).orderBy("at").limit(limit);
  const { numDeletedRows } = await db.deleteFrom("calls").where("at", "in", oldest).executeTakeFirstOrThrow();
  return numDeletedRows >= limit;
}

function toRow({ by: { caller, server }, tool, endedAt, durationMs, outcome, verdicts }: Entry): Tables["calls"] {
  return {
    at: new Date(endedAt - durationMs).toISOString(),
    user_id: caller.userId,
    user_name: caller.userName,
    folder_key: server.folderKey,
    server: server.slug,
    tool: tool.toWellFormed(),
    duration_ms: Math.round(durationMs * 100) / 100,
    outcome,
    verdicts: verdicts?.length ? JSON.stringify(verdicts) : null,
  };
}
