import { referencedAssets } from "../../api/asset-references.ts";
import type { Dependent } from "../../api/routes/removals.ts";
import type { Store } from "../store/store.ts";
import { foldName } from "../store/tables.ts";

const kinds = { servers: "server", agents: "agent", processes: "process" } as const;

/** The servers, agents and processes that refer to an asset. */
export async function usesOfAsset(store: Store, folderKey: string, name: string): Promise<Dependent[]> {
  const uses = await store.cached(`asset uses ${folderKey}`, () => usesByAsset(store, folderKey));
  return uses.get(foldName(name)) ?? [];
}

async function usesByAsset(store: Store, folderKey: string): Promise<Map<string, Dependent[]>> {
  const uses = new Map<string, Dependent[]>();
  for (const table of ["servers", "agents", "processes"] as const) {
    const rows = await store.db
      .selectFrom(table as "servers")
      .select(["id", "sealed", table === "processes" ? "name" : "slug as name"])
      .where("folder_key", "=", folderKey)
      .orderBy("name")
      .execute();
    for (const row of rows) {
      // One damaged row must not keep the folder's assets from being listed.
      const settings = await store.unseal<object>(table, row).catch(() => ({}));
      for (const asset of new Set(referencedAssets(settings).map(foldName))) {
        uses.set(asset, [...(uses.get(asset) ?? []), { kind: kinds[table], name: row.name }]);
      }
    }
  }
  return uses;
}
