import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, statSync, symlinkSync } from "node:fs";
import { sql } from "kysely";
import { assetRoutes } from "../../../src/api/routes/assets.ts";
import { hubRoutes } from "../../../src/api/routes/hub.ts";
import { tryLock } from "../../../src/files/lock.ts";
import { Keyring } from "../../../src/hub/store/keyring.ts";
import { migrate } from "../../../src/hub/store/migrate.ts";
import { withUpgradeLock } from "../../../src/hub/store/open.ts";
import { SqliteDriver } from "../../../src/hub/store/sqlite.ts";
import { system } from "../../../src/hub/store/store.ts";
import { Site } from "../../support/hubs.ts";

const noKeys = new Keyring("", "");
const steps = [["create table notes (body text)"], ["insert into notes values ('second step')"]];

const upgrade = (site: Site) => migrate(site.driver(), noKeys, steps, withUpgradeLock(site.paths));

function formatOf(path: string) {
  using database = new Database(path);
  return database.query("select version from schema_version").values().flat();
}

test("the database is copied once before a migration, however many commands start together", async () => {
  await using site = new Site();
  await migrate(site.driver(), noKeys, steps.slice(0, 1));
  await Promise.all([upgrade(site), upgrade(site), upgrade(site)]);
  expect(formatOf(site.paths.database)).toEqual([2]);
  expect(formatOf(`${site.paths.database}.before-format-2`)).toEqual([1]);
});

test("the database is not migrated under an older hub that serves", async () => {
  await using site = new Site();
  await migrate(site.driver(), noKeys, steps.slice(0, 1));
  using _serving = tryLock(site.paths.lock);
  await expect(upgrade(site)).rejects.toThrow("An older uip is serving");
  expect(formatOf(site.paths.database)).toEqual([1]);
});

test("after a rotation the files hold nothing that the old key opens, deleted values included", async () => {
  await using site = new Site();
  const { hub, send, shared: folderKey } = await site.open("");
  const sealed = async () =>
    (await hub.store.db.selectFrom("assets").select("sealed").execute()).map((row) => row.sealed);
  const create = (Name: string) =>
    send(assetRoutes.create, { folderKey, body: { Name, ValueType: "Secret", SecretValue: "x".repeat(30_000) } });
  const [, { Id }] = [await create("Kept"), await create("Deleted")];
  const pieces = (await sealed()).flatMap((value) => value.match(/.{40}/g) ?? []);
  await send(assetRoutes.delete, { params: { id: String(Id) } });
  await send(hubRoutes.rotateKey, {});
  // Another process reads them: closing a file here would drop this one's locks on it.
  const files = [site.paths.database, `${site.paths.database}-wal`].filter(existsSync);
  const bytes = Bun.spawnSync(["cat", ...files]).stdout;
  expect(bytes.includes((await sealed())[0]!.slice(0, 40))).toBe(true);
  expect(pieces.filter((piece) => bytes.includes(piece))).toHaveLength(0);
});

test("while another connection holds the write lock, reads go on and writes wait for it", async () => {
  await using site = new Site();
  const { hub, send, shared: folderKey } = await site.open();
  const names = async () => (await send(assetRoutes.list, { folderKey })).value.map(({ Name }) => Name);
  using other = new Database(site.paths.database);
  other.run("begin immediate");
  const writes = Promise.all([
    send(assetRoutes.create, { folderKey, body: { Name: "Late", ValueType: "Text", StringValue: "x" } }),
    hub.store.db.deleteFrom("replicas").execute(),
  ]);
  await Bun.sleep(50);
  expect(await names()).toEqual([]);
  other.run("commit");
  await writes;
  expect(await names()).toEqual(["Late"]);
});

test("reads go on during a large transaction, and see none of it until it commits", async () => {
  await using site = new Site();
  const { store } = (await site.open()).hub;
  const count = async () => (await sql`select count(*) as calls from calls`.execute(store.db)).rows;
  await store.write(system, async ({ db }) => {
    await sql`with recursive n(i) as (select 1 union all select i + 1 from n where i < 6000)
      insert into calls (at, user_id, user_name, folder_key, server, tool, duration_ms, outcome)
      select '2999', '', '', '', '', '', i, 'ok' from n`.execute(db);
    expect(await count()).toEqual([{ calls: 0 }]);
  });
  expect(await count()).toEqual([{ calls: 6000 }]);
});

test("the write-ahead log does not keep growing", async () => {
  await using site = new Site();
  const { db } = (await site.open()).hub.store;
  await sql`create table blobs (body blob)`.execute(db);
  for (let count = 0; count < 12; count++) await sql`insert into blobs values (zeroblob(1000000))`.execute(db);
  expect(statSync(`${site.paths.database}-wal`).size).toBeLessThan(6_000_000);
});

test("a database that is a link can be written", async () => {
  await using site = new Site();
  const { db } = (await site.open()).hub.store;
  symlinkSync(site.paths.database, `${site.paths.database}.link`);
  const linked = new SqliteDriver(`${site.paths.database}.link`);
  await sql`create table notes as select 1 as one`.execute(linked.db).finally(() => linked.close());
  expect((await sql`select one from notes`.execute(db)).rows).toEqual([{ one: 1 }]);
});
