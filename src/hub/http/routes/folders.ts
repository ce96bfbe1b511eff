import type { Folder, FolderPage, folderRoutes } from "../../../api/routes/folders.ts";
import type { Caller } from "../../access/caller.ts";
import { createFolder, deleteFolder, findFolder, foldersOf, type StoredFolder } from "../../folders/folders.ts";
import { applyQuery } from "../../store/odata.ts";
import { foldName } from "../../store/tables.ts";
import type { Handlers } from "./handler.ts";

export const folders: Handlers<typeof folderRoutes> = {
  async navigate({ store, caller, query }) {
    const wanted = foldName(query.searchText ?? "");
    const matches = (await foldersOf(store, caller)).filter((folder) => folder.path_key.includes(wanted));
    return pageOf(caller, matches, query);
  },

  listForCurrentUser: async ({ store, caller, query }) => pageOf(caller, await foldersOf(store, caller), query),

  async list({ store, caller, query }) {
    const visible = await foldersOf(store, caller);
    return applyQuery(
      visible.map((folder) => toFolder(caller, folder)),
      query,
    );
  },

  get: async ({ caller, folder }) => toFolder(caller, folder()),

  async create({ store, caller, body }) {
    const parent = body.ParentId === undefined ? undefined : await findFolder(store, "number", String(body.ParentId));
    return toFolder(caller, await createFolder(store, caller, body.DisplayName, body.Description ?? "", parent));
  },

  delete: ({ store, caller, folder }) => deleteFolder(store, caller, folder()),
};

function pageOf(
  caller: Caller,
  all: StoredFolder[],
  { skip = 0, take = all.length }: { skip?: number; take?: number },
): FolderPage {
  return { PageItems: all.slice(skip, skip + take).map((folder) => toFolder(caller, folder)), Count: all.length };
}

function toFolder(caller: Caller, folder: StoredFolder): Folder {
  return {
    Key: folder.id,
    Id: Number(folder.number),
    DisplayName: folder.name,
    FullyQualifiedName: folder.path,
    Description: folder.description,
    FolderType: "Standard",
    IsPersonal: false,
    ParentKey: folder.parent_id ?? undefined,
    Role: caller.roleIn(folder.id),
  };
}
