import type { Role, User } from "../../api/routes/users.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Actor, Change, Db, Store } from "../store/store.ts";

// Users and groups hold roles in the same way, in tables of their own.

export interface Holder {
  kind: "user" | "group";
  id: string;
  name: string;
}

export interface RoleChanges {
  isAdmin?: boolean;
  /** A holder has one role in a folder, so each replaces any other. */
  roles?: { folderKey: string; role?: Role }[];
}

const tablesOf = {
  user: { holders: "users", grants: "grants", column: "user_id" },
  group: { holders: "user_groups", grants: "group_grants", column: "group_id" },
} as const;

/** By the holder's id. */
export async function listRoles(db: Db, kind: Holder["kind"]): Promise<Map<string, User["roles"]>> {
  const { grants, column } = tablesOf[kind];
  const rows = await db
    .selectFrom(grants)
    .innerJoin("folders", "folders.id", "folder_key")
    .select([`${column} as holder`, "folder_key as folderKey", "path as folderPath", "role"])
    .orderBy("path_key")
    .execute();
  const byHolder = Map.groupBy(rows, ({ holder }) => holder);
  return new Map(byHolder.entries().map(([id, held]) => [id, held.map(({ holder: _, ...role }) => role)]));
}

/** Makes all the changes or none. */
export function changeRoles(store: Store, actor: Actor, holder: Holder, changes: RoleChanges): Promise<void> {
  if (changes.isAdmin === false) refuseOwner(store, holder, "stop being an admin");
  const event = { action: `${holder.kind}.grant`, target: holder.name } as const;
  return store.change(actor, event, (transaction) => writeRoles(transaction, holder, changes));
}

/** Each role gets an audit row of its own, in its folder, in place of the transaction's. */
export async function writeRoles({ db, audit, omit }: Change, holder: Holder, changes: RoleChanges): Promise<void> {
  const { kind, id, name: target } = holder;
  const { isAdmin, roles = [] } = changes;
  omit();
  const record = (isGiven: boolean, detail?: string, folderKey?: string): Promise<void> =>
    audit({ action: `${kind}.${isGiven ? "grant" : "revoke"}`, target, folderKey, detail });
  if (isAdmin !== undefined) {
    const is_admin = Number(isAdmin);
    const update = db.updateTable(tablesOf[kind].holders).set({ is_admin }).where("id", "=", id);
    if (await update.where("is_admin", "<>", is_admin).returning("id").executeTakeFirst())
      await record(isAdmin, "admin");
  }
  for (const { folderKey, role } of roles) {
    const old = await takeRole(db, holder, folderKey);
    if (role) await giveRole(db, holder, folderKey, role);
    if (role !== old) await record(role !== undefined, role ?? old, folderKey);
  }
}

export function revokeRole(store: Store, actor: Actor, holder: Holder, role: Role, folderKey: string): Promise<void> {
  const { kind, name } = holder;
  return store.change(actor, { action: `${kind}.revoke`, target: name, folderKey, detail: role }, async ({ db }) => {
    const old = await takeRole(db, holder, folderKey);
    if (old === role) return;
    const held = old ? `is ${old} in that folder, not ${role}` : "has no role in that folder";
    const groups = kind === "user" ? " If it comes from a group, revoke it from the group." : "";
    throw new Failure("not_found", `${name} ${held}.`, {
      instructions: `'uip hub ${kind} list' shows everyone's roles.${groups}`,
    });
  });
}

export function refuseOwner(store: Store, { id, name }: Omit<Holder, "kind">, fate: string): void {
  if (id !== store.identity.ownerId) return;
  throw new Failure("conflict", `${name} cannot ${fate}: commands on the hub's own machine act as this user.`, {
    instructions: "Revoke its tokens instead.",
  });
}

async function takeRole(db: Db, { kind, id }: Holder, folderKey: string): Promise<Role | undefined> {
  const { grants, column } = tablesOf[kind];
  const held = db.deleteFrom(grants).where(column, "=", id).where("folder_key", "=", folderKey);
  return (await held.returning("role").executeTakeFirst())?.role;
}

async function giveRole(db: Db, { kind, id }: Holder, folderKey: string, role: Role): Promise<void> {
  const { grants, column } = tablesOf[kind];
  const folder = await db.selectFrom("folders").select("id").where("id", "=", folderKey).executeTakeFirst();
  if (!folder) throw new Failure("not_found", `There is no folder '${folderKey}'.`);
  await db
    .insertInto(grants)
    .values({ [column]: id, folder_key: folderKey, role } as never)
    .execute();
}
