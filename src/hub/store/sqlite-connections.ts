import { Database, type SQLQueryBindings } from "bun:sqlite";
import { realpathSync } from "node:fs";
import type { CompiledQuery, DatabaseConnection, Driver as KyselyDriver, QueryResult } from "kysely";
import { Lanes } from "../../children/lanes.ts";

const lockWaitMs = 15_000;
/** How long a transaction's statements may run before other work gets a turn. */
const sliceMs = 10;
/** A write-ahead log that is longer than this is moved into the database. */
const maxLogBytes = 4 * 2 ** 20;

/** SQLite would wait for the disk on the event loop, so commits are synced and checkpointed by `#bringToDisk`. */
const pragmas = `pragma synchronous = normal; pragma wal_autocheckpoint = 0; pragma journal_size_limit = ${maxLogBytes};
  pragma foreign_keys = on; pragma secure_delete = on`;

interface Transaction {
  turn: Disposable;
  pausedAt: number;
}

/**
 * Kysely's driver for SQLite, which runs on the event loop. Writes take turns, and wait for another process's lock with
 * a timer. Reads never wait for them: as on PostgreSQL, they see what was last committed.
 */
export class SqliteConnections implements KyselyDriver {
  readonly #writers = new Lanes();
  readonly #transactions = new Map<DatabaseConnection, Transaction>();
  #main!: Database;
  #reader?: Database;
  #logPath!: string;
  #writersPausedAt = 0;

  constructor(
    private readonly path: string,
    /** Moves the write-ahead log into the database, on another thread. */
    private readonly checkpoint: () => Promise<unknown>,
  ) {}

  async init(): Promise<void> {
    this.#main = new Database(this.path);
    // If the database is a link, SQLite keeps the log beside its target.
    this.#logPath = `${realpathSync(this.path)}-wal`;
    await whenUnlocked(() => this.#main.run("pragma journal_mode = wal"));
    await whenUnlocked(() => this.#main.run(pragmas));
  }

  /** Reads what is committed, at once. */
  read<Row>(sql: string, parameters: readonly unknown[] = []): QueryResult<Row> {
    try {
      if (this.#main?.inTransaction === false) return execute(this.#main, sql, parameters);
    } catch (error) {
      // Only while another process recovers the log after a crash, which the reader waits for.
      if (!isBusy(error)) throw error;
    }
    if (!this.#reader) {
      this.#reader = new Database(this.path, { readonly: true });
      this.#reader.run(`pragma busy_timeout = ${lockWaitMs}`);
    }
    return execute(this.#reader, sql, parameters);
  }

  async acquireConnection(): Promise<DatabaseConnection> {
    const connection: DatabaseConnection = {
      executeQuery: (query) => this.#execute(query, this.#transactions.get(connection)),
      streamQuery() {
        throw new Error("Queries are not streamed.");
      },
    };
    return connection;
  }

  async beginTransaction(connection: DatabaseConnection): Promise<void> {
    const askedAt = Date.now();
    const turn = await this.#turnToWrite();
    this.#transactions.set(connection, { turn, pausedAt: performance.now() });
    // A deferred transaction that reads and then writes fails at once if another process wrote in between.
    await whenUnlocked(() => execute(this.#main, "begin immediate"), askedAt);
  }

  async commitTransaction(): Promise<void> {
    execute(this.#main, "commit");
    await this.#bringToDisk();
  }

  async rollbackTransaction(): Promise<void> {
    // After a full disk SQLite has rolled back by itself, and a second rollback would hide the cause.
    if (this.#main.inTransaction) execute(this.#main, "rollback");
  }

  async releaseConnection(connection: DatabaseConnection): Promise<void> {
    this.#transactions.get(connection)?.turn[Symbol.dispose]();
    this.#transactions.delete(connection);
  }

  async destroy(): Promise<void> {
    this.#reader?.close();
    this.#main.close();
  }

  /** No write is acknowledged before this has returned. */
  async #bringToDisk(): Promise<void> {
    // SQLite keeps no lock on this file, so closing it here drops none.
    await using log = await process.getBuiltinModule("node:fs/promises").open(this.#logPath, "r+");
    await log.sync();
    // The change is safe in the log, and a later commit tries again.
    if ((await log.stat()).size > maxLogBytes) await this.checkpoint().catch(() => undefined);
  }

  /** Writes that are queued would otherwise follow each other with no pause, however many they are. */
  async #turnToWrite(): Promise<Disposable> {
    const turn = await this.#writers.enter();
    if (performance.now() - this.#writersPausedAt > sliceMs) {
      await new Promise(setImmediate);
      this.#writersPausedAt = performance.now();
    }
    return turn;
  }

  async #execute<Row>({ sql, parameters }: CompiledQuery, transaction?: Transaction): Promise<QueryResult<Row>> {
    if (transaction) {
      if (performance.now() - transaction.pausedAt > sliceMs) {
        await new Promise(setImmediate);
        transaction.pausedAt = performance.now();
      }
      // Otherwise the rest of a transaction that SQLite has rolled back would be committed statement by statement.
      if (!this.#main.inTransaction) throw new Error("The transaction has been rolled back.");
      return execute(this.#main, sql, parameters);
    }
    if (sql.startsWith("select")) return this.read(sql, parameters);
    const askedAt = Date.now();
    using _turn = await this.#turnToWrite();
    const result = await whenUnlocked(() => execute<Row>(this.#main, sql, parameters), askedAt);
    await this.#bringToDisk();
    return result;
  }
}

function execute<Row>(database: Database, sql: string, parameters: readonly unknown[] = []): QueryResult<Row> {
  const statement = database.query<Row, SQLQueryBindings[]>(sql);
  const values = parameters as SQLQueryBindings[];
  if (statement.columnNames.length > 0) return { rows: statement.all(...values) };
  return { rows: [], numAffectedRows: BigInt(statement.run(...values).changes) };
}

/** In place of `busy_timeout`, which would sleep on the event loop. */
async function whenUnlocked<Result>(attempt: () => Result, askedAt = Date.now()): Promise<Result> {
  for (let pauseMs = 1; ; pauseMs = Math.min(2 * pauseMs, 25)) {
    try {
      return attempt();
    } catch (error) {
      if (!isBusy(error) || Date.now() - askedAt > lockWaitMs) throw error;
    }
    await Bun.sleep(pauseMs);
  }
}

function isBusy(error: unknown): boolean {
  return String((error as { code?: unknown }).code).startsWith("SQLITE_BUSY");
}
