import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Rotation } from "../../api/routes/hub.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { type Actor, currentKeyId, type Db, type Store, system } from "./store.ts";
import { now, placeOf, type SealedTable, sealedTables } from "./tables.ts";

/**
 * Encrypts every value again with a new key. The new key is saved first and the old one dropped last, so a crash at any
 * point leaves a key file that opens the database.
 */
export async function rotateKey(store: Store, actor: Actor): Promise<Rotation> {
  const { keyring } = store;
  const rotation = await store.change(actor, { action: "hub.rotate-key", target: "hub" }, async ({ db }) => {
    const oldKeyId = await currentKeyId(db);
    const keyId = keyring.isInFile ? keyring.add(oldKeyId) : keyring.newest;
    if (keyId === undefined || keyId === oldKeyId) {
      throw new Failure("configuration_error", "The hub's key comes from UIP_HUB_KEY, which holds no new one.", {
        instructions: 'Restart the hub with UIP_HUB_KEY="<new key>,<old key>", rotate, and then drop the old key.',
      });
    }
    await requireOnEveryReplica(db, keyId);
    let values = 0;
    for (const table of sealedTables) {
      for await (const id of idsOf(db, table)) {
        const row = await db.selectFrom(table).select(["id", "sealed"]).where("id", "=", id).executeTakeFirstOrThrow();
        await db
          .updateTable(table)
          .set({ sealed: await keyring.seal(keyId, placeOf(table, id), await store.unseal(table, row)) })
          .where("id", "=", id)
          .execute();
        values++;
      }
    }
    await db.updateTable("hub").set({ current_key_id: keyId }).execute();
    return { keyId, values };
  });
  if (keyring.isInFile) {
    // Under the lock again, and for whichever key is current by now: another rotation may have come between.
    await store.write(system, async ({ db }) => {
      keyring.keepOnly(await currentKeyId(db));
    });
  }
  // Whoever has the old key must find nothing that it opens.
  await store.driver.forgetOverwritten?.();
  return { ...rotation, removedCopies: store.driver.isShared ? [] : removeUpgradeCopies(store.driver.location) };
}

/** Writes the key file again if it was deleted, since this process may hold the last copy. True if it did. */
export async function restoreKeyFile({ db, driver, keyring }: Store): Promise<boolean> {
  if (!keyring.isInFile || !existsSync(driver.location) || keyring.ids.length > 0) return false;
  keyring.keepOnly(await currentKeyId(db));
  return true;
}

/** An upgrade keeps a copy of the database in its old format. */
function removeUpgradeCopies(database: string): string[] {
  const copies = readdirSync(dirname(database))
    .filter((name) => name.startsWith(`${basename(database)}.before-format-`))
    .map((name) => join(dirname(database), name));
  for (const copy of copies) rmSync(copy, { force: true });
  return copies;
}

/** A page at a time, since there may be millions of jobs. */
async function* idsOf(db: Db, table: SealedTable): AsyncGenerator<string> {
  const all = db.selectFrom(table).select("id").orderBy("id").limit(1000);
  for (let page = await all.execute(), last = page.at(-1); last; last = page.at(-1)) {
    for (const { id } of page) yield id;
    page = await all.where("id", ">", last.id).execute();
  }
}

async function requireOnEveryReplica(db: Db, keyId: string): Promise<void> {
  const live = await db.selectFrom("replicas").select(["url", "key_ids"]).where("lease_until", ">", now()).execute();
  const behind = live.filter(({ key_ids }) => !key_ids.includes(keyId)).map(({ url }) => url);
  if (behind.length === 0) return;
  throw new Failure("conflict", `Not every replica has the new key: ${behind.join(", ")} could read no secret.`, {
    instructions: 'Restart each with UIP_HUB_KEY="<new key>,<old key>", then rotate. Nothing was changed.',
  });
}
