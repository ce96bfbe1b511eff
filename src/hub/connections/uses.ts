import type { Dependent } from "../../api/routes/removals.ts";
import type { Caller } from "../access/caller.ts";
import type { Db, Store } from "../store/store.ts";

interface Use {
  connectionId: string | null;
  folderKey: string;
  dependent: Dependent;
}

/** The servers and agents that have a connection as their default, and the users who have chosen it for one. */
export async function usesOfConnection(store: Store, caller: Caller, id: string): Promise<Dependent[]> {
  const all = await store.cached("connection uses", async () =>
    Map.groupBy(await allUses(store.db), ({ connectionId }) => connectionId),
  );
  return (all.get(id) ?? []).filter(({ folderKey }) => caller.may("use", folderKey)).map(({ dependent }) => dependent);
}

async function allUses(db: Db): Promise<Use[]> {
  const uses: Use[] = [];
  for (const kind of ["server", "agent"] as const) {
    const targets = db
      .selectFrom(`${kind}s as target` as "servers as target")
      .innerJoin("folders", "folders.id", "target.folder_key")
      .select(["target.slug as name", "folders.path as folder", "folders.id as folderKey"])
      .orderBy("target.slug_key");
    const defaults = await targets
      .select("target.connection_id as connectionId")
      .where("target.connection_id", "is not", null)
      .execute();
    const choices = await targets
      .innerJoin("user_connections", "user_connections.target_id", "target.id")
      .innerJoin("users", "users.id", "user_connections.user_id")
      .select(["user_connections.connection_id as connectionId", "users.name as owner"])
      .orderBy("users.name_key")
      .execute();
    for (const { connectionId, folderKey, ...named } of [...defaults, ...choices]) {
      uses.push({
        connectionId,
        folderKey,
        dependent: { kind: "owner" in named ? "user-connection" : kind, ...named },
      });
    }
  }
  return uses;
}
