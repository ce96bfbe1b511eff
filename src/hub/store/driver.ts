import type { CompiledQuery, Kysely } from "kysely";
import { Failure } from "../../diagnostics/failure.ts";
import type { Tables } from "./tables.ts";

/** What differs between databases. Everything else is one set of queries. */
export interface Driver {
  readonly db: Kysely<Tables>;
  /** For messages; it holds no password. */
  readonly location: string;
  /** Whether hubs on other machines may use the same database. */
  readonly isShared: boolean;
  /**
   * Rises when any process commits a revision. It is asked on every request, so it must be cheap. Throws once the
   * database has been away too long for what was read from it to be trusted.
   */
  revision(): number;
  /** Where `revision` may lag by a moment, makes it count all that has been committed by now. */
  catchUp?(): Promise<void>;
  /** The database's own number, as last seen. Unlike `revision`, it can be compared between processes. */
  sharedRevision?(): number;
  /** Notifies other processes of a revision when its transaction commits. */
  announce?(transaction: Kysely<Tables>, revision: number): Promise<void>;
  /** Called with each revision that this process has committed. */
  committed(revision: number): void;
  /** Runs a read that may take long, such as one of the call log. A user's scans take turns, and hold up nothing else. */
  scan<Row>(userId: string, query: CompiledQuery<Row>): Promise<Row[]>;
  /** Where transactions must queue in this process before they queue in the database, waits for this one's turn. */
  turnToWrite?(): Promise<Disposable>;
  hasTable(db: Kysely<Tables>, name: string): Promise<boolean>;
  /** Keeps other processes from changing the schema until the transaction ends. */
  lockSchema(transaction: Kysely<Tables>): Promise<void>;
  /** Adapts a statement of a migration. */
  inDialect?(statement: string): string;
  /** Copies the database before a migration. SQLite only. */
  keepCopy?(label: string): Promise<void>;
  /** Erases overwritten values from the database's files. SQLite only. */
  forgetOverwritten?(): Promise<void>;
  /** Turns an error of the database itself, such as a full disk, into a Failure. */
  explain(error: unknown): Failure | undefined;
  close(): Promise<void>;
}

/** What a broken foreign key means, since every write has checked its references a moment before. */
export function deletedMeanwhile(): Failure {
  return new Failure("conflict", "A folder, server, user or connection that this needs has just been deleted.", {
    instructions: "Check what is there now, and try again. Nothing was changed.",
  });
}
