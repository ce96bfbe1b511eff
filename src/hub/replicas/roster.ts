import type { Hub } from "../hub.ts";
import type { Db } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";

export interface Member {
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

export async function otherMembers(hub: Hub): Promise<Member[]> {
  const others = (await liveReplicas(hub.store.db)).filter(({ id }) => id !== hub.replicaId);
  return Promise.all(
    others.map(async (row) => ({ id: row.id, url: row.url, secret: await hub.store.open<string>(row) })),
  );
}

/** Renews a replica's lease, or enters it. */
export async function enrol({ store }: Hub, { id, url, secret }: Member): Promise<void> {
  const lease = { lease_until: now(leaseMs) };
  if (await store.db.updateTable("replicas").set(lease).where("id", "=", id).returning("id").executeTakeFirst()) return;
  await store.write(async ({ db, seal }) => {
    await db.deleteFrom("replicas").where("lease_until", "<", now(-forgottenAfterMs)).execute();
    const row = { id, url, ...lease, key_ids: store.keyring.ids.join(" "), sealed: await seal(id, secret) };
    await db.insertInto("replicas").values(row).execute();
  });
}

export async function withdraw({ store, replicaId }: Hub): Promise<void> {
  await store.db.deleteFrom("replicas").where("id", "=", replicaId).execute();
}
