import { folderKeyHeader, type Route } from "../../api/route.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { findFolder, type StoredFolder } from "../folders/folders.ts";
import type { Store } from "../store/store.ts";

const tables = { asset: "assets", process: "processes", job: "jobs", connection: "connections" } as const;

/** The folder of what the path names, else the one in the headers. */
export async function folderConcerned(
  store: Store,
  request: Request,
  { about }: Route,
  params: Record<string, string>,
): Promise<StoredFolder | undefined> {
  if (!about) return folderInHeaders(store, request.headers);
  const identifier = (Object.values(params)[0] ?? "").toLowerCase();
  if (about === "approval") {
    const { folderOfApproval } = await import("../gateway/rules/approvals.ts");
    return findFolder(store, "id", await folderOfApproval(store.db, identifier));
  }
  const by = /^\d+$/.test(identifier) && about !== "connection" ? "number" : "id";
  if (about === "folder") return findFolder(store, by, identifier);
  const row = await store.db
    .selectFrom(tables[about] as "assets")
    .select("folder_key")
    .where(by, "=", identifier)
    .executeTakeFirst();
  if (!row)
    throw new Failure("not_found", `There is no ${about} '${identifier}'.`, {
      instructions: `Check its key in the list of ${tables[about]}.`,
    });
  return findFolder(store, "id", row.folder_key);
}

export function folderRequired(): Failure {
  return new Failure("invalid_argument", "Folder key is required.", {
    instructions: "Pass --folder-path or --folder-key, or send X-UIPATH-FolderKey.",
  });
}

/** UiPath's clients name a folder in four ways, and may send more than one; the key is the explicit choice. */
function folderInHeaders(store: Store, headers: Headers): Promise<StoredFolder> | undefined {
  const key = headers.get(folderKeyHeader);
  if (key) return findFolder(store, "id", key);
  const encoded = headers.get("x-uipath-folderpath-encoded");
  const path = encoded ? Buffer.from(encoded, "base64").toString("utf16le") : headers.get("x-uipath-folderpath");
  if (path) return findFolder(store, "path_key", path);
  const number = headers.get("x-uipath-organizationunitid");
  return number ? findFolder(store, "number", number) : undefined;
}
