import type { CallOutcome } from "../../api/routes/gateway.ts";
import { messageOf } from "../../system/failure.ts";
import type { Hub } from "../hub.ts";
import type { Caller } from "../registry/access.ts";
import type { StoredServer } from "../registry/servers.ts";
import { batches } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { Metrics } from "./metrics.ts";

export const keptMs = 30 * 86_400_000;
const pruneEveryMs = 3_600_000;
/** What may pile up while the database is away. */
const maxWaiting = 100_000;
const maxToolName = 256;

/** Records every tool call. Rows are written in batches, so that no call waits for the disk. */
export class CallLog {
  readonly metrics = new Metrics();
  #waiting: Tables["calls"][] = [];
  #writing = Promise.resolve();
  #prunedAt = 0;

  constructor(private readonly hub: Hub) {}

  add(by: { caller: Caller; server: StoredServer }, tool: string, durationMs: number, outcome: CallOutcome): void {
    const { caller, server } = by;
    this.metrics.count(server, outcome, durationMs);
    if (this.#waiting.length >= maxWaiting) return;
    this.#waiting.push({
      at: new Date(Date.now() - durationMs).toISOString(),
      user_id: caller.userId,
      user_name: caller.userName,
      folder_key: server.folderKey,
      server: server.slug,
      // The name is whatever the caller sent, and PostgreSQL would refuse the whole batch over a NUL.
      tool: tool.slice(0, maxToolName).replaceAll("\0", "").toWellFormed(),
      duration_ms: Math.round(durationMs * 100) / 100,
      outcome,
    });
  }

  /** Resolves once all calls so far are in the database, or have been put back to wait for it. */
  flush(): Promise<void> {
    if (this.#waiting.length > 0) this.#writing = this.#writing.then(() => this.#write());
    return this.#writing;
  }

  async #write(): Promise<void> {
    const rows = this.#waiting;
    if (rows.length === 0) return;
    this.#waiting = [];
    const now = Date.now();
    try {
      await this.hub.store.db.transaction().execute(async (db) => {
        for (const batch of batches(rows)) await db.insertInto("calls").values(batch).execute();
        if (now - this.#prunedAt < pruneEveryMs) return;
        await db
          .deleteFrom("calls")
          .where("at", "<", new Date(now - keptMs).toISOString())
          .execute();
        this.#prunedAt = now;
      });
    } catch (error) {
      this.#waiting = rows.concat(this.#waiting).slice(0, maxWaiting);
      this.hub.log.warn(`Could not write ${rows.length} calls to the call log yet: ${messageOf(error)}`);
    }
  }
}
