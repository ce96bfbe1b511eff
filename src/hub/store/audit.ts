import { type Kysely, sql } from "kysely";
import { now, type Tables } from "./tables.ts";

/** What a row of the audit log says. It is stored in the clear, so no part of it may hold a secret. */
export interface AuditEvent {
  /** A noun and a verb, such as `server.update`. */
  action: `${string}.${string}`;
  /** The name of what was acted on. */
  target: string;
  folderKey?: string;
  /** The names of the fields that changed, without their values. */
  fields?: string[];
  /** A few words more, such as the role that was granted or why a sign-in was refused. */
  detail?: string;
  /** Who did it, if that is not the transaction's actor: someone who is only now signing in. */
  by?: Author;
}

export interface Author {
  user: string;
  /** The name of the token that they used. */
  token?: string;
}

export const auditKeptMs = 365 * 86_400_000;
const maxTextLength = 300;
const maxFields = 100;

/** Only for a transaction that holds the writers' lock, which keeps positions unique. */
export async function appendToAudit(db: Kysely<Tables>, event: AuditEvent): Promise<void> {
  const { action, target, folderKey, fields = [], detail, by } = event;
  await db
    .insertInto("audit")
    .values({
      position: sql`(select coalesce(max(position), 0) + 1 from audit)`,
      at: now(),
      user_name: by?.user ?? null,
      token: by?.token ?? null,
      action,
      target: clip(target),
      folder_key: folderKey ?? null,
      fields: JSON.stringify(fields.slice(0, maxFields).map(clip)),
      detail: detail ? clip(detail) : null,
    })
    .execute();
  // A few at a time, so that the first change after a long pause is not slow.
  const expired = db.selectFrom("audit").select("position").where("at", "<", now(-auditKeptMs)).limit(100);
  await db.deleteFrom("audit").where("position", "in", expired).execute();
}

/** The names of the fields of `after` that differ from `before`. Those of nested `settings` count as its own. */
export function changedFields(before: object | undefined, after: object): string[] {
  const { settings: oldSettings, ...old } = (before ?? {}) as Record<string, unknown>;
  const { settings, ...fresh } = after as Record<string, unknown>;
  const differing = (names: string[], one: object, other: object): string[] =>
    names.filter((name) => !Bun.deepEquals(Reflect.get(one, name), Reflect.get(other, name)));
  const [from, to] = [Object(oldSettings), Object(settings)];
  const names = [
    ...differing(Object.keys(fresh), old, fresh),
    ...(settings ? differing(Object.keys({ ...from, ...to }), from, to) : []),
  ];
  return [...new Set(names)].filter((name) => name !== "id").sort();
}

/** PostgreSQL stores neither a NUL nor half a character. */
function clip(text: string): string {
  return text
    .slice(0, maxTextLength)
    .toWellFormed()
    .replace(/\p{Cc}/gu, " ");
}
