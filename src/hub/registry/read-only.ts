import { type ReadOnlyMarks, readOnlyMarks } from "../../api/rule.ts";
import { validate } from "../../api/schema.ts";
import { isRecord } from "../../formats/json.ts";
import type { ToolDefinition } from "../../mcp/tools.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Actor, Store } from "../store/store.ts";
import { changedNow } from "./registrations.ts";
import { noSuchServer, type StoredServer } from "./servers.ts";

export type ReadOnlyBasis = Pick<StoredServer, "readOnlyTools" | "acceptedReadOnly">;

export function claimsReadOnly({ annotations }: ToolDefinition): boolean {
  return isRecord(annotations) && annotations.readOnlyHint === true;
}

/** An editor's mark decides. Without one, the stored definition does, unless the server added the claim by itself. */
export function isReadOnly({ readOnlyTools, acceptedReadOnly }: ReadOnlyBasis, definition: ToolDefinition): boolean {
  const { name } = definition;
  if (readOnlyTools?.no?.includes(name)) return false;
  if (readOnlyTools?.yes?.includes(name)) return true;
  return claimsReadOnly(definition) && (acceptedReadOnly?.has(name) ?? true);
}

export async function markReadOnly(
  store: Store,
  actor: Actor,
  { id, slug, folderKey }: StoredServer,
  { yes = [], no = [] }: ReadOnlyMarks,
): Promise<void> {
  const detail = [...yes.map((name) => `${name} is read-only`), ...no.map((name) => `${name} is not`)].join(", ");
  const event: AuditEvent = { action: "server.update", target: slug, folderKey, fields: ["readOnlyTools"], detail };
  await store.change(actor, event, async ({ db }) => {
    const row = await db.selectFrom("servers").select("read_only_marks").where("id", "=", id).executeTakeFirst();
    if (!row) throw noSuchServer(slug);
    const before: ReadOnlyMarks = JSON.parse(row.read_only_marks ?? "{}");
    const changed = new Set([...yes, ...no]);
    const others = (names: string[] = []): string[] => names.filter((name) => !changed.has(name));
    const marks = validate(readOnlyMarks, { yes: [...others(before.yes), ...yes], no: [...others(before.no), ...no] });
    await db
      .updateTable("servers")
      .set({ read_only_marks: JSON.stringify(marks), ...changedNow() })
      .where("id", "=", id)
      .execute();
  });
}
