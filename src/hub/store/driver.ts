import type { Kysely } from "kysely";
import type { Failure } from "../../system/failure.ts";
import type { Tables } from "./tables.ts";

/** What differs between databases. Everything else is one set of queries. */
export interface Driver {
  readonly db: Kysely<Tables>;
  /** For messages; it holds no password. */
  readonly location: string;
  /** Whether hubs on other machines may use the same database. */
  readonly isShared: boolean;
  /** The latest revision that any process has committed. It is asked on every request, so it must be cheap. */
  revision(): number;
  /** Told each revision that this process has committed. */
  committed(revision: number): void;
  hasTable(db: Kysely<Tables>, name: string): Promise<boolean>;
  /** Keeps other processes from changing the schema until the transaction ends. */
  lockSchema(transaction: Kysely<Tables>): Promise<void>;
  /** Keeps a copy beside the database, where that is ours to do. */
  keepCopy(label: string): Promise<void>;
  /** Words a fault of the database itself, such as a full disk. */
  explain(error: unknown): Failure | undefined;
  close(): Promise<void>;
}
