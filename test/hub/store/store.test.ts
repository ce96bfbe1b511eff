import { expect, test } from "bun:test";
import { sql } from "kysely";
import { assetRoutes } from "../../../src/api/routes/assets.ts";
import { hubRoutes } from "../../../src/api/routes/hub.ts";
import { createUser, listUsers } from "../../../src/hub/access/users.ts";
import { resolveAssets } from "../../../src/hub/folders/assets.ts";
import { createFolder } from "../../../src/hub/folders/folders.ts";
import type { Hub } from "../../../src/hub/hub.ts";
import { registerReplica } from "../../../src/hub/replicas/records.ts";
import { Keyring } from "../../../src/hub/store/keyring.ts";
import { migrate } from "../../../src/hub/store/migrate.ts";
import { system } from "../../../src/hub/store/store.ts";
import { anyChange, hubKey, onEachDatabase, ownerOf } from "../../support/hubs.ts";
import { failureOf } from "../../support/members.ts";
import { until } from "../../support/until.ts";

const newKey = "another-key-that-is-long-enough-too";
const noKeys = new Keyring("", "");
const user = (name: string) => ({ id: name, name, name_key: name, is_admin: 0, created_at: "" });
const secret = (Name: string) => ({ Name, ValueType: "Secret", SecretValue: `value of ${Name}` }) as const;

async function readAsset(hub: Hub, folderKey: string, name: string) {
  const owner = await ownerOf(hub);
  return (await resolveAssets(hub.store, owner, folderKey, { arguments: [`%ASSETS/${name}%`] })).resolved.arguments[0];
}

onEachDatabase((newSite) => {
  test("a value is cached until the configuration changes, whichever process changes it", async () => {
    await using site = await newSite();
    const [{ hub }, other] = [await site.open(), await site.open()];
    await hub.store.driver.catchUp?.();
    let loads = 0;
    const load = () => hub.store.cached("key", async () => ++loads);
    expect([await load(), await load()]).toEqual([1, 1]);

    await hub.store.write(system, async () => {});
    expect(await load()).toBe(1);
    await hub.store.change(system, anyChange, async () => {});
    const afterOwn = await load();
    expect(afterOwn).toBe(2);
    await other.hub.store.change(system, anyChange, async () => {});
    await until(async () => (await load()) > afterOwn);
  });

  test("neither a failure nor an absence is cached", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    await expect(store.cached("key", () => Promise.reject(new Error("no")))).rejects.toThrow("no");
    expect(await store.cached("key", async () => undefined)).toBeUndefined();
    expect(await store.cached("key", async () => "found")).toBe("found");
  });

  test("a transaction that fails leaves nothing, not even a new revision", async () => {
    await using site = await newSite();
    const { hub } = await site.open();
    const failing = hub.store.change(system, anyChange, async ({ db }) => {
      await db.insertInto("users").values(user("ana")).execute();
      throw new Error("changed my mind");
    });
    await expect(failing).rejects.toThrow("changed my mind");
    expect((await listUsers(hub.store)).map(({ name }) => name)).toEqual(["admin"]);
    expect(await hub.store.db.selectFrom("hub").select("revision").execute()).toEqual([{ revision: 0 }]);
  });

  test("a revision shows only once its transaction has committed", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    await store.driver.catchUp?.();
    const before = store.revision();
    expect(await store.change(system, anyChange, async () => store.revision())).toBe(before);
    expect(store.revision()).toBeGreaterThan(before);
  });

  test("writers take turns, so what one has checked still holds when it writes", async () => {
    await using site = await newSite();
    const { hub } = await site.open();
    const attempts = await Promise.allSettled(
      Array.from({ length: 24 }, () => createUser(hub.store, system, "ana", false)),
    );
    const outcomes = attempts.map((attempt) => (attempt.status === "rejected" ? attempt.reason.code : "created"));
    expect(outcomes.sort()).toEqual([...Array(23).fill("conflict"), "created"]);
  });

  test("revisions pass 32 bits, and counts and sums are numbers", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    await store.db
      .updateTable("hub")
      .set({ revision: 2 ** 31 - 1 })
      .execute();
    await store.change(system, anyChange, async () => {});
    const { rows } = await sql`select count(*) as n, sum(revision) as total, max(revision) as last from hub`.execute(
      store.db,
    );
    expect(rows).toEqual([{ n: 1, total: 2 ** 31, last: 2 ** 31 }]);
  });

  test("a write whose folder has just been deleted is a conflict", async () => {
    await using site = await newSite();
    const { hub } = await site.open();
    const error = await failureOf(createFolder(hub.store, system, "Child", "", { id: "gone", path: "Gone" } as never));
    expect(hub.store.driver.explain(error)).toMatchObject({ code: "conflict" });
  });

  test("an empty list matches nothing", async () => {
    await using site = await newSite();
    const { db } = (await site.open()).hub.store;
    expect(await db.selectFrom("users").select("id").where("id", "in", []).execute()).toEqual([]);
  });

  test("a secret is stored sealed, and opens only in its own table and row, and with the hub's key", async () => {
    await using site = await newSite();
    const { hub, send, shared } = await site.open();
    await send(assetRoutes.create, { folderKey: shared, body: secret("Pin") });
    const row = await hub.store.db.selectFrom("assets").selectAll().executeTakeFirstOrThrow();
    expect(JSON.stringify(row) + Buffer.from(row.sealed.split(".")[1] ?? "", "base64")).not.toContain("value of");
    expect(await hub.store.unseal<object>("assets", row)).toEqual({ value: "value of Pin" });
    await expect(hub.store.unseal("assets", { ...row, id: "another row" })).rejects.toThrow();
    await expect(hub.store.unseal("servers", row)).rejects.toThrow();
    await expect(site.open(newKey)).rejects.toThrow("The key in UIP_HUB_KEY is not this hub's");
  });

  test("after a rotation, only the new key opens the hub, and every process seals with it", async () => {
    await using site = await newSite();
    const before = await site.open();
    await before.send(assetRoutes.create, { folderKey: before.shared, body: secret("Old") });
    await expect(before.send(hubRoutes.rotateKey, {})).rejects.toThrow("holds no new one");

    const [one, other] = [await site.open(`${newKey},${hubKey}`), await site.open(`${newKey},${hubKey}`)];
    expect((await one.send(hubRoutes.rotateKey, {})).values).toBe(1);
    await other.send(assetRoutes.create, { folderKey: other.shared, body: secret("New") });

    const { hub, shared } = await site.open(newKey);
    expect([await readAsset(hub, shared, "Old"), await readAsset(hub, shared, "New")]).toEqual([
      "value of Old",
      "value of New",
    ]);
    await expect(site.open(hubKey)).rejects.toThrow("is not this hub's");
  });

  test("a rotation waits until every replica has the new key", async () => {
    await using site = await newSite();
    await registerReplica((await site.open()).hub.store, { id: "behind", url: "http://127.0.0.1:1", secret: "s" });
    const ahead = await site.open(`${newKey},${hubKey}`);
    await expect(ahead.send(hubRoutes.rotateKey, {})).rejects.toThrow(
      "Not every replica has the new key: http://127.0.0.1:1",
    );
    await site.open(hubKey);
  });

  const steps = [["create table notes (body text)"], ["insert into notes values ('second step')"]];

  test("each migration runs once, and a newer format is refused", async () => {
    await using site = await newSite();
    const driver = site.driver();
    for (const known of [steps.slice(0, 1), steps, steps]) await migrate(driver, noKeys, known);
    expect((await sql`select * from notes`.execute(driver.db)).rows).toEqual([{ body: "second step" }]);
    await expect(migrate(driver, noKeys, steps.slice(0, 1))).rejects.toThrow(
      "was written by a newer uip: it has format 2",
    );
  });

  test("a migration that fails leaves the old format whole", async () => {
    await using site = await newSite();
    const driver = site.driver();
    await migrate(driver, noKeys, steps.slice(0, 1));
    await expect(migrate(driver, noKeys, [...steps, ["this is not SQL"]])).rejects.toThrow();
    expect((await sql`select * from notes`.execute(driver.db)).rows).toEqual([]);
    expect(await driver.db.selectFrom("schema_version").selectAll().execute()).toEqual([{ version: 1 }]);
  });
});
