import type { Kysely } from "kysely";
import { type AuditEvent, appendToAudit } from "./audit.ts";
import type { Driver } from "./driver.ts";
import type { Keyring } from "./keyring.ts";
import { placeOf, type SealedTable, type Tables } from "./tables.ts";

export type Db = Kysely<Tables>;

/** Inside a transaction, use only its own `db`: on SQLite, a write through `store.db` would deadlock. */
export interface Transaction {
  db: Db;
  /** Encrypts a value for the `sealed` column of one row. */
  seal(table: SealedTable, rowId: string, value: unknown): Promise<string>;
  /** Adds a row to the audit log, in the actor's name. */
  audit(event: AuditEvent): Promise<void>;
}

/** The transaction of a `change`, which adds its row to the audit log by itself. */
export interface Change extends Transaction {
  /** Adds to that row what is known only inside the transaction. */
  describe(details: Partial<AuditEvent>): void;
  /** Leaves that row out: there was nothing to change, or `audit` has a row for each part of the change. */
  omit(): void;
}

/** Who makes a change. */
export interface Actor {
  readonly userName?: string;
  readonly tokenName?: string;
  /** Throws if they have lost a permission that their request relied on. */
  confirm(db: Db): Promise<void>;
}

/** The actor for what the hub does by itself, such as renewing a token or ending a job. */
export const system: Actor = { confirm: async () => {} };

interface HubIdentity {
  organizationId: string;
  tenantId: string;
  /** The admin that commands on the hub's own machine act as. */
  ownerId: string;
}

type Work<Result> = (transaction: Transaction) => Promise<Result>;

export class Store {
  readonly db: Db;
  #cache = new Map<string, Promise<unknown>>();
  #cachedRevision = -1;

  constructor(
    readonly driver: Driver,
    readonly keyring: Keyring,
    readonly identity: HubIdentity,
  ) {
    this.db = driver.db;
  }

  /** Rises with every change of configuration, whichever process made it. */
  revision(): number {
    return this.driver.revision();
  }

  /**
   * Remembers a value until the configuration next changes. A failure or an undefined is not remembered. `load` must
   * read all that its value depends on: a caller or a row from before the call may be older than this revision.
   */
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

  /**
   * A transaction that changes the configuration. It writes `event` to the audit log, and raises the revision, which
   * empties every process's cache.
   */
  change<Result>(actor: Actor, event: AuditEvent, work: (change: Change) => Promise<Result>): Promise<Result> {
    return this.#transact(actor, 1, async (transaction) => {
      const row = { ...event };
      let isOmitted = false;
      const result = await work({
        ...transaction,
        describe: (details) => void Object.assign(row, details),
        omit() {
          isOmitted = true;
        },
      });
      if (!isOmitted) await transaction.audit(row);
      return result;
    });
  }

  /** Adds to the audit log something that is done outside the database, such as a backup. */
  audit(actor: Actor, event: AuditEvent): Promise<void> {
    return this.write(actor, ({ audit }) => audit(event));
  }

  /** A transaction on what is never cached, such as jobs. */
  write<Result>(actor: Actor, work: Work<Result>): Promise<Result> {
    return this.#transact(actor, 0, work);
  }

  /** Decrypts a row's `sealed` column. */
  unseal<Value>(table: SealedTable, row: { id: string; sealed: string }): Promise<Value> {
    return this.keyring.unseal(placeOf(table, row.id), row.sealed);
  }

  async #transact<Result>(actor: Actor, revisionIncrement: number, work: Work<Result>): Promise<Result> {
    using _turn = await this.driver.turnToWrite?.();
    const { result, revision } = await this.db.transaction().execute(async (db) => {
      // This row's lock serializes all writers, so what one checks still holds when it writes, the key included.
      const { revision, current_key_id } = await db
        .updateTable("hub")
        .set((column) => ({ revision: column("revision", "+", revisionIncrement) }))
        .returning(["revision", "current_key_id"])
        .executeTakeFirstOrThrow();
      await actor.confirm(db);
      if (revisionIncrement > 0) await this.driver.announce?.(db, revision);
      const seal: Transaction["seal"] = (table, rowId, value) =>
        this.keyring.seal(current_key_id, placeOf(table, rowId), value);
      const author = actor.userName === undefined ? undefined : { user: actor.userName, token: actor.tokenName };
      const audit: Transaction["audit"] = (event) => appendToAudit(db, { ...event, by: event.by ?? author });
      return { revision, result: await work({ db, seal, audit }) };
    });
    this.driver.committed(revision);
    return result;
  }
}

/** The id of the key that everything is encrypted with. */
export async function currentKeyId(db: Db): Promise<string> {
  return (await db.selectFrom("hub").select("current_key_id").executeTakeFirstOrThrow()).current_key_id;
}

/** Splits rows so that no statement has more parameters than a database allows. */
export function* batches<Row>(rows: Row[], size = 500): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += size) yield rows.slice(start, start + size);
}

/** Maps rows a batch at a time, and lets other requests in between. */
export async function mapPaced<Row, Result>(rows: Row[], convert: (row: Row) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (const batch of batches(rows, 200)) {
    if (results.length > 0) await new Promise(setImmediate);
    results.push(...(await Promise.all(batch.map(convert))));
  }
  return results;
}
