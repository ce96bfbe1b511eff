import { type Kysely, sql } from "kysely";
import { Failure } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import type { Driver } from "./driver.ts";
import { explainFault } from "./postgres-faults.ts";
import { openPool } from "./postgres-pool.ts";
import { RevisionWatch, revisionChannel } from "./postgres-revision.ts";
import { parseDatabaseUrl } from "./postgres-url.ts";
import type { Tables } from "./tables.ts";

/** Any number will do that other programs are unlikely to choose: this is "uip" in ASCII. */
const schemaLock = 0x756970;

export class PostgresDriver implements Driver {
  readonly db: Kysely<Tables>;
  readonly location: string;
  readonly isShared = true;
  readonly #watch: RevisionWatch;

  constructor(url: string, log: Log, trustMs = 30_000) {
    const { location, options } = parseDatabaseUrl(url);
    this.location = location;
    this.db = openPool(options, { connections: 8, deadlineMs: 25_000 }).db;
    this.#watch = new RevisionWatch(options, log, trustMs);
  }

  revision(): number {
    return this.#watch.current;
  }

  catchUp(): Promise<void> {
    return this.#watch.poll();
  }

  async announce(transaction: Kysely<Tables>, revision: number): Promise<void> {
    await sql`select pg_notify(${revisionChannel}, ${String(revision)})`.execute(transaction);
  }

  committed(revision: number): void {
    this.#watch.saw(revision);
  }

  async hasTable(db: Kysely<Tables>, name: string): Promise<boolean> {
    const { rows } =
      await sql`select 1 from pg_tables where schemaname = current_schema() and tablename = ${name}`.execute(db);
    return rows.length > 0;
  }

  async lockSchema(transaction: Kysely<Tables>): Promise<void> {
    await sql`select pg_advisory_xact_lock(${sql.lit(schemaLock)})`.execute(transaction);
    const { rows } = await sql`select 1 where current_setting('server_encoding') = 'UTF8'`.execute(transaction);
    if (rows.length > 0) return;
    throw new Failure("configuration_error", `The database at ${this.location} cannot hold all of Unicode.`, {
      instructions: "Create one with 'createdb --encoding UTF8 --template template0'.",
    });
  }

  /** Text then sorts and compares as in SQLite, whatever the database's language. */
  inDialect(statement: string): string {
    return statement.replace(/\btext\b/g, 'text collate "C"');
  }

  explain(error: unknown): Failure | undefined {
    // Once the hub is up, this reaches callers who have shown no token.
    return explainFault(error, this.#watch.hasAnswered ? undefined : this.location);
  }

  async close(): Promise<void> {
    await Promise.all([this.#watch.close(), this.db.destroy()]);
  }
}
