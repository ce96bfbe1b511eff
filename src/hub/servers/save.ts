import { slugFor } from "../../api/schema.ts";
import { movesOrigin } from "../../api/secrets.ts";
import { type CommonFields, newServerFields } from "../../api/server.ts";
import type { ServerTypeName } from "../../api/server-types/index.ts";
import { flatten, type Payload, type ServerType } from "../../api/server-types/server-type.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { ToolDefinition } from "../../mcp/tools.ts";
import type { Caller } from "../access/caller.ts";
import {
  type ConnectionChoice,
  chooseConnection,
  refuseMoveWithUserConnections,
} from "../connections/default-connection.ts";
import type { Hub } from "../hub.ts";
import { writeGuardrails } from "../registry/guardrails.ts";
import { recordCheck } from "../registry/health.ts";
import { changedMeanwhile, changedNow, mergeWithStored, refuseTakenSlug } from "../registry/registrations.ts";
import { resolveRules } from "../registry/rules.ts";
import { findServer, type StoredServer } from "../registry/servers.ts";
import { replaceTools } from "../registry/tools.ts";
import { type AuditEvent, changedFields } from "../store/audit.ts";
import type { Transaction } from "../store/store.ts";
import { foldName } from "../store/tables.ts";
import { resolveGuardrails } from "./guardrails.ts";
import { adapterFor } from "./types/index.ts";
import type { Derived } from "./types/server-type.ts";

interface ServerWrite {
  caller: Caller;
  folderKey: string;
  type: ServerType;
  /** Already checked against the type's schema. */
  payload: Payload;
  /** For an update. It fails as stale if the server has changed since this was read. */
  stored?: StoredServer;
  /** For settings that have just been tried: the tools that they gave, and the id under which a new server ran. */
  tried?: { id?: string; tools?: ToolDefinition[] };
}

/** What a write can set. */
type Draft = Pick<
  StoredServer,
  | "id"
  | "name"
  | "description"
  | "version"
  | "isActive"
  | "pinTools"
  | "toolFilter"
  | "rules"
  | "readOnlyTools"
  | "guardrails"
  | "isolation"
  | "connectionId"
  | "settings"
>;

const packageRecords = (): Promise<typeof import("../packages/records.ts")> => import("../packages/records.ts");

export async function saveServer(hub: Hub, write: ServerWrite): Promise<{ server: StoredServer; warnings?: string[] }> {
  const { caller, folderKey, type, stored, tried } = write;
  const {
    name,
    slug,
    description,
    version,
    isActive,
    pinTools,
    toolFilter,
    rules,
    readOnlyTools,
    guardrails,
    isolation,
    connectionId,
    clearConnectionId,
    ...own
  } = flatten(write.payload) as Partial<CommonFields> & ConnectionChoice & Payload;
  if (stored) refuseTypeOrSlugChange(stored, type, slug);
  const named = { id: stored?.id ?? tried?.id ?? crypto.randomUUID(), name: name ?? stored?.name ?? "" };
  const chosenSlug = stored?.slug ?? slugFor(named.name, slug);
  // Checked again in the transaction. Checking now avoids a slow import that would end in a conflict.
  if (!stored) await refuseTakenSlug(hub.store.db, "servers", folderKey, chosenSlug);

  const fields = mergeWithStored(own, stored?.settings, type.kept);
  const adapter = await adapterFor(type.name as ServerTypeName);
  const prepared = (await adapter.prepareSettings?.({ hub, caller, folderKey, given: own, fields, stored })) ?? {
    settings: fields,
  };
  const url = prepared.settings.uri as string | undefined;
  const connection = await chooseConnection(
    hub.store,
    caller,
    { connectionId, clearConnectionId },
    url ? [url] : [],
    stored,
  );

  const next: Draft = {
    ...named,
    description: description ?? newServerFields.description,
    version: version ?? stored?.version ?? newServerFields.version,
    isActive: isActive ?? stored?.isActive ?? true,
    pinTools: pinTools ?? stored?.pinTools ?? false,
    toolFilter: toolFilter ?? stored?.toolFilter,
    rules: rules ? await resolveRules(hub.store.db, rules) : stored?.rules,
    readOnlyTools: readOnlyTools ?? stored?.readOnlyTools,
    guardrails: guardrails
      ? await resolveGuardrails(hub.store, caller, guardrails, stored?.guardrails)
      : stored?.guardrails,
    isolation: isolation ?? stored?.isolation ?? "user",
    connectionId: connection,
    settings: prepared.settings,
  };
  // A client cannot read secrets back, so only the hub can tell that an update changes nothing.
  const isAllInSettings = Object.keys(own).every((field) => field in next.settings);
  if (stored && isAllInSettings && Bun.deepEquals({ ...stored, ...next }, stored)) {
    return { server: stored, warnings: prepared.warnings };
  }

  const event: AuditEvent = {
    action: stored ? "server.update" : "server.create",
    target: chosenSlug,
    folderKey,
    fields: changedFields(stored, next),
  };
  await hub.store.change(caller, event, async (transaction) => {
    await writeRow(transaction, write, chosenSlug, next);
    if (guardrails) await writeGuardrails(transaction, named.id, next.guardrails ?? []);
    const tools = tried?.tools?.map((definition) => ({ definition })) ?? prepared.tools;
    await storeDerived(transaction, named.id, { ...prepared, tools });
    if (prepared.packages) await (await packageRecords()).setPackageUses(transaction.db, named.id, prepared.packages);
  });
  if (stored && prepared.packages) await (await packageRecords()).freeUnusedPackages(hub.store);
  const server = await findServer(hub.store, folderKey, chosenSlug);
  if (tried?.tools) await recordCheck(hub.store, server);
  return { server, warnings: prepared.warnings };
}

async function writeRow(
  { db, seal }: Transaction,
  { caller, folderKey, type, stored }: ServerWrite,
  slug: string,
  next: Draft,
): Promise<void> {
  const row = {
    id: next.id,
    name: next.name,
    description: next.description,
    version: next.version,
    is_active: Number(next.isActive),
    pin_tools: Number(next.pinTools),
    tool_filter: next.toolFilter ? JSON.stringify(next.toolFilter) : null,
    rules: next.rules ? JSON.stringify(next.rules) : null,
    read_only_marks: next.readOnlyTools ? JSON.stringify(next.readOnlyTools) : null,
    isolation: next.isolation,
    connection_id: next.connectionId ?? null,
    sealed: await seal("servers", next.id, next.settings),
    ...changedNow(),
  };
  if (stored) {
    if (movesOrigin(stored.settings, next.settings)) await refuseMoveWithUserConnections(db, "servers", stored.id);
    const updated = await db
      .updateTable("servers")
      .set(row)
      .where("id", "=", stored.id)
      .where("etag", "=", stored.etag)
      .returning("id")
      .execute();
    if (updated.length === 0) throw changedMeanwhile(stored.slug);
  } else {
    await refuseTakenSlug(db, "servers", folderKey, slug);
    const place = { folder_key: folderKey, slug, slug_key: foldName(slug), type: type.name };
    const history = {
      tool_count: 0,
      restarts: 0,
      forced_restarts: 0,
      created_at: row.updated_at,
      created_by: caller.userId,
    };
    await db
      .insertInto("servers")
      .values({ ...row, ...place, ...history })
      .execute();
  }
}

/** Stores the tools and the attachment that saving or refreshing gave, if it gave any. */
export async function storeDerived(
  { db, seal }: Transaction,
  id: string,
  { tools, attachment }: Derived,
): Promise<void> {
  if (tools) await replaceTools(db, id, tools);
  if (attachment === undefined) return;
  const sealed = await seal("attachments", id, attachment);
  await db
    .insertInto("attachments")
    .values({ id, sealed })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ sealed }))
    .execute();
}

function refuseTypeOrSlugChange(stored: StoredServer, type: ServerType, slug: string | undefined): void {
  if (stored.type !== type.name) {
    throw new Failure(
      "invalid_argument",
      `'${stored.slug}' is a ${stored.type} server, and a server's type cannot change.`,
      {
        instructions: "Delete it, and create it again.",
      },
    );
  }
  if (slug !== undefined && foldName(slug) !== foldName(stored.slug))
    throw invalidField("slug", "cannot change.", "Leave it out.");
}
