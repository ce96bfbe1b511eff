import { type Kysely, sql } from "kysely";
import { Failure } from "../../diagnostics/failure.ts";
import type { Driver } from "./driver.ts";
import type { Keyring } from "./keyring.ts";
import { first } from "./migrations/001-first.ts";
import { second } from "./migrations/002-second.ts";
import { now, type Tables } from "./tables.ts";

/** SQL that runs on SQLite and PostgreSQL, or code for what SQL cannot do. */
type Statement = string | ((db: Kysely<Tables>, keyring: Keyring) => Promise<void>);

/** A released one never changes: add another. */
export const migrations: Statement[][] = [first, second];

/** Runs an upgrade while no other process does, or throws if one that reads the old format is in the way. */
export type Exclusively = (upgrade: () => Promise<void>) => Promise<void>;

/** Brings the schema up to date in one transaction. Any number of processes may try at once. */
export async function migrate(
  driver: Driver,
  keyring: Keyring,
  steps = migrations,
  exclusively: Exclusively = (upgrade) => upgrade(),
): Promise<void> {
  const found = await versionOf(driver, driver.db, steps.length);
  if (found === steps.length) return;
  if (found === 0) return apply(driver, keyring, steps);
  await exclusively(async () => {
    // Whoever came first has made the copy, which must not be replaced by one in the new format.
    if ((await versionOf(driver, driver.db, steps.length)) === steps.length) return;
    await driver.keepCopy?.(`before-format-${steps.length}`);
    await apply(driver, keyring, steps);
  });
}

async function apply(driver: Driver, keyring: Keyring, steps: Statement[][]): Promise<void> {
  await driver.db.transaction().execute(async (db) => {
    await driver.lockSchema(db);
    const current = await versionOf(driver, db, steps.length);
    if (current === steps.length) return;
    if (current === 0) {
      await sql`create table schema_version (version integer not null)`.execute(db);
      await db.insertInto("schema_version").values({ version: 0 }).execute();
    } else {
      await refuseWhileInUse(driver, db);
    }
    for (const statement of steps.slice(current).flat()) {
      if (typeof statement === "string") await sql.raw(driver.inDialect?.(statement) ?? statement).execute(db);
      else await statement(db, keyring);
    }
    await db.updateTable("schema_version").set({ version: steps.length }).execute();
  });
}

/** An older replica, or the detached runner of a job, could not read or write the new format. */
async function refuseWhileInUse(driver: Driver, db: Kysely<Tables>): Promise<void> {
  if (!(await driver.hasTable(db, "replicas"))) return;
  const unfinished = db.selectFrom("jobs").select("name").where("ended_at", "is", null);
  const job = await unfinished.where("lease_until", ">", now()).executeTakeFirst();
  if (job) {
    throw new Failure(
      "conflict",
      `An older uip is running a job of '${job.name}', and this one needs a newer format.`,
      {
        instructions: "Try again when it has ended. Nothing was changed.",
      },
    );
  }
  const live = await db.selectFrom("replicas").select("url").where("lease_until", ">", now()).execute();
  if (live.length === 0) return;
  const urls = live.map(({ url }) => url).join(", ");
  throw new Failure("conflict", `An older uip is serving at ${urls}, and this one needs a newer format.`, {
    instructions:
      "Stop every replica, then start them with this uip. One that was killed counts for 20 seconds more. Nothing was changed.",
  });
}

async function versionOf(driver: Driver, db: Kysely<Tables>, newestKnown: number): Promise<number> {
  if (!(await driver.hasTable(db, "schema_version"))) return 0;
  const { version } = await db.selectFrom("schema_version").select("version").executeTakeFirstOrThrow();
  if (version <= newestKnown) return version;
  throw new Failure(
    "configuration_error",
    `${driver.location} was written by a newer uip: it has format ${version}, and this one reads up to ${newestKnown}.`,
    { instructions: "Upgrade uip. Nothing was changed." },
  );
}
