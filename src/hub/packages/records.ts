// Packages in the database, where every replica and every backup has them. A bundle is kept in small chunks, so that no
// statement takes long. A package lasts while a server or a lease uses it.

import { open } from "node:fs/promises";
import { labelOf, type PackageReference } from "../../api/package.ts";
import type { LeasedPackage, Package } from "../../api/routes/packages.ts";
import { nextTurn } from "../../children/turns.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { inputsOf, type Manifest, programsOf } from "../../packages/manifest.ts";
import { shortName, summaryOf } from "../../packages/names.ts";
import { type Actor, type Db, type Store, system } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";

interface StoredPackage {
  id: string;
  reference: PackageReference;
  /** Of the bundle, in hexadecimal. */
  sha256: string;
  manifest: Manifest;
}

const chunkBytes = 192 * 1024;
export const leaseMs = 3_600_000;

export async function listPackages({ db }: Store): Promise<Package[]> {
  const rows = await db.selectFrom("packages").selectAll().where("integrity", "is not", null).execute();
  return rows.map((row) => toPackage(fromRow(row)));
}

export async function findPackage(db: Db, integrity: string): Promise<StoredPackage> {
  const row = await db.selectFrom("packages").selectAll().where("integrity", "=", integrity).executeTakeFirst();
  if (row) return fromRow(row);
  throw new Failure("not_found", `The hub has no package with the hash ${integrity}.`, {
    instructions: "Bring it with 'uip agenthub mcp add' or 'uip agenthub mcp upgrade'.",
  });
}

/** Stores a bundle that has been checked. If the hub has a package of that integrity already, it keeps that one. */
export async function storePackage(
  store: Store,
  actor: Actor,
  file: string,
  { reference, sha256, manifest }: Omit<StoredPackage, "id">,
  signal: AbortSignal,
): Promise<LeasedPackage> {
  const { integrity } = reference;
  const [id, lease] = [crypto.randomUUID(), crypto.randomUUID()];
  const use = (db: Db, packageId: string): Promise<unknown> =>
    db
      .insertInto("package_uses")
      .values({ id: lease, package_id: packageId, server_id: null, expires_at: now(leaseMs) })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ package_id: packageId }))
      .execute();
  const leaseExisting = async (db: Db): Promise<boolean> => {
    const row = await db.selectFrom("packages").select("id").where("integrity", "=", integrity).executeTakeFirst();
    if (row) await use(db, row.id);
    return row !== undefined;
  };

  const isNew = await store.write(actor, async ({ db }) => {
    if (await leaseExisting(db)) return false;
    await db
      .insertInto("packages")
      .values({ id, integrity: null, sha256, manifest: JSON.stringify(manifest) })
      .execute();
    await use(db, id);
    return true;
  });
  try {
    if (isNew) {
      await writeChunks(store.db, id, file, signal);
      await store.write(actor, async ({ db, audit }) => {
        if (await leaseExisting(db)) return;
        await db.updateTable("packages").set({ integrity }).where("id", "=", id).execute();
        await audit({ action: "package.add", target: labelOf(reference), detail: integrity });
      });
    }
    // The stored bundle may have been packed with another program as its default.
    return { ...toPackage(await findPackage(store.db, integrity)), programs: programsOf(manifest), lease };
  } catch (error) {
    await endLease(store, lease);
    throw error;
  }
}

/** Ends a lease. With an `actor`, it also writes an audit row. */
export async function endLease(store: Store, lease: string, actor?: Actor): Promise<void> {
  await store.write(actor ?? system, async ({ db, audit }) => {
    const held = db.deleteFrom("package_uses").where("id", "=", lease).where("server_id", "is", null);
    const ended = await held.returning("package_id").executeTakeFirst();
    if (!ended || !actor) return;
    const row = await db
      .selectFrom("packages")
      .selectAll()
      .where("id", "=", ended.package_id)
      .executeTakeFirstOrThrow();
    await audit({ action: "package.release", target: labelOf(fromRow(row).reference) });
  });
  await freeUnusedPackages(store);
}

/** Replaces the list of packages that a server uses. */
export async function setPackageUses(db: Db, serverId: string, used: PackageReference[]): Promise<void> {
  await db.deleteFrom("package_uses").where("server_id", "=", serverId).execute();
  for (const { integrity } of used) {
    const { id } = await findPackage(db, integrity);
    await db
      .insertInto("package_uses")
      .values({ id: crypto.randomUUID(), package_id: id, server_id: serverId, expires_at: null })
      .execute();
  }
}

export async function freeUnusedPackages(store: Store): Promise<void> {
  // Clear the hash first, so that nothing finds the package while its chunks are deleted.
  const unused = await store.write(system, async ({ db }) => {
    await db.deleteFrom("package_uses").where("expires_at", "<", now()).execute();
    const used = db.selectFrom("package_uses").select("package_id");
    return db.updateTable("packages").set({ integrity: null }).where("id", "not in", used).returning("id").execute();
  });
  const { db } = store;
  for (const { id } of unused) {
    for (const { position } of await positionsOf(db, id)) {
      await db.deleteFrom("package_chunks").where("package_id", "=", id).where("position", "=", position).execute();
      await nextTurn();
    }
    await db.deleteFrom("packages").where("id", "=", id).execute();
  }
}

/** Writes a package's bundle to a file. Throws a Failure unless it is the one that was stored. */
export async function copyBundle({ db }: Store, { id, reference, sha256 }: StoredPackage, file: string): Promise<void> {
  await using target = await open(file, "w", 0o600);
  const hasher = new Bun.CryptoHasher("sha256");
  const chunks = db.selectFrom("package_chunks").select("data").where("package_id", "=", id);
  for (const { position } of await positionsOf(db, id)) {
    const chunk = await chunks.where("position", "=", position).executeTakeFirst();
    const bytes = Uint8Array.fromBase64(chunk?.data ?? "");
    hasher.update(bytes);
    await target.writeFile(bytes);
  }
  if (hasher.digest("hex") === sha256) return;
  throw new Failure("configuration_error", `The hub's copy of ${labelOf(reference)} does not match its hash.`, {
    instructions: "Restore the hub from a backup, or delete the servers that use it and add them again.",
  });
}

async function writeChunks(db: Db, id: string, file: string, signal: AbortSignal): Promise<void> {
  const bundle = Bun.file(file);
  for (let position = 0; position * chunkBytes < bundle.size; position++) {
    signal.throwIfAborted();
    const bytes = await bundle.slice(position * chunkBytes, (position + 1) * chunkBytes).bytes();
    await db.insertInto("package_chunks").values({ package_id: id, position, data: bytes.toBase64() }).execute();
    await nextTurn();
  }
}

function positionsOf(db: Db, id: string): Promise<{ position: number }[]> {
  return db.selectFrom("package_chunks").select("position").where("package_id", "=", id).orderBy("position").execute();
}

function fromRow({ id, integrity, sha256, manifest: json }: Tables["packages"]): StoredPackage {
  const manifest: Manifest = JSON.parse(json);
  const reference = { name: manifest.name, version: manifest.version, integrity: integrity ?? "" };
  return { id, reference, sha256, manifest };
}

function toPackage({ reference, manifest }: StoredPackage): Package {
  return {
    package: reference,
    title: shortName(manifest.name),
    description: summaryOf(manifest.description),
    programs: programsOf(manifest),
    inputs: inputsOf(manifest),
  };
}
