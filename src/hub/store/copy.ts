import { existsSync, readFileSync } from "node:fs";
import { type Kysely, sql } from "kysely";
import { Failure } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import { tryLock } from "../../files/lock.ts";
import { Keyring } from "./keyring.ts";
import { migrate } from "./migrate.ts";
import { openStore, requireSharedKey } from "./open.ts";
import { type HubPaths, hubPaths } from "./paths.ts";
import { PostgresDriver } from "./postgres.ts";
import { type Db, type Store, system } from "./store.ts";
import { placeOf, type SealedTable } from "./tables.ts";

interface Copied {
  database: string;
  /** By table. */
  rows: Record<string, number>;
  /** The servers and processes that name this machine's paths. */
  pinned: { name: string; executable?: string; cwd?: string }[];
}

type Row = Record<string, unknown> & { id: string; sealed?: string };

/** Copies the embedded hub into an empty PostgreSQL database in one transaction, encrypted with `UIP_HUB_KEY`. */
export async function copyHub(databaseUrl: string, log: Log, paths: HubPaths = hubPaths()): Promise<Copied> {
  const keyring = new Keyring(paths.key);
  const keyId = requireSharedKey(keyring);
  await using undo = new AsyncDisposableStack();
  undo.use(lockSource(paths));
  const { store } = await openStore({ paths, keyring: sourceKeys(paths), holdsLock: true });
  undo.defer(() => store.driver.close());
  const target = new PostgresDriver(databaseUrl, log);
  undo.defer(() => target.close());

  const reseal = async (table: SealedTable, { sealed, ...row }: Row): Promise<Row> => {
    if (sealed === undefined) return row;
    const value = await store.unseal(table, { id: row.id, sealed });
    return { ...row, sealed: await keyring.seal(keyId, placeOf(table, row.id), value) };
  };
  const fill = async (from: Db, to: Db): Promise<Copied> => {
    await target.lockSchema(to);
    if (await to.selectFrom("hub").select("revision").executeTakeFirst()) {
      throw new Failure("conflict", `${target.location} already holds a hub.`, {
        instructions: "Copy into an empty database, before any replica starts on it. Nothing was changed.",
      });
    }
    const rows: Copied["rows"] = {};
    for (const table of await tablesOf(from))
      rows[table] = await copyTable(from, to, table, (row) => reseal(table as SealedTable, row));
    await to.updateTable("hub").set({ current_key_id: keyId }).execute();
    return { database: target.location, rows, pinned: await pinnedPrograms(store, from) };
  };
  try {
    await migrate(target, keyring);
    return await store.write(system, ({ db: from }) => target.db.transaction().execute((to) => fill(from, to)));
  } catch (error) {
    throw target.explain(error) ?? store.driver.explain(error) ?? error;
  }
}

/** The embedded hub's key is in its file, unless it too comes from the environment. */
function sourceKeys({ key }: HubPaths): Keyring {
  return new Keyring(key, `${process.env.UIP_HUB_KEY} ${existsSync(key) ? readFileSync(key, "utf8") : ""}`);
}

function lockSource(paths: HubPaths): Disposable {
  if (!existsSync(paths.database)) {
    throw new Failure("not_found", `There is no embedded hub in ${paths.directory}.`, {
      instructions: "Run this as the user, and with the UIP_HOME, that the hub belongs to.",
    });
  }
  const lock = tryLock(paths.lock);
  if (lock) return lock;
  throw new Failure("conflict", "The hub is serving, and the copy would miss what changes from now on.", {
    instructions: "Stop it first.",
  });
}

/** In the order in which they were made, so each follows those that it refers to. */
async function tablesOf(db: Db): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select name from sqlite_schema
    where type = 'table' and name <> 'schema_version' and name not like 'sqlite%' order by rowid`.execute(db);
  return rows.map(({ name }) => name);
}

/** Oldest rows first, so that a folder or token follows its parent. */
async function copyTable(from: Db, to: Db, table: string, convert: (row: Row) => Promise<Row>): Promise<number> {
  // An attachment may be a whole OpenAPI document, and a package's chunks are large too.
  const pageSize = table === "attachments" || table === "package_chunks" ? 1 : 500;
  for (let copied = 0, last = 0; ; ) {
    const { rows } = await sql<Row & { rowid: number }>`select rowid, * from ${sql.table(table)}
      where rowid > ${last} order by rowid limit ${pageSize}`.execute(from);
    if (rows.length === 0) return copied;
    const page = await Promise.all(rows.map(({ rowid: _, ...row }) => convert(row)));
    await (to as unknown as Kysely<Record<string, object>>).insertInto(table).values(page).execute();
    copied += rows.length;
    last = rows.at(-1)?.rowid ?? last;
  }
}

async function pinnedPrograms(store: Store, db: Db): Promise<Copied["pinned"]> {
  const pinned: Copied["pinned"] = [];
  for (const table of ["servers", "processes"] as const) {
    for (const row of await db.selectFrom(table).select(["id", "name", "sealed"]).execute()) {
      const { executable, cwd } = await store.unseal<{ executable?: string; cwd?: string }>(table, row);
      if (executable || cwd) pinned.push({ name: row.name, executable, cwd });
    }
  }
  return pinned;
}
