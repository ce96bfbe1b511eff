import { Failure } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import type { FolderPermission } from "../access/permissions.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { foldName, newIds, type Tables } from "../store/tables.ts";

export type StoredFolder = Tables["folders"];

export async function findFolder(store: Store, by: "id" | "number" | "path_key", value: string): Promise<StoredFolder> {
  const wanted = foldName(value);
  const folder = await store.cached(`folder ${by} ${wanted}`, () =>
    store.db.selectFrom("folders").selectAll().where(by, "=", wanted).executeTakeFirst(),
  );
  if (!folder)
    throw new Failure("not_found", `There is no folder '${value}'.`, { instructions: "See 'uip or folders list'." });
  return folder;
}

/** The folders in which the caller has that permission, by path. */
export async function foldersOf(
  store: Store,
  caller: Caller,
  permission: FolderPermission = "use",
): Promise<StoredFolder[]> {
  const all = await store.cached("folders", () =>
    store.db.selectFrom("folders").selectAll().orderBy("path_key").execute(),
  );
  return all.filter((folder) => caller.may(permission, folder.id));
}

export async function createFolder(
  store: Store,
  actor: Actor,
  name: string,
  description: string,
  parent: StoredFolder | undefined,
): Promise<StoredFolder> {
  const path = parent ? `${parent.path}/${name}` : name;
  const folder = { ...newIds(), parent_id: parent?.id ?? null, name, path, path_key: foldName(path), description };
  await store.change(actor, { action: "folder.create", target: path, folderKey: folder.id }, async ({ db }) => {
    if (await db.selectFrom("folders").select("id").where("path_key", "=", folder.path_key).executeTakeFirst()) {
      throw new Failure("conflict", `There is already a folder '${path}'.`, {
        instructions: "Choose another name.",
        fields: { DisplayName: ["is taken."] },
      });
    }
    await db.insertInto("folders").values(folder).execute();
  });
  return folder;
}

export function deleteFolder(store: Store, actor: Actor, folder: StoredFolder): Promise<void> {
  const event: AuditEvent = { action: "folder.delete", target: folder.path, folderKey: folder.id };
  return store.change(actor, event, async ({ db }) => {
    const contents = await contentsOf(db, folder.id);
    if (contents.length > 0) {
      throw new Failure("conflict", `${folder.path} is not empty: it holds ${contents.join(", ")}.`, {
        instructions: "Delete those first.",
      });
    }
    await db.deleteFrom("jobs").where("folder_key", "=", folder.id).execute();
    await db.deleteFrom("folders").where("id", "=", folder.id).execute();
  });
}

async function contentsOf(db: Db, id: string): Promise<string[]> {
  const contents: string[] = [];
  for (const table of ["servers", "toolsets", "agents", "processes", "assets", "connections"] as const) {
    if (await db.selectFrom(table).select("id").where("folder_key", "=", id).limit(1).executeTakeFirst())
      contents.push(table);
  }
  if (await db.selectFrom("folders").select("id").where("parent_id", "=", id).limit(1).executeTakeFirst())
    contents.push("folders");
  return contents;
}

/** The rows that lie in those folders. One folder is found by its index; for many, a list of keys could outgrow a statement. */
export async function rowsIn<Table extends "servers" | "toolsets" | "agents" | "processes" | "assets" | "connections">(
  db: Db,
  table: Table,
  folders: StoredFolder[],
): Promise<Tables[Table][]> {
  const keys = new Set(folders.map(({ id }) => id));
  const all = db.selectFrom(table as "assets").selectAll();
  const rows = await (keys.size > 1 ? all : all.where("folder_key", "=", folders[0]?.id ?? "")).execute();
  return rows.filter((row) => keys.has(row.folder_key)) as Tables[Table][];
}
