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
    const row = { id, url, ...lease, key_ids: store.keyring.ids.join(" "), sealed: await seal("replicas", id, secret) };
    await db.insertInto("replicas").values(row).execute();
  });
}

export async function unregisterReplica(store: Store, replicaId: string): Promise<void> {
  await store.db.deleteFrom("replicas").where("id", "=", replicaId).execute();
}
