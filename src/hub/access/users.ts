import type { Role, User } from "../../api/routes/users.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { foldName, now, type Tables } from "../store/tables.ts";

export async function listUsers(store: Store, onlyId?: string): Promise<User[]> {
  const { db } = store;
  const users = await db
    .selectFrom("users")
    .selectAll()
    .$if(!!onlyId, (query) => query.where("id", "=", onlyId ?? ""))
    .orderBy("name_key")
    .execute();
  const grants = await db
    .selectFrom("grants")
    .innerJoin("folders", "folders.id", "grants.folder_key")
    .select(["user_id", "folder_key", "path", "role"])
    .orderBy("path_key")
    .execute();
  const grantsByUser = Map.groupBy(grants, (grant) => grant.user_id);
  return users.map((user) => ({
    id: user.id,
    name: user.name,
    isAdmin: user.is_admin === 1,
    roles: (grantsByUser.get(user.id) ?? []).map(({ folder_key, path, role }) => ({
      folderKey: folder_key,
      folderPath: path,
      role,
    })),
    createdAt: user.created_at,
  }));
}

/** By name or id. */
export async function findUser(db: Db, name: string): Promise<Tables["users"]> {
  const user = await db
    .selectFrom("users")
    .selectAll()
    .where((is) => is.or([is("name_key", "=", foldName(name)), is("id", "=", name)]))
    .executeTakeFirst();
  if (user) return user;
  const names = (await db.selectFrom("users").select("name").execute()).map((other) => other.name);
  throw new Failure("not_found", `There is no user '${name}'.${didYouMean(name, names)}`, {
    instructions: "See 'uip hub user list'.",
  });
}

export function createUser(store: Store, actor: Actor, name: string, isAdmin: boolean): Promise<string> {
  const event: AuditEvent = { action: "user.create", target: name, detail: isAdmin ? "admin" : undefined };
  return store.change(actor, event, async ({ db }) => {
    const user = {
      id: crypto.randomUUID(),
      name,
      name_key: foldName(name),
      is_admin: Number(isAdmin),
      created_at: now(),
    };
    if (await db.selectFrom("users").select("id").where("name_key", "=", user.name_key).executeTakeFirst()) {
      throw new Failure("conflict", `There is already a user '${name}'.`, {
        instructions: "Choose another name.",
        fields: { name: ["is taken."] },
      });
    }
    await db.insertInto("users").values(user).execute();
    return user.id;
  });
}

export function deleteUser(store: Store, actor: Actor, name: string): Promise<void> {
  return store.change(actor, { action: "user.delete", target: name }, async ({ db, describe }) => {
    const user = await findUser(db, name);
    describe({ target: user.name });
    refuseOwner(store, user, "be deleted");
    await db.deleteFrom("connections").where("owner_id", "=", user.id).where("is_personal", "=", 1).execute();
    await db.deleteFrom("users").where("id", "=", user.id).execute();
  });
}

interface RoleChanges {
  isAdmin?: boolean;
  /** A user has one role in a folder, so each replaces any other. */
  roles?: { folderKey: string; role?: Role }[];
}

/** Makes all the changes or none, and returns the user's id. */
export function changeRoles(store: Store, actor: Actor, name: string, changes: RoleChanges): Promise<string> {
  const { isAdmin, roles = [] } = changes;
  return store.change(actor, { action: "user.grant", target: name }, async ({ db, audit, omit }) => {
    const user = await findUser(db, name);
    // Each role gets a row of its own, in its folder.
    omit();
    const record = (isGiven: boolean, detail: string, folderKey?: string): Promise<void> =>
      audit({ action: isGiven ? "user.grant" : "user.revoke", target: user.name, folderKey, detail });
    if (isAdmin === false) refuseOwner(store, user, "stop being an admin");
    if (isAdmin !== undefined && isAdmin !== (user.is_admin === 1)) {
      await record(isAdmin, "admin");
      await db
        .updateTable("users")
        .set({ is_admin: Number(isAdmin) })
        .where("id", "=", user.id)
        .execute();
    }
    for (const { folderKey, role } of roles) {
      const old = await db
        .deleteFrom("grants")
        .where("user_id", "=", user.id)
        .where("folder_key", "=", folderKey)
        .returning("role")
        .executeTakeFirst();
      if (role !== old?.role) await record(role !== undefined, role ?? old?.role ?? "", folderKey);
      if (!role) continue;
      const folder = await db.selectFrom("folders").select("id").where("id", "=", folderKey).executeTakeFirst();
      if (!folder) throw new Failure("not_found", `There is no folder '${folderKey}'.`);
      await db.insertInto("grants").values({ user_id: user.id, folder_key: folderKey, role }).execute();
    }
    return user.id;
  });
}

export function revokeRole(store: Store, actor: Actor, name: string, role: Role, folderKey: string): Promise<string> {
  const event: AuditEvent = { action: "user.revoke", target: name, folderKey, detail: role };
  return store.change(actor, event, async ({ db }) => {
    const user = await findUser(db, name);
    const removed = await db
      .deleteFrom("grants")
      .where("user_id", "=", user.id)
      .where("folder_key", "=", folderKey)
      .returning("role")
      .executeTakeFirst();
    if (removed?.role === role) return user.id;
    const held = removed ? `is ${removed.role} in that folder, not ${role}` : "has no role in that folder";
    throw new Failure("not_found", `${user.name} ${held}.`, {
      instructions: "'uip hub user list' shows everyone's roles.",
    });
  });
}

function refuseOwner(store: Store, user: Tables["users"], fate: string): void {
  if (user.id !== store.identity.ownerId) return;
  throw new Failure("conflict", `${user.name} cannot ${fate}: commands on the hub's own machine act as this user.`, {
    instructions: "Revoke its tokens instead.",
  });
}
