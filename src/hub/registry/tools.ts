import type { Tool } from "../../api/tool.ts";
import { isEnabled, type ToolFilter } from "../../api/tool-filter.ts";
import { isRecord, parseExactly } from "../../formats/json.ts";
import { differences, type ToolDefinition } from "../../mcp/tools.ts";
import { batches, type Db, type Store, system } from "../store/store.ts";
import { now } from "../store/tables.ts";
import { claimsReadOnly, isReadOnly, type ReadOnlyBasis } from "./read-only.ts";

/** What a hand-picked process adds to its tool's definition. */
type ToolResource = Pick<Tool, "name" | "processType" | "metadata"> & {
  targetIdentifier: string;
  targetFolderKey: string;
};

export interface ToolDraft {
  definition: ToolDefinition;
  resource?: ToolResource;
}

export interface StoredTool extends ToolDraft {
  id: string;
  createdAt: string;
  updatedAt: string;
}

export async function readTools(db: Db, serverId: string): Promise<StoredTool[]> {
  const rows = await db.selectFrom("tools").selectAll().where("server_id", "=", serverId).orderBy("position").execute();
  return rows.map((row) => ({
    id: row.id,
    definition: parseExactly(row.definition) as ToolDefinition,
    resource: row.resource ? JSON.parse(row.resource) : undefined,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  }));
}

export function storedTools(store: Store, { id }: { id: string }): Promise<StoredTool[]> {
  return store.cached(`tools ${id}`, () => readTools(store.db, id));
}

export function storedToolsFingerprint(store: Store, server: { id: string }): Promise<string> {
  return store.cached(`tools fingerprint ${server.id}`, async () => {
    const definitions = (await storedTools(store, server)).map(({ definition }) => definition);
    return Bun.CryptoHasher.hash("sha256", JSON.stringify(definitions), "base64");
  });
}

/** Stores the tools that an unpinned server listed, if they differ from the stored ones. Returns whether they did. */
export async function followTools(
  store: Store,
  { id, slug, folderKey, etag }: { id: string; slug: string; folderKey: string; etag: string },
  listed: ToolDefinition[],
): Promise<boolean> {
  const stored = (await storedTools(store, { id })).map(({ definition }) => definition);
  const fields = differences(stored, listed).map(({ name }) => name);
  if (fields.length === 0) return false;
  await store.change(
    system,
    { action: "server.follow-tools", target: slug, folderKey, fields },
    async ({ db, omit }) => {
      // An update may have pinned it meanwhile.
      const unchanged = db.selectFrom("servers").select("id").where("id", "=", id).where("etag", "=", etag);
      if (!(await unchanged.executeTakeFirst())) return omit();
      await replaceUnreviewed(
        db,
        id,
        listed.map((definition) => ({ definition })),
      );
    },
  );
  return true;
}

/**
 * The one place that writes tools. A definition is stored whole, with its annotations. A tool that keeps its name keeps
 * its id. Of two with one name, the first counts, as it does for clients.
 */
export async function replaceTools(db: Db, serverId: string, drafts: ToolDraft[]): Promise<void> {
  const previous = await db.deleteFrom("tools").where("server_id", "=", serverId).returningAll().execute();
  const previousByName = new Map(previous.map((row) => [JSON.parse(row.definition).name, row]));
  const time = now();
  const rows = [...Map.groupBy(drafts, ({ definition }) => definition.name)].map(([name, [draft]], position) => {
    const before = previousByName.get(name);
    const definition = JSON.stringify(draft?.definition);
    const resource = draft?.resource ? JSON.stringify(draft.resource) : null;
    const isSame = before?.definition === definition && before.resource === resource;
    return {
      id: before?.id ?? crypto.randomUUID(),
      server_id: serverId,
      position,
      definition,
      resource,
      created_at: before?.created_at ?? time,
      updated_at: isSame ? before.updated_at : time,
    };
  });
  for (const batch of batches(rows)) await db.insertInto("tools").values(batch).execute();
  await db
    .updateTable("servers")
    .set({ tool_count: rows.length, accepted_read_only: null })
    .where("id", "=", serverId)
    .execute();
}

/** Stores tools that no editor has reviewed. Only the first list may mark tools as read-only. */
export async function replaceUnreviewed(db: Db, serverId: string, drafts: ToolDraft[]): Promise<void> {
  const row = await db.selectFrom("servers").select("accepted_read_only").where("id", "=", serverId).executeTakeFirst();
  const previous = (await readTools(db, serverId)).map(({ definition }) => definition);
  const claimed = previous.length > 0 ? JSON.stringify(previous.filter(claimsReadOnly).map(({ name }) => name)) : null;
  await replaceTools(db, serverId, drafts);
  const accepted_read_only = row?.accepted_read_only ?? claimed;
  await db.updateTable("servers").set({ accepted_read_only }).where("id", "=", serverId).execute();
}

export function toTool(
  server: { id: string; toolFilter?: ToolFilter } & ReadOnlyBasis,
  { id, definition, resource, createdAt, updatedAt }: StoredTool,
): Tool {
  return {
    id,
    serverId: server.id,
    type: 0,
    name: definition.name,
    mcpName: definition.name,
    processType: "Tool",
    description: definition.description ?? "",
    ...resource,
    inputSchema: JSON.stringify(definition.inputSchema),
    outputSchema: JSON.stringify(definition.outputSchema),
    annotations: isRecord(definition.annotations) ? definition.annotations : undefined,
    enabled: isEnabled(server.toolFilter, definition.name),
    readOnly: isReadOnly(server, definition),
    createdAt,
    updatedAt,
  };
}
