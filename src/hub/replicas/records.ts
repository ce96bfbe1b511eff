import { type Db, type Store, system } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";

export interface ReplicaRecord {
  id: string;
  /** Where other replicas reach it. */
  url: string;
  secret: string;
}

export const leaseMs = 20_000;
const forgottenAfterMs = 3_600_000;

export function liveReplicas(db: Db): Promise<Tables["replicas"][]> {
  return db.selectFrom("replicas").selectAll().where("lease_until", ">", now()).orderBy("url").execute();
}

export async function otherReplicas(store: Store, ownId: string): Promise<ReplicaRecord[]> {
  const others = (await liveReplicas(store.db)).filter(({ id }) => id !== ownId);
  return Promise.all(
    others.map(async (row) => ({ id: row.id, url: row.url, secret: await store.unseal<string>("replicas", row) })),
  );
}

/** Renews a replica's lease, or adds the replica if it has no row. */
export async function registerReplica(store: Store, { id, url, secret }: ReplicaRecord): Promise<void> {
  const lease = { lease_until: now(leaseMs) };
  if (await store.db.updateTable("replicas").set(lease).where("id", "=", id).returning("id").executeTakeFirst()) return;
  await store.write(system, async ({ db, seal }) => {
    await db.deleteFrom("replicas").where("lease_until", "<", now(-forgottenAfterMs)).execute();
    await db.deleteFrom("homes").where("replica_id", "not in", db.selectFrom("replicas").select("id")).execute();
    const row = { id, url, ...lease, key_ids: store.keyring.ids.join(" "), sealed: await seal("replicas", id, secret) };
    await db.insertInto("replicas").values(row).execute();
  });
}

export async function recordedHome({ db }: Store, id: string): Promise<string | undefined> {
  return (await db.selectFrom("homes").select("replica_id").where("id", "=", id).executeTakeFirst())?.replica_id;
}

/** Makes `claimant` the home if there is none, or it is one of those that are `gone`. Returns the home. */
export async function claimHome(store: Store, id: string, claimant: string, gone: string[]): Promise<string> {
  const home = await recordedHome(store, id);
  if (home && !gone.includes(home)) return home;
  // Of several that claim at once, one wins, and the others read its claim.
  await store.db
    .insertInto("homes")
    .values({ id, replica_id: claimant })
    .onConflict((row) =>
      row
        .column("id")
        .doUpdateSet({ replica_id: claimant })
        .where("homes.replica_id", "=", home ?? ""),
    )
    .execute();
  return claimHome(store, id, claimant, gone);
}

export async function unregisterReplica(store: Store, replicaId: string): Promise<void> {
  await store.db.deleteFrom("replicas").where("id", "=", replicaId).execute();
}
