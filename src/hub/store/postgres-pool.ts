import { SQL } from "bun";
import {
  HandleEmptyInListsPlugin,
  Kysely,
  PostgresDialect,
  type PostgresPool,
  replaceWithNoncontingentExpression,
} from "kysely";
import { messageOf } from "../../diagnostics/failure.ts";
import type { Tables } from "./tables.ts";

interface PoolLimits {
  connections: number;
  /** For getting a connection, and for each statement. Without it, a lost database would leave them hanging. */
  deadlineMs: number;
}

/**
 * Whatever the server's defaults: writers wait their turn rather than fail, a commit is on disk before it is
 * acknowledged, and a replica that vanishes in mid-transaction does not keep its locks, even with a reply
 * that it has not read.
 */
const begin = `begin isolation level read committed;
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off';
  set local idle_in_transaction_session_timeout = '10s';
  set local tcp_user_timeout = '10s';
  set local lock_timeout = '22s'`;

/** The ids of `bigint` and `numeric`, which counts and sums have, and which arrive as strings. */
const wideNumbers = [20, 1700];

/** Kysely on a pool of Bun's, answering as SQLite would. */
export function openPool(
  options: SQL.PostgresOrMySQLOptions,
  { connections, deadlineMs }: PoolLimits,
): { db: Kysely<Tables>; client: SQL } {
  const client = new SQL({ ...options, max: connections });
  const pool = {
    options: {},
    end: () => client.close({ timeout: 1 }),
    async connect() {
      const connection = await client.reserve({ signal: AbortSignal.timeout(deadlineMs) }).catch((error) => {
        // What the network or TLS reports is marked as the database's, so that it can be told from other faults.
        if (error instanceof SQL.PostgresError) throw error;
        throw new SQL.PostgresError(messageOf(error), { code: `ERR_POSTGRES_CONNECTION_${error.code}` });
      });
      return {
        release: () => void connection.release(),
        async query(statement: string, parameters: readonly unknown[]) {
          const deadline = setTimeout(() => void connection.close(), deadlineMs);
          try {
            return resultOf(
              await connection.unsafe(statement === "begin" ? begin : statement, parameters.map(storable)),
            );
          } finally {
            clearTimeout(deadline);
          }
        },
      };
    },
  };
  const dialect = new PostgresDialect({ pool: pool as unknown as PostgresPool });
  const plugins = [new HandleEmptyInListsPlugin({ strategy: replaceWithNoncontingentExpression })];
  return { client, db: new Kysely({ dialect, plugins }) };
}

/** PostgreSQL's text cannot hold NUL. Schemas keep it out of what users store; this is for lookups and logs. */
function storable(value: unknown): unknown {
  return typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value;
}

type Result = Record<string, unknown>[] & {
  command: string;
  count: number;
  columns?: { name: string; type: number }[];
};

function resultOf(result: Result): { command: string; rowCount: number; rows: object[] } {
  for (const { name, type } of result.columns ?? []) {
    if (!wideNumbers.includes(type)) continue;
    for (const row of result) if (row[name] !== null) row[name] = Number(row[name]);
  }
  return { command: result.command, rowCount: result.count, rows: [...result] };
}
