import { type Choice, type ToolsetChange, toolsetDefaults } from "../../api/toolset.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import { revokeTokensFor } from "../access/tokens.ts";
import { rowsIn, type StoredFolder } from "../folders/folders.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Actor, Store } from "../store/store.ts";
import { foldName, now, type Tables } from "../store/tables.ts";
import { changedMeanwhile, changedNow, refuseTakenSlug } from "./registrations.ts";

export interface StoredToolset extends Choice {
  id: string;
  folderKey: string;
  slug: string;
  description: string;
  etag: string;
  createdAt: string;
  updatedAt: string;
}

type Row = Tables["toolsets"];

export async function listToolsets(store: Store, folders: StoredFolder[]): Promise<StoredToolset[]> {
  const rows = await rowsIn(store.db, "toolsets", folders);
  return rows.sort((a, b) => (a.slug_key < b.slug_key ? -1 : 1)).map(fromRow);
}

export async function toolsetBySlug(store: Store, folderKey: string, slug: string): Promise<StoredToolset | undefined> {
  const row = await store.db
    .selectFrom("toolsets")
    .selectAll()
    .where("folder_key", "=", folderKey)
    .where("slug_key", "=", foldName(slug))
    .executeTakeFirst();
  return row && fromRow(row);
}

export async function findToolset(store: Store, folderKey: string, slug: string): Promise<StoredToolset> {
  const toolset = await toolsetBySlug(store, folderKey, slug);
  if (toolset) return toolset;
  const others = await store.db.selectFrom("toolsets").select("slug").where("folder_key", "=", folderKey).execute();
  const slugs = others.map((other) => other.slug);
  throw new Failure("not_found", `There is no toolset '${slug}' in this folder.${didYouMean(slug, slugs)}`, {
    instructions: "See 'uip agenthub toolset list --all-folders'.",
  });
}

export function createToolset(
  store: Store,
  actor: Actor,
  folderKey: string,
  { slug, ...given }: ToolsetChange & { slug: string },
): Promise<void> {
  return store.change(actor, { action: "toolset.create", target: slug, folderKey }, async ({ db }) => {
    await refuseTakenSlug(db, "toolsets", folderKey, slug);
    const identity = { id: crypto.randomUUID(), folder_key: folderKey, slug, slug_key: foldName(slug) };
    await db
      .insertInto("toolsets")
      .values({ ...identity, ...columnsOf(given, toolsetDefaults), created_at: now() })
      .execute();
  });
}

export function updateToolset(store: Store, actor: Actor, stored: StoredToolset, change: ToolsetChange): Promise<void> {
  const { id, slug, folderKey, etag } = stored;
  const fields = (Object.keys(change) as (keyof ToolsetChange)[]).filter(
    (field) => !Bun.deepEquals(change[field] ?? stored[field], stored[field]),
  );
  const event: AuditEvent = { action: "toolset.update", target: slug, folderKey, fields };
  return store.change(actor, event, async ({ db }) => {
    const unchanged = db.updateTable("toolsets").where("id", "=", id).where("etag", "=", etag);
    const updated = await unchanged.set(columnsOf(change, stored)).returning("id").execute();
    if (updated.length === 0) throw changedMeanwhile(slug);
  });
}

export async function deleteToolset(store: Store, actor: Actor, { id, slug, folderKey }: StoredToolset): Promise<void> {
  await store.change(actor, { action: "toolset.delete", target: slug, folderKey }, async ({ db }) => {
    await revokeTokensFor(db, { folderKey, slug });
    await db.deleteFrom("toolsets").where("id", "=", id).execute();
  });
}

function columnsOf(
  change: ToolsetChange,
  before: Required<ToolsetChange>,
): Pick<Row, "description" | "included" | "excluded" | "mode" | "etag" | "updated_at"> {
  return {
    description: change.description ?? before.description,
    included: JSON.stringify(change.include ?? before.include),
    excluded: JSON.stringify(change.exclude ?? before.exclude),
    mode: change.mode ?? before.mode,
    ...changedNow(),
  };
}

function fromRow(row: Row): StoredToolset {
  return {
    id: row.id,
    folderKey: row.folder_key,
    slug: row.slug,
    description: row.description,
    include: JSON.parse(row.included),
    exclude: JSON.parse(row.excluded),
    mode: row.mode,
    etag: row.etag,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}
