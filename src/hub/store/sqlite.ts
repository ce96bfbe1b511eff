import { Database, type SQLQueryBindings } from "bun:sqlite";
import { closeSync, openSync, renameSync, rmSync } from "node:fs";
import { Kysely, type SqliteDatabase, SqliteDialect, sql } from "kysely";
import { Failure } from "../../diagnostics/failure.ts";
import { type Driver, deletedMeanwhile } from "./driver.ts";
import type { Tables } from "./tables.ts";

export class SqliteDriver implements Driver {
  readonly db: Kysely<Tables>;
  readonly isShared = false;
  #connection?: Database;
  /** Reads the revision while the main connection would show one that its open transaction may yet roll back. */
  #reader?: Database;
  #revision?: number;

  constructor(readonly location: string) {
    createPrivately(location);
    const database = async (): Promise<SqliteDatabase> => {
      this.#connection = await connect(location);
      return adapt(this.#connection);
    };
    this.db = new Kysely({ dialect: new SqliteDialect({ database }) });
  }

  /** Read once in each turn of the event loop: what is checked in a turn had arrived before the turn began. */
  revision(): number {
    if (this.#revision !== undefined) return this.#revision;
    const connection = this.#connection?.inTransaction === false ? this.#connection : this.#openReader();
    this.#revision = connection.query<{ revision: number }, []>("select revision from hub").get()?.revision ?? 0;
    process.nextTick(this.committed);
    return this.#revision;
  }

  readonly committed = (): void => {
    this.#revision = undefined;
  };

  #openReader(): Database {
    if (!this.#reader) {
      this.#reader = new Database(this.location, { readonly: true });
      this.#reader.run("pragma busy_timeout = 15000");
    }
    return this.#reader;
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
      await sql`vacuum into ${draft}`.execute(this.db);
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async forgetOverwritten(): Promise<void> {
    await sql`pragma wal_checkpoint(truncate)`.execute(this.db);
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
    this.#reader?.close();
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
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

async function connect(path: string): Promise<Database> {
  const database = new Database(path);
  database.run("pragma busy_timeout = 15000");
  // Entering WAL mode ignores the busy timeout, so processes that create a hub together take turns here.
  for (let attempt = 1; ; attempt++) {
    try {
      database.run("pragma journal_mode = wal");
      break;
    } catch (error) {
      if (attempt === 200 || !String((error as { code?: unknown }).code).startsWith("SQLITE_BUSY")) throw error;
      await Bun.sleep(25);
    }
  }
  database.run("pragma synchronous = full; pragma foreign_keys = on; pragma secure_delete = on");
  return database;
}

function adapt(database: Database): SqliteDatabase {
  return {
    close: () => database.close(),
    prepare(query) {
      // A deferred transaction that reads and then writes fails at once if another process wrote in between.
      const statement = database.query(query === "begin" ? "begin immediate" : query);
      // After a full disk SQLite has rolled back by itself, and a second rollback would hide the cause.
      const isMoot = query === "rollback" && !database.inTransaction;
      return {
        reader: statement.columnNames.length > 0,
        all: (values) => statement.all(...(values as SQLQueryBindings[])),
        run: (values) =>
          isMoot ? { changes: 0, lastInsertRowid: 0 } : statement.run(...(values as SQLQueryBindings[])),
        iterate: (values) => statement.iterate(...(values as SQLQueryBindings[])),
      };
    },
  };
}
