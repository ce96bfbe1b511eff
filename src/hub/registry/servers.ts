import type { Isolation, Server } from "../../api/server.ts";
import type { ServerTypeName } from "../../api/server-types/index.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import { rowsIn, type StoredFolder } from "../folders/folders.ts";
import type { Hub } from "../hub.ts";
import { foldName, now, type Tables } from "../store/tables.ts";
import { openRegistration, type StoredRegistration } from "./registrations.ts";

export interface StoredServer<Settings = Record<string, unknown>> extends StoredRegistration<Settings> {
  version: string;
  type: ServerTypeName;
  pinTools: boolean;
  isolation: Isolation;
  status: 0 | 1;
  lastFailure?: Server["lastFailure"];
  toolCount: number;
  /** How often a restart was asked for. Being configuration, it reaches every process that runs the server. */
  restarts: number;
}

export async function listServers(hub: Hub, folders: StoredFolder[]): Promise<StoredServer[]> {
  const rows = await rowsIn(hub.store.db, "servers", folders);
  rows.sort((a, b) => (a.slug_key < b.slug_key ? -1 : 1));
  return Promise.all(rows.map((row) => fromRow(hub, row)));
}

export async function serverBySlug(hub: Hub, folderKey: string, slug: string): Promise<StoredServer | undefined> {
  const row = await hub.store.db
    .selectFrom("servers")
    .selectAll()
    .where("folder_key", "=", folderKey.toLowerCase())
    .where("slug_key", "=", foldName(slug))
    .executeTakeFirst();
  return row && fromRow(hub, row);
}

export async function serverById(hub: Hub, id: string): Promise<StoredServer | undefined> {
  const row = await hub.store.db.selectFrom("servers").selectAll().where("id", "=", id).executeTakeFirst();
  return row && fromRow(hub, row);
}

/** Read afresh each time. Cache it with `store.cached`, but then not for its status, which is not configuration. */
export async function findServer(hub: Hub, folderKey: string, slug: string): Promise<StoredServer> {
  const server = await serverBySlug(hub, folderKey, slug);
  if (server) return server;
  const others = await hub.store.db
    .selectFrom("servers")
    .select("slug")
    .where("folder_key", "=", folderKey)
    .limit(2000)
    .execute();
  throw noSuchServer(slug, others);
}

export function noSuchServer(slug: string, others: { slug: string }[]): Failure {
  const suggestion = didYouMean(
    slug,
    others.map((other) => other.slug),
  );
  return new Failure("not_found", `There is no MCP server '${slug}' in this folder.${suggestion}`, {
    instructions: "See 'uip agenthub mcp list --all-folders'.",
  });
}

export function deleteServer(hub: Hub, { id }: StoredServer): Promise<void> {
  return hub.store.change(async ({ db }) => {
    await db.deleteFrom("user_connections").where("target_id", "=", id).execute();
    await db.deleteFrom("servers").where("id", "=", id).execute();
  });
}

export async function requestRestart(hub: Hub, { id }: StoredServer): Promise<void> {
  await hub.store.change(({ db }) =>
    db
      .updateTable("servers")
      .set((column) => ({ restarts: column("restarts", "+", 1) }))
      .where("id", "=", id)
      .execute(),
  );
}

/** What `settle` put aside for this server. */
export async function attachmentOf<Attachment>(hub: Hub, { id }: { id: string }): Promise<Attachment | undefined> {
  const row = await hub.store.db.selectFrom("attachments").selectAll().where("id", "=", id).executeTakeFirst();
  return row && hub.store.open<Attachment>(row);
}

/** Notes how the last attempt to reach a server went. The failure must already be scrubbed of secrets. */
export async function recordReachability(
  hub: Hub,
  { id }: { id: string },
  failure?: { message: string; stderr?: string },
): Promise<void> {
  const update = hub.store.db.updateTable("servers").where("id", "=", id);
  if (!failure) {
    await update.set({ status: 1, last_failure: null }).where("status", "=", 0).execute();
    return;
  }
  const lastFailure = { at: now(), message: failure.message, stderr: failure.stderr || undefined };
  await update.set({ status: 0, last_failure: JSON.stringify(lastFailure) }).execute();
}

async function fromRow(hub: Hub, row: Tables["servers"]): Promise<StoredServer> {
  return {
    ...(await openRegistration<StoredServer["settings"]>(hub, row)),
    version: row.version,
    type: row.type as ServerTypeName,
    pinTools: row.pin_tools === 1,
    isolation: row.isolation as Isolation,
    status: row.status === 1 ? 1 : 0,
    lastFailure: row.last_failure ? JSON.parse(row.last_failure) : undefined,
    toolCount: row.tool_count,
    restarts: row.restarts,
  };
}
