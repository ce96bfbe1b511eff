import type { Folder, FolderPage, folderRoutes } from "../../../api/routes/folders.ts";
import { type Caller, roleIn } from "../../access/caller.ts";
import { createFolder, deleteFolder, findFolder, foldersOf, type StoredFolder } from "../../folders/folders.ts";
import { applyQuery } from "../../store/odata.ts";
import { foldName } from "../../store/tables.ts";
import type { Handlers } from "./handler.ts";

export const folders: Handlers<typeof folderRoutes> = {
  async navigate({ hub, caller, query }) {
    const wanted = foldName(query.searchText ?? "");
    const matches = (await foldersOf(hub, caller)).filter((folder) => folder.path_key.includes(wanted));
    return pageOf(caller, matches, query);
  },

  listForCurrentUser: async ({ hub, caller, query }) => pageOf(caller, await foldersOf(hub, caller), query),

  async list({ hub, caller, query }) {
    const visible = await foldersOf(hub, caller);
    return applyQuery(
      visible.map((folder) => toFolder(caller, folder)),
      query,
    );
  },

  get: async ({ caller, folder }) => toFolder(caller, folder()),

  async create({ hub, caller, body }) {
    const parent = body.ParentId === undefined ? undefined : await findFolder(hub, "number", String(body.ParentId));
    return toFolder(caller, await createFolder(hub, body.DisplayName, body.Description ?? "", parent));
  },

  delete: ({ hub, folder }) => deleteFolder(hub, folder()),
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
    Role: roleIn(caller, folder.id),
  };
}
