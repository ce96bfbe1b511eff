import { type CatalogEntity, processTypes } from "../../../api/routes/processes.ts";
import type { Caller } from "../../access/caller.ts";
import { rowsIn, type StoredFolder } from "../../folders/folders.ts";
import { listProcesses } from "../../registry/processes.ts";
import type { Store } from "../../store/store.ts";
import { foldName } from "../../store/tables.ts";

interface Search {
  name: string;
  /** An empty list allows any. */
  types: string[];
  subTypes: string[];
}

interface Entry {
  row: { id: string; name: string; description: string; folder_key: string };
  subType: string;
}

type CatalogFolder = NonNullable<CatalogEntity["folders"]>[number] & Record<string, unknown>;

type Source = (store: Store, folders: StoredFolder[], caller: Caller) => Promise<Entry[]>;

/** By the Resource Catalog's `entityType`. */
const sources: Record<string, Source> = {
  process: async (store, folders) =>
    (await listProcesses(store, folders)).map((row) => ({ row, subType: processTypes[row.category] })),
  mcpserver: async (store, folders) =>
    (await rowsIn(store.db, "servers", folders)).map((row) => ({ row, subType: row.type })),
  async asset(store, folders, caller) {
    const visible = folders.filter(({ id }) => caller.may("edit", id));
    return (await rowsIn(store.db, "assets", visible)).map((row) => ({ row, subType: row.type }));
  },
};

/** What UiPath's Resource Catalog would find, with every field that the Python SDK's model requires. */
export async function searchResourceCatalog(
  store: Store,
  caller: Caller,
  folders: StoredFolder[],
  { name, types, subTypes }: Search,
): Promise<CatalogEntity[]> {
  // A hub keeps no index, so each entry is as of now.
  const common = {
    timestamp: new Date().toISOString(),
    accountKey: store.identity.organizationId,
    tenantKey: store.identity.tenantId,
  };
  const described = new Map(folders.map((folder) => [folder.id, [{ ...describeFolder(folder), ...common }]]));
  const found = Object.entries(sources)
    .filter(([entityType]) => isAmong(types, entityType))
    .map(async ([entityType, source]) =>
      (await source(store, folders, caller))
        .filter(({ row, subType }) => foldName(row.name).includes(foldName(name)) && isAmong(subTypes, subType))
        .sort((a, b) => a.row.name.localeCompare(b.row.name) || a.row.id.localeCompare(b.row.id))
        .map(({ row, subType }) => ({
          entityKey: row.id,
          name: row.name,
          description: row.description,
          entityType,
          entitySubType: subType,
          scope: "Folder",
          searchState: "Available",
          folderKey: row.folder_key,
          folderKeys: [row.folder_key],
          folders: described.get(row.folder_key),
          ...common,
        })),
    );
  return (await Promise.all(found)).flat();
}

function describeFolder({ id, number, name, path }: StoredFolder): CatalogFolder {
  return { id: Number(number), key: id, code: id, displayName: name, fullyQualifiedName: path, path, type: "Standard" };
}

function isAmong(wanted: string[], value: string): boolean {
  return wanted.length === 0 || wanted.some((one) => one.toLowerCase() === value.toLowerCase());
}
