import { closeSync, existsSync, openSync, renameSync, rmSync } from "node:fs";
import {
  type CompiledQuery,
  type Dialect,
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
} from "kysely";
import { Threads } from "../../children/threads.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { type Driver, deletedMeanwhile } from "./driver.ts";
import { SqliteConnections } from "./sqlite-connections.ts";
import type { SlowStatement } from "./sqlite-thread.ts";
import type { Tables } from "./tables.ts";

const threads = new Threads<SlowStatement, unknown[]>(new URL("./sqlite-thread.ts", import.meta.url));

/** Kysely would otherwise queue every read behind a write that waits. */
class ConcurrentAdapter extends SqliteAdapter {
  override get supportsMultipleConnections(): boolean {
    return true;
  }
}

export class SqliteDriver implements Driver {
  readonly db: Kysely<Tables>;
  readonly isShared = false;
  readonly #connections: SqliteConnections;
  #revision?: number;

  constructor(readonly location: string) {
    createPrivately(location);
    this.#connections = new SqliteConnections(location, () => this.#onThread("log", "pragma wal_checkpoint"));
    const dialect: Dialect = {
      createDriver: () => this.#connections,
      createAdapter: () => new ConcurrentAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (db) => new SqliteIntrospector(db),
    };
    this.db = new Kysely({ dialect });
  }

  /** Read once in each turn of the event loop: what is checked in a turn had arrived before the turn began. */
  revision(): number {
    if (this.#revision !== undefined) return this.#revision;
    this.#revision = this.#connections.read<{ revision: number }>("select revision from hub").rows[0]?.revision ?? 0;
    process.nextTick(this.committed);
    return this.#revision;
  }

  readonly committed = (): void => {
    this.#revision = undefined;
  };

  scan<Row>(userId: string, { sql, parameters }: CompiledQuery<Row>): Promise<Row[]> {
    return this.#onThread(userId, sql, parameters) as Promise<Row[]>;
  }

  #onThread(lane: string, sql: string, parameters: readonly unknown[] = []): Promise<unknown[]> {
    return threads.run(lane, { path: this.location, sql, parameters });
  }

  async hasTable(db: Kysely<Tables>, name: string): Promise<boolean> {
    const { rows } = await sql`select 1 from sqlite_schema where name = ${name}`.execute(db);
    return rows.length > 0;
  }

  /** Every transaction already begins with the write lock. */
  async lockSchema(): Promise<void> {}

  async keepCopy(label: string): Promise<void> {
    await this.copyTo(`${this.location}.${label}`);
  }

  /** A consistent copy, made while others go on writing. It appears whole or not at all. */
  async copyTo(path: string): Promise<void> {
    const draft = `${path}.${crypto.randomUUID()}.tmp`;
    try {
      createPrivately(draft);
      await this.#onThread("copies", "vacuum into ?", [draft]);
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async forgetOverwritten(): Promise<void> {
    await this.#onThread("log", "pragma wal_checkpoint(truncate)");
  }

  explain(error: unknown): Failure | undefined {
    const code = String((error as { code?: unknown } | undefined)?.code);
    if (code === "SQLITE_CONSTRAINT_FOREIGNKEY") return deletedMeanwhile();
    const [, problem, instructions] = faults.find(([pattern]) => pattern.test(code)) ?? [];
    if (!problem) return undefined;
    return new Failure("configuration_error", `The hub's database at ${this.location} ${problem}.`, {
      instructions,
      cause: error,
    });
  }

  async close(): Promise<void> {
    await this.db.destroy();
  }
}

const faults: [RegExp, string, string][] = [
  [
    /^SQLITE_(FULL|IOERR)/,
    "cannot be written: the disk is full or failing",
    "Free some space and try again. Nothing was changed.",
  ],
  [/^SQLITE_(CORRUPT|NOTADB)/, "is damaged, or is not a database", "Restore it from a backup."],
  [/^SQLITE_(READONLY|CANTOPEN)/, "cannot be opened for writing", "Check its owner, its mode and the free space."],
  [/^SQLITE_BUSY/, "stayed locked by another process", "Try again. Nothing was changed."],
];

/** SQLite gives its journal files the database's own mode. */
function createPrivately(path: string): void {
  // Closing any descriptor of a file drops this process's locks on it, so an existing one is never opened.
  if (existsSync(path)) return;
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}
