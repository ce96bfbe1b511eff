import { expect, test } from "bun:test";
import { sql } from "kysely";
import { Keyring } from "../../../src/hub/store/keyring.ts";
import { migrate, migrations } from "../../../src/hub/store/migrate.ts";
import { now } from "../../../src/hub/store/tables.ts";
import { hubKey, onEachDatabase, Site, withPostgres } from "../../support/hubs.ts";

/** A hub of format 1, whose values are bound to their row's id alone. */
async function fillAsFormat1(site: Site, assets: number) {
  const driver = site.driver();
  const keyring = new Keyring("", hubKey);
  const keyId = keyring.newest!;
  await migrate(driver, keyring, migrations.slice(0, 1));
  await sql`insert into hub values (0, ${keyId}, 'o', 't', 'a', 'http://localhost', 0, '{}')`.execute(driver.db);
  await sql`insert into folders values ('f', '1', null, 'Shared', 'Shared', 'shared', '')`.execute(driver.db);
  const rows = Array.from({ length: assets }, async (_, index) => {
    const id = `asset-${index}`;
    const named = { id, number: id, name: id, name_key: id, folder_key: "f", type: "Secret", description: "" };
    return { ...named, sealed: await keyring.seal(keyId, id, { value: id }) };
  });
  await driver.db
    .insertInto("assets")
    .values(await Promise.all(rows))
    .execute();
  return driver;
}

const formatOf = async ({ db }: ReturnType<Site["driver"]>) =>
  (await db.selectFrom("schema_version").selectAll().executeTakeFirstOrThrow()).version;

onEachDatabase((newSite) => {
  test("every value of format 1 is bound to its table, and a damaged one harms no other", async () => {
    await using site = await newSite();
    const old = await fillAsFormat1(site, 250);
    await old.db.updateTable("assets").set({ sealed: "damaged" }).where("id", "=", "asset-7").execute();
    const { store } = (await site.open()).hub;
    const rows = await store.db.selectFrom("assets").selectAll().where("id", "!=", "asset-7").execute();
    expect(rows).toHaveLength(249);
    for (const row of rows) expect(await store.unseal("assets", row)).toEqual({ value: row.id });
    await expect(store.unseal("servers", rows[0]!)).rejects.toThrow();
  });

  test("the database is not migrated under the runner of a job", async () => {
    await using site = await newSite();
    const old = await fillAsFormat1(site, 1);
    const named = { id: "j", number: "1", folder_key: "f", kind: "process", target_id: "", name: "Report" } as const;
    const job = {
      ...named,
      sealed: "",
      state: "Running",
      started_by: "a",
      created_at: now(),
      lease_until: now(60_000),
    };
    await old.db.insertInto("jobs").values(job).execute();
    await expect(site.open()).rejects.toThrow("An older uip is running a job of 'Report'");
    await old.db.updateTable("jobs").set({ ended_at: now() }).execute();
    await site.open();
    expect(await formatOf(old)).toBe(migrations.length);
  });

  test("another hub's key migrates nothing", async () => {
    await using site = await newSite();
    const old = await fillAsFormat1(site, 1);
    await expect(site.open("another-key-that-is-long-enough-too")).rejects.toThrow("is not this hub's");
    expect(await formatOf(old)).toBe(1);
  });
});

withPostgres("PostgreSQL", (postgres) => {
  test("the database is not migrated under an older replica that serves", async () => {
    await using site = new Site(await postgres().createDatabase());
    const old = await fillAsFormat1(site, 1);
    const replica = { id: "old", url: "http://127.0.0.1:1", key_ids: "", sealed: "", lease_until: now(60_000) };
    await old.db.insertInto("replicas").values(replica).execute();
    await expect(site.open()).rejects.toThrow("An older uip is serving at http://127.0.0.1:1");
    expect(await formatOf(old)).toBe(1);
    await old.db.updateTable("replicas").set({ lease_until: now() }).execute();
    await site.open();
    expect(await formatOf(old)).toBe(migrations.length);
  });
});
