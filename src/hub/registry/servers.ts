import { agentHub } from "../../api/route.ts";
import type { ReadOnlyMarks, Rule } from "../../api/rule.ts";
import type { Isolation } from "../../api/server.ts";
import type { ServerTypeName } from "../../api/server-types/index.ts";
import type { ToolFilter } from "../../api/tool-filter.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { McpAddress } from "../access/scope.ts";
import { revokeTokensFor } from "../access/tokens.ts";
import { rowsIn, type StoredFolder } from "../folders/folders.ts";
import type { Actor, Store } from "../store/store.ts";
import { foldName, type Tables } from "../store/tables.ts";
import { readGuardrails, type StoredGuardrail } from "./guardrails.ts";
import { changedNow, deleteRegistration, openRegistration, type StoredRegistration } from "./registrations.ts";

export interface StoredServer<Settings = Record<string, unknown>> extends StoredRegistration<Settings> {
  version: string;
  type: ServerTypeName;
  pinTools: boolean;
  toolFilter?: ToolFilter;
  rules?: Rule[];
  readOnlyTools?: ReadOnlyMarks;
  /**
   * The tools whose `readOnlyHint` counts. It is set when the server changes its tools by itself, so that it cannot
   * make more of them read-only.
   */
  acceptedReadOnly?: ReadonlySet<string>;
  guardrails?: StoredGuardrail[];
  isolation: Isolation;
  toolCount: number;
  /** How many restarts were requested. It is stored so that every process that runs the server sees a new one. */
  restarts: number;
  /** How many of those were forced, and so do not wait for calls. */
  forcedRestarts: number;
}

export function mcpUrlOf(baseUrl: string, { folderKey, slug }: McpAddress): string {
  return `${baseUrl}${agentHub}/mcp/${folderKey}${slug ? `/${slug}` : ""}`;
}

export async function listServers(store: Store, folders: StoredFolder[]): Promise<StoredServer[]> {
  const rows = await rowsIn(store.db, "servers", folders);
  rows.sort((a, b) => (a.slug_key < b.slug_key ? -1 : 1));
  return Promise.all(rows.map((row) => fromRow(store, row)));
}

export async function serverBySlug(store: Store, folderKey: string, slug: string): Promise<StoredServer | undefined> {
  const row = await store.db
    .selectFrom("servers")
    .selectAll()
    .where("folder_key", "=", folderKey.toLowerCase())
    .where("slug_key", "=", foldName(slug))
    .executeTakeFirst();
  return row && fromRow(store, row);
}

export async function serverById(store: Store, id: string): Promise<StoredServer | undefined> {
  const row = await store.db.selectFrom("servers").selectAll().where("id", "=", id).executeTakeFirst();
  return row && fromRow(store, row);
}

/** As of the present configuration. */
export function currentServer(store: Store, id: string): Promise<StoredServer | undefined> {
  return store.cached(`server ${id}`, () => serverById(store, id));
}

export async function findServer(store: Store, folderKey: string, slug: string): Promise<StoredServer> {
  const server = await serverBySlug(store, folderKey, slug);
  if (server) return server;
  const others = await store.db
    .selectFrom("servers")
    .select("slug")
    .where("folder_key", "=", folderKey)
    .limit(2000)
    .execute();
  throw noSuchServer(slug, others);
}

export function noSuchServer(slug: string, others: { slug: string }[] = []): Failure {
  const slugs = others.map((other) => other.slug);
  return new Failure("not_found", `There is no MCP server '${slug}' in this folder.${didYouMean(slug, slugs)}`, {
    instructions: "See 'uip agenthub mcp list --all-folders'.",
  });
}

export function deleteServer(store: Store, actor: Actor, { id, slug, folderKey }: StoredServer): Promise<void> {
  return store.change(actor, { action: "server.delete", target: slug, folderKey }, async ({ db }) => {
    await revokeTokensFor(db, { folderKey, slug });
    await deleteRegistration(db, "servers", id);
  });
}

export async function deactivateServer(store: Store, actor: Actor, server: StoredServer): Promise<void> {
  const { id, slug, folderKey, isActive } = server;
  if (!isActive) return;
  const inactive = { is_active: 0, ...changedNow() };
  await store.change(actor, { action: "server.update", target: slug, folderKey, fields: ["isActive"] }, ({ db }) =>
    db.updateTable("servers").set(inactive).where("id", "=", id).execute(),
  );
}

export async function requestRestart(
  store: Store,
  actor: Actor,
  server: StoredServer,
  { force = false } = {},
): Promise<void> {
  const { id, slug, folderKey } = server;
  await store.change(actor, { action: "server.restart", target: slug, folderKey }, ({ db }) =>
    db
      .updateTable("servers")
      .set((column) => ({
        restarts: column("restarts", "+", 1),
        forced_restarts: column("forced_restarts", "+", Number(force)),
      }))
      .where("id", "=", id)
      .execute(),
  );
}

/** The `attachment` that this server's adapter returned when it was last saved or refreshed. */
export async function attachmentOf<Attachment>(store: Store, { id }: { id: string }): Promise<Attachment | undefined> {
  const row = await store.db.selectFrom("attachments").selectAll().where("id", "=", id).executeTakeFirst();
  return row && store.unseal<Attachment>("attachments", row);
}

async function fromRow(store: Store, row: Tables["servers"]): Promise<StoredServer> {
  return {
    ...(await openRegistration<StoredServer["settings"]>(store, "servers", row)),
    version: row.version,
    type: row.type as ServerTypeName,
    pinTools: row.pin_tools === 1,
    toolFilter: row.tool_filter ? JSON.parse(row.tool_filter) : undefined,
    rules: row.rules ? JSON.parse(row.rules) : undefined,
    readOnlyTools: row.read_only_marks ? JSON.parse(row.read_only_marks) : undefined,
    acceptedReadOnly: row.accepted_read_only ? new Set(JSON.parse(row.accepted_read_only)) : undefined,
    guardrails: row.is_guarded ? await readGuardrails(store, row.id) : undefined,
    isolation: row.isolation as Isolation,
    toolCount: row.tool_count,
    restarts: row.restarts,
    forcedRestarts: row.forced_restarts,
  };
}
