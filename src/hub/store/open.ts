import { existsSync, statSync } from "node:fs";
import { Failure } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import { privateDirectory } from "../../files/home.ts";
import type { Driver } from "./driver.ts";
import { Keyring } from "./keyring.ts";
import { type Exclusively, migrate, migrations } from "./migrate.ts";
import type { HubPaths } from "./paths.ts";
import { SqliteDriver } from "./sqlite.ts";
import { Store } from "./store.ts";
import { foldName, newIds, now, type Tables } from "./tables.ts";

const defaultPort = 8700;
/** One page of the smallest size that SQLite has. */
const smallestDatabaseBytes = 512;

export interface StoreOptions {
  paths: HubPaths;
  /** By default, the SQLite file in `paths`. */
  driver?: Driver;
  keyring?: Keyring;
  /** For work that reads and writes no secret. */
  needsNoKey?: boolean;
  /** Whether this process has taken `paths.lock`. */
  holdsLock?: boolean;
}

/** Opens a hub's database, migrating it if it is old and initializing it if it is empty. */
export async function openStore({ paths, ...options }: StoreOptions): Promise<{ store: Store; created: boolean }> {
  privateDirectory(paths.directory);
  if (!options.driver) await refuseLostDatabase(paths);
  const driver = options.driver ?? new SqliteDriver(paths.database);
  try {
    const keyring = options.keyring ?? new Keyring(paths.key);
    if (driver.isShared && !options.needsNoKey) requireSharedKey(keyring);
    await migrate(driver, keyring, migrations, driver.isShared ? undefined : withUpgradeLock(paths, options.holdsLock));
    const existing = await driver.db.selectFrom("hub").selectAll().executeTakeFirst();
    const { row, created } = existing ? { row: existing, created: false } : await initialize(driver, keyring);
    // With a wrong key, stop now rather than at the first secret.
    if (!options.needsNoKey) keyring.textOf(row.current_key_id);
    const identity = { organizationId: row.organization_id, tenantId: row.tenant_id, ownerId: row.owner_id };
    return { store: new Store(driver, keyring, identity), created };
  } catch (error) {
    await driver.close().catch(() => undefined);
    throw driver.explain(error) ?? error;
  }
}

/** SQLite would take a lost or emptied file for a new database, and discard the journal beside it. */
async function refuseLostDatabase({ database, key, directory }: HubPaths): Promise<void> {
  // A new hub writes these after its database, so they are looked for first.
  const remains = [key, `${database}-wal`].filter(existsSync);
  const size = (): number | undefined => statSync(database, { throwIfNoEntry: false })?.size;
  // The file is also empty for a moment while another process creates the hub.
  for (let waits = 0; remains.length === 0 && size() === 0 && waits < 100; waits++) await Bun.sleep(20);
  const bytes = size();
  if (bytes === undefined ? remains.length === 0 : bytes >= smallestDatabaseBytes) return;
  const problem = bytes === undefined ? `is missing, though ${remains[0]} is there` : `has been cut to ${bytes} bytes`;
  throw new Failure("configuration_error", `The hub's database at ${database} ${problem}.`, {
    instructions: `Restore it from a backup. To start an empty hub, move ${directory} away first. Nothing was changed.`,
  });
}

/** Undefined with no URL. Loaded only then, since most commands open the embedded hub. */
export async function postgresDriver(url: string | undefined, log: Log): Promise<Driver | undefined> {
  return url === undefined ? undefined : new (await import("./postgres.ts")).PostgresDriver(url, log);
}

/** The id of the key in `UIP_HUB_KEY`. A key file will not do, since a rotation would change only one replica's. */
export function requireSharedKey(keyring: Keyring): string {
  const keyId = keyring.isInFile ? undefined : keyring.newest;
  if (keyId) return keyId;
  throw new Failure("configuration_error", "A hub on PostgreSQL needs UIP_HUB_KEY.", {
    instructions: "Set it to the same random value on every replica, such as the output of 'openssl rand -base64 32'.",
  });
}

/** Upgrades the embedded database in turn with other commands, and never under a hub that serves from it. */
export function withUpgradeLock(paths: HubPaths, holdsLock = false): Exclusively {
  return async (upgrade) => {
    const { tryLock, withLock } = await import("../../files/lock.ts");
    return withLock(`${paths.lock}.upgrade`, async () => {
      using lock = holdsLock ? undefined : tryLock(paths.lock);
      if (holdsLock || lock) return await upgrade();
      const message = `An older uip is serving from ${paths.directory}, and this one needs a newer format.`;
      throw new Failure("conflict", message, {
        instructions: "Stop that hub, and start it again with this uip. Nothing was changed.",
      });
    });
  };
}

/** Gives a new hub its identity, its admin and its first folder. */
function initialize(driver: Driver, keyring: Keyring): Promise<{ row: Tables["hub"]; created: boolean }> {
  return driver.db.transaction().execute(async (db) => {
    await driver.lockSchema(db);
    const raced = await db.selectFrom("hub").selectAll().executeTakeFirst();
    if (raced) return { row: raced, created: false };
    const row: Tables["hub"] = {
      revision: 0,
      current_key_id: driver.isShared ? requireSharedKey(keyring) : (keyring.newest ?? keyring.add()),
      organization_id: crypto.randomUUID(),
      tenant_id: crypto.randomUUID(),
      owner_id: crypto.randomUUID(),
      public_url: `http://127.0.0.1:${defaultPort}`,
      is_url_given: 0,
      settings: "{}",
    };
    const admin = { id: row.owner_id, name: "admin", name_key: foldName("admin"), is_admin: 1, created_at: now() };
    const shared = {
      ...newIds(),
      parent_id: null,
      name: "Shared",
      path: "Shared",
      path_key: foldName("Shared"),
      description: "",
    };
    await db.insertInto("hub").values(row).execute();
    await db.insertInto("users").values(admin).execute();
    await db.insertInto("folders").values(shared).execute();
    return { row, created: true };
  });
}
