import { sql } from "kysely";
import type { AuditFilter, AuditRow } from "../../api/routes/audit.ts";
import { timeOf } from "../../api/schema.ts";
import { type AuditEvent, auditKeptMs } from "../store/audit.ts";
import { type Db, type Store, system } from "../store/store.ts";
import { now } from "../store/tables.ts";

const maxRows = 10_000;
const refused = "sign-in.refuse";
const maxRefusalsPerHour = 30;

/** Newest first. */
export async function listAudit(
  { db }: Store,
  { limit = 50, offset = 0, since, until, match, folderKey, ...names }: AuditFilter & { folderKey?: string },
): Promise<{ items: AuditRow[]; hasMore: boolean }> {
  const from = Math.max(Date.now() - auditKeptMs, since ? timeOf("since", since) : 0);
  let query = db.selectFrom("audit").where("at", ">=", new Date(from).toISOString());
  if (until) query = query.where("at", "<", new Date(timeOf("until", until)).toISOString());
  if (folderKey) query = query.where("folder_key", "=", folderKey);
  for (const [column, given] of Object.entries({ user_name: names.user, action: names.action, target: names.target })) {
    if (!given) continue;
    const [name, wanted] = [sql`lower(${sql.ref(column)})`, sql`lower(${given})`];
    if (match === "part") query = query.where(sql`replace(${name}, ${wanted}, '')`, "<>", name);
    else if (column !== "action" || given.includes(".")) query = query.where(name, "=", wanted);
    else query = query.where(sql`substr(action, 1, ${sql.lit(given.length + 1)})`, "=", `${given.toLowerCase()}.`);
  }
  const count = Math.min(limit, maxRows);
  const rows = await query
    .leftJoin("folders", "folders.id", "audit.folder_key")
    .selectAll("audit")
    .select("folders.path")
    .orderBy("at", "desc")
    .orderBy("position", "desc")
    .limit(count + 1)
    .offset(offset)
    .execute();
  const items = rows.slice(0, count).map((row) => ({
    at: row.at,
    user: row.user_name ?? undefined,
    token: row.token ?? undefined,
    action: row.action,
    target: row.target,
    folderKey: row.folder_key ?? undefined,
    folderPath: row.path ?? undefined,
    fields: JSON.parse(row.fields),
    detail: row.detail ?? undefined,
  }));
  return { items, hasMore: rows.length > count };
}

/**
 * Records that a sign-in was refused. Strangers can cause these, so only so many an hour are kept. Each known user is
 * counted apart, so that a flood cannot hide what happens to them.
 */
export async function auditRefusal(
  store: Store,
  { target, detail, by }: Pick<AuditEvent, "target" | "detail" | "by">,
): Promise<void> {
  const room = async (db: Db): Promise<number> =>
    maxRefusalsPerHour - (await countLastHour(db, { user: by?.user, action: refused }, maxRefusalsPerHour));
  // Past the limit, a refusal must not take the writers' lock.
  if ((await room(store.db)) === 0) return;
  await store.write(system, async ({ db, audit }) => {
    const left = await room(db);
    const notice = left === 1 ? `(Refusals past ${maxRefusalsPerHour} an hour are not recorded.) ` : "";
    if (left > 0) await audit({ action: refused, target, detail: notice + (detail ?? ""), by });
  });
}

/** Counts a user's rows of the last hour, up to `max`. With no `user`, it counts strangers'. */
export async function countLastHour(
  db: Db,
  { user, action }: { user?: string; action?: AuditEvent["action"] },
  max: number,
): Promise<number> {
  const all = db
    .selectFrom("audit")
    .select("at")
    .where("at", ">", now(-3_600_000))
    .where("user_name", user === undefined ? "is" : "=", user ?? null);
  return (await (action ? all.where("action", "=", action) : all).limit(max).execute()).length;
}
