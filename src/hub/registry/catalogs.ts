import { type Store, system } from "../store/store.ts";
import type { StoredServer } from "./servers.ts";

/** What a server lists besides its tools, each item as its JSON text. */
export interface Catalog {
  prompts?: string[];
  resources?: string[];
  resourceTemplates?: string[];
  /** The schemes of its resources' URIs. They route a read to the server without revealing any user's URIs. */
  schemes?: string[];
}

/** By server id, as one user sees them. */
export async function catalogsIn(store: Store, folderKey: string, userId: string): Promise<Map<string, Catalog>> {
  const rows = await store.db
    .selectFrom("catalogs")
    .innerJoin("servers", "servers.id", "server_id")
    .select(["catalogs.id", "catalogs.sealed", "server_id", "user_id"])
    .where("folder_key", "=", folderKey)
    .where((where) => where.or([where("user_id", "is", null), where("user_id", "=", userId)]))
    .execute();
  const catalogs = new Map<string, Catalog>();
  for (const row of rows) {
    const [part, other] = [await store.unseal<Catalog>("catalogs", row), catalogs.get(row.server_id)];
    catalogs.set(row.server_id, row.user_id ? { ...other, ...part } : { ...part, ...other });
  }
  return catalogs;
}

/** Writes only what differs, since each write raises the revision. */
export async function saveCatalog(store: Store, server: StoredServer, userId: string, whole: Catalog): Promise<void> {
  const { shared, own } = await partsOf(store, server, userId, whole);
  const parts = [
    { id: server.id, user_id: null, catalog: shared },
    { id: `${server.id}/${userId}`, user_id: userId, catalog: own },
  ];
  for (const { id, user_id, catalog } of parts) {
    const row = await store.db.selectFrom("catalogs").selectAll().where("id", "=", id).executeTakeFirst();
    if (!catalog || Bun.deepEquals(catalog, row ? await store.unseal("catalogs", row) : {})) continue;
    await store.change(system, { action: "server.list", target: server.slug }, async ({ db, seal, omit }) => {
      // No setting changes, so it needs no audit row.
      omit();
      if (!(await db.selectFrom("servers").select("id").where("id", "=", server.id).executeTakeFirst())) return;
      const sealed = await seal("catalogs", id, catalog);
      await db
        .insertInto("catalogs")
        .values({ id, server_id: server.id, user_id, sealed })
        .onConflict((conflict) => conflict.column("id").doUpdateSet({ sealed }))
        .execute();
    });
  }
}

/**
 * Splits a catalog into what all users see and what only this one does. Resources are private unless the server is
 * shared, and everything is private if the user has their own connection.
 */
async function partsOf(
  { db }: Store,
  { id, isolation }: StoredServer,
  userId: string,
  whole: Catalog,
): Promise<{ shared?: Catalog; own: Catalog }> {
  const connections = db.selectFrom("user_connections").select("user_id").where("target_id", "=", id);
  if (await connections.where("user_id", "=", userId).executeTakeFirst()) return { own: whole };
  const { resources, ...definitions } = whole;
  return isolation === "shared" ? { shared: whole, own: {} } : { shared: definitions, own: { resources } };
}
