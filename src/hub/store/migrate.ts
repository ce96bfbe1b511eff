import { type Kysely, sql } from "kysely";
import { Failure } from "../../diagnostics/failure.ts";
import type { Driver } from "./driver.ts";
import { first } from "./migrations/001-first.ts";
import type { Tables } from "./tables.ts";

/** Each is SQL that runs on SQLite and PostgreSQL. A released one never changes: add another. */
export const migrations: string[][] = [first];

/** Runs an upgrade while no other process does, or throws if one that reads the old format is in the way. */
export type Alone = (upgrade: () => Promise<void>) => Promise<void>;

/** Brings the schema up to date in one transaction. Any number of processes may try at once. */
export async function migrate(
  driver: Driver,
  steps = migrations,
  alone: Alone = (upgrade) => upgrade(),
): Promise<void> {
  const found = await versionOf(driver, driver.db, steps);
  if (found === steps.length) return;
  if (found === 0) return apply(driver, steps);
  await alone(async () => {
    // Whoever came first has made the copy, which must not be replaced by one in the new format.
    if ((await versionOf(driver, driver.db, steps)) === steps.length) return;
    await driver.keepCopy?.(`before-format-${steps.length}`);
    await apply(driver, steps);
  });
}

async function apply(driver: Driver, steps: string[][]): Promise<void> {
  await driver.db.transaction().execute(async (db) => {
    await driver.lockSchema(db);
    const current = await versionOf(driver, db, steps);
    if (current === 0) {
      await sql`create table schema_version (version integer not null)`.execute(db);
      await db.insertInto("schema_version").values({ version: 0 }).execute();
    }
    for (const statement of steps.slice(current).flat())
      await sql.raw(driver.inDialect?.(statement) ?? statement).execute(db);
    await db.updateTable("schema_version").set({ version: steps.length }).execute();
  });
}

async function versionOf(driver: Driver, db: Kysely<Tables>, steps: string[][]): Promise<number> {
  if (!(await driver.hasTable(db, "schema_version"))) return 0;
  const { version } = await db.selectFrom("schema_version").select("version").executeTakeFirstOrThrow();
  if (version <= steps.length) return version;
  throw new Failure(
    "configuration_error",
    `${driver.location} was written by a newer uip: it has format ${version}, and this one reads up to ${steps.length}.`,
    { instructions: "Upgrade uip. Nothing was changed." },
  );
}
