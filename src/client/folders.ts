import { type Folder, type FolderPage, folderRoutes } from "../api/routes/folders.ts";
import { isGuid } from "../api/schema.ts";
import { Failure, hasCode } from "../diagnostics/failure.ts";
import { didYouMean, similarNames } from "../diagnostics/spelling.ts";
import type { Client } from "./client.ts";
import { type Page, pageSizeFor, readAllOData, readAllPages } from "./paging.ts";

export function findFolder(client: Client, keyOrPath: string): Promise<Folder> {
  if (!isGuid(keyOrPath)) return findFolderByPath(client, keyOrPath);
  return client.send(folderRoutes.get, { params: { key: keyOrPath.toLowerCase() } });
}

/** An exact full path wins; then a full path in any case; then a name, if only one folder has it. */
export async function findFolderByPath(client: Client, typed: string): Promise<Folder> {
  const path = typed
    .normalize()
    .trim()
    .replace(/^\/|\/$/g, "");
  if (path === "") {
    throw new Failure("invalid_argument", "The folder's path is empty.", {
      reason: "MissingInput",
      instructions: seeFolders,
    });
  }
  const folders = (await listFolders(client, path.split("/").at(-1))).filter(isShared);
  const same = (name: string): boolean => name.normalize().toLowerCase() === path.toLowerCase();
  const tiers = [
    folders.filter((folder) => folder.FullyQualifiedName === path),
    folders.filter((folder) => same(folder.FullyQualifiedName)),
    folders.filter((folder) => same(folder.DisplayName)),
  ];
  const matches = tiers.find((tier) => tier.length > 0) ?? [];
  if (matches.length > 1) throw ambiguous(path, matches);
  if (matches[0]) return matches[0];
  throw noSuchFolder(path, await listFolders(client));
}

/** Every folder that the login can see. `searchText` filters by name, but a server may ignore it. */
export async function listFolders(client: Client, searchText?: string): Promise<Folder[]> {
  const pageSize = pageSizeFor(client);
  const navigate = (): Promise<Folder[]> =>
    readAllPages(
      (skip, take) => client.send(folderRoutes.navigate, { query: { searchText, skip, take } }).then(toPage),
      pageSize,
    );
  if (client.target === "hub") return navigate();

  // A tenant refuses the first route to applications, and the other two to some scopes and roles.
  const routesToTry = [
    ...(client.login.method === "application" ? [] : [navigate]),
    () =>
      readAllPages((skip, take) =>
        client.send(folderRoutes.listForCurrentUser, { query: { skip, take } }).then(toPage),
      ),
    () => readAllOData(client, (query) => client.send(folderRoutes.list, { query })),
  ];
  for (const list of routesToTry) {
    try {
      return await list();
    } catch (error) {
      if (!hasCode(error, "permission_denied")) throw error;
    }
  }
  throw new Failure("permission_denied", "Forbidden (403). This login may not list folders.", {
    instructions: "Name the folder with --folder-key, or log in with the scope OR.Folders.Read.",
    http: { status: 403 },
  });
}

const seeFolders = "'uip or folders list' shows the folders that you can see.";

function toPage({ PageItems, Count }: FolderPage): Page<Folder> {
  return { items: PageItems, total: Count };
}

/** A personal workspace is found only by its key. */
function isShared({ FolderType, IsPersonal }: Folder): boolean {
  return FolderType !== "Personal" && !IsPersonal;
}

function ambiguous(path: string, matches: Folder[]): Failure {
  const paths = matches.slice(0, 10).map((folder) => `'${folder.FullyQualifiedName}'`);
  return new Failure("invalid_argument", `${matches.length} folders are named '${path}'.`, {
    instructions: `Give the full path or the key of one, such as ${paths.join(", ")}.`,
    data: { candidates: matches.map(({ Key, FullyQualifiedName }) => ({ key: Key, path: FullyQualifiedName })) },
  });
}

function noSuchFolder(path: string, folders: Folder[]): Failure {
  const workspace = folders.find((folder) => !isShared(folder) && folder.FullyQualifiedName === path);
  if (workspace) {
    return new Failure("not_found", `'${path}' is a personal workspace, which is found only by its key.`, {
      instructions: `Use the key ${workspace.Key}.`,
    });
  }
  const shared = folders.filter(isShared);
  const paths = shared.map((folder) => folder.FullyQualifiedName);
  const [nearestName] = similarNames(
    path.split("/").at(-1) ?? "",
    shared.map((folder) => folder.DisplayName),
  );
  const byName = shared.find((folder) => folder.DisplayName === nearestName);
  const suggestion = didYouMean(path, paths) || (byName ? ` Did you mean '${byName.FullyQualifiedName}'?` : "");
  return new Failure("not_found", `No folder '${path}' was found.${suggestion}`, { instructions: seeFolders });
}
