import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { assetRoutes } from "../../../src/api/routes/assets.ts";
import { hubRoutes } from "../../../src/api/routes/hub.ts";
import { tryLock } from "../../../src/files/lock.ts";
import { Keyring } from "../../../src/hub/store/keyring.ts";
import { migrate } from "../../../src/hub/store/migrate.ts";
import { withUpgradeLock } from "../../../src/hub/store/open.ts";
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
