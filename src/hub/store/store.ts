import type { Kysely } from "kysely";
import type { Driver } from "./driver.ts";
import type { Keyring } from "./keyring.ts";
import type { Tables } from "./tables.ts";

export type Db = Kysely<Tables>;

/** Inside one, use only its own `db`: on SQLite the store's would wait for it for ever. */
export interface Transaction {
  db: Db;
  seal(rowId: string, value: unknown): Promise<string>;
}

export class Store {
  readonly db: Db;
  #cache = new Map<string, Promise<unknown>>();
  #cachedRevision = -1;

  constructor(
    readonly driver: Driver,
    readonly keyring: Keyring,
  ) {
    this.db = driver.db;
  }

  /** Rises with every change of configuration, whichever process made it. */
  revision(): number {
    return this.driver.revision();
  }

  /** Remembers a value until the configuration next changes. A failure or an undefined is not remembered. */
  cached<Value>(key: string, load: () => Promise<Value>): Promise<Value> {
    const revision = this.revision();
    if (revision !== this.#cachedRevision) {
      this.#cache = new Map();
      this.#cachedRevision = revision;
    }
    const cache = this.#cache;
    const known = cache.get(key);
    if (known) return known as Promise<Value>;
    const loading = load();
    cache.set(key, loading);
    loading.then(
      (value) => value === undefined && cache.delete(key),
      () => cache.delete(key),
    );
    return loading;
  }

  /** A transaction that changes the configuration. */
  change<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    return this.#transact(1, work);
  }

  /** A transaction on what is never cached, such as jobs. */
  write<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    return this.#transact(0, work);
  }

  open<Value>(row: { id: string; sealed: string }): Promise<Value> {
    return this.keyring.open(row.id, row.sealed);
  }

  async #transact<Result>(step: number, work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const { result, revision } = await this.db.transaction().execute(async (db) => {
      // This row's lock puts all writers in a line, so what one checks still holds when it writes, the key included.
      const { revision, key_id } = await db
        .updateTable("hub")
        .set((column) => ({ revision: column("revision", "+", step) }))
        .returning(["revision", "key_id"])
        .executeTakeFirstOrThrow();
      if (step > 0) await this.driver.announce?.(db, revision);
      return { revision, result: await work({ db, seal: (rowId, value) => this.keyring.seal(key_id, rowId, value) }) };
    });
    this.driver.committed?.(revision);
    return result;
  }
}

/** Splits rows so that no statement has more parameters than a database allows. */
export function* batches<Row>(rows: Row[], size = 500): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += size) yield rows.slice(start, start + size);
}
