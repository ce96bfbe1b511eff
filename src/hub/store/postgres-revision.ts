import type { Kysely } from "kysely";
import { Failure } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import { openPool } from "./postgres-pool.ts";
import type { Tables } from "./tables.ts";

export const revisionChannel = "uip_revision";

/** Notifications are immediate, but are lost with their connection, and some poolers drop them. So poll as well. */
const pollEveryMs = 250;

/** Follows the database's revision. It has its own connections, so blocked writers cannot starve it. */
export class RevisionWatch {
  readonly #db: Kysely<Tables>;
  #seen?: number;
  #changes = 0;
  #confirmedAt = Date.now();
  #isLost = false;
  #isClosed = false;

  /** `trustMs` is how long what was last read may be acted on while the database is away. */
  constructor(
    options: Bun.SQL.PostgresOrMySQLOptions,
    private readonly log: Log,
    private readonly trustMs: number,
  ) {
    const { db, client } = openPool(options, { connections: 2, deadlineMs: 3000 });
    this.#db = db;
    void this.#follow(client);
  }

  /** Counts the changes seen. The database's own number goes back when it is restored, or a standby takes over. */
  get current(): number {
    if (Date.now() - this.#confirmedAt < this.trustMs) return this.#changes;
    throw new Failure("network_error", "This replica has lost the hub's database, so it cannot tell who has access.", {
      instructions: "Try again. It resumes as soon as PostgreSQL answers.",
    });
  }

  get seen(): number {
    return this.#seen ?? 0;
  }

  get hasAnswered(): boolean {
    return this.#seen !== undefined;
  }

  /** News of a commit may come after that of a later one. Only a poll can tell that the number has really gone back. */
  heard(revision: number): void {
    if (revision !== this.#seen) this.#changes++;
    this.#seen = Math.max(this.seen, revision);
  }

  async poll(): Promise<void> {
    const [askedAt, seenBefore] = [Date.now(), this.#seen];
    const row = await this.#db
      .selectFrom("hub")
      .select("revision")
      .executeTakeFirst()
      .catch(() => undefined);
    if (this.#isClosed) return;
    if (!row) {
      if (this.hasAnswered && !this.#isLost) this.#lose();
      return;
    }
    if (this.#isLost) {
      this.log.warn("The database answers again.");
      this.#changes++;
      this.#isLost = false;
    }
    this.#confirmedAt = Math.max(this.#confirmedAt, askedAt);
    // A slow answer must not take back a revision that was seen while it was on its way.
    if (this.#seen !== seenBefore && row.revision <= this.seen) return;
    this.heard(row.revision);
    this.#seen = row.revision;
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#db.destroy();
  }

  #lose(): void {
    this.#isLost = true;
    this.log.warn(`The database does not answer. Known callers are served for ${this.trustMs / 1000} seconds more.`);
  }

  async #follow(client: Bun.SQL): Promise<void> {
    let subscription: unknown;
    while (!this.#isClosed) {
      await this.poll();
      // Once subscribed, Bun subscribes again by itself after a lost connection.
      if (!subscription && this.hasAnswered && !this.#isLost) {
        subscription = await client.listen(revisionChannel, (text) => this.heard(Number(text))).catch(() => undefined);
      }
      await new Promise((resolve) => setTimeout(resolve, pollEveryMs).unref());
    }
  }
}
