import type { Group } from "../../api/routes/groups.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { foldName, now, type Tables } from "../store/tables.ts";
import { readMemberships } from "./memberships.ts";
import { listRoles, type RoleChanges, writeRoles } from "./roles.ts";
import { type Forget, findUser } from "./users.ts";

export async function listGroups({ db }: Store): Promise<Group[]> {
  const groups = await db.selectFrom("user_groups").selectAll().orderBy("name_key").execute();
  const roles = await listRoles(db, "group");
  const userNames = new Map(
    (await db.selectFrom("users").select(["id", "name"]).execute()).map(({ id, name }) => [id, name]),
  );
  const members = Map.groupBy(await readMemberships(db), ({ groupId }) => groupId);
  return groups.map(({ id, name, claim, is_admin, created_at }) => ({
    id,
    name,
    claim,
    isAdmin: is_admin === 1,
    roles: roles.get(id) ?? [],
    members: (members.get(id) ?? [])
      .map(({ userId, source }) => ({ name: userNames.get(userId) ?? "", source }))
      .sort((a, b) => a.name.localeCompare(b.name)),
    createdAt: created_at,
  }));
}

export async function findGroup(db: Db, name: string): Promise<Tables["user_groups"]> {
  const group = await db
    .selectFrom("user_groups")
    .selectAll()
    .where("name_key", "=", foldName(name))
    .executeTakeFirst();
  if (group) return group;
  const names = (await db.selectFrom("user_groups").select("name").execute()).map((other) => other.name);
  throw new Failure("not_found", `There is no group '${name}'.${didYouMean(name, names)}`, {
    instructions: "See 'uip hub group list'.",
  });
}

/** Keycloak names a group by its path, as in `/devs`. Case is kept: to a provider, `Devs` may be another group. */
export function claimKey(value: string): string {
  return value.replace(/^\//, "");
}

export function createGroup(store: Store, actor: Actor, name: string, claim = name): Promise<void> {
  const detail = claim === name ? undefined : `for the claim ${claim}`;
  return store.change(actor, { action: "group.create", target: name, detail }, async ({ db }) => {
    const names = { name, name_key: foldName(name), claim: claimKey(claim) };
    const created = await db
      .insertInto("user_groups")
      .values({ id: crypto.randomUUID(), ...names, is_admin: 0, created_at: now() })
      .onConflict((conflict) => conflict.column("name_key").doNothing())
      .returning("id")
      .executeTakeFirst();
    if (created) return;
    throw new Failure("conflict", `There is already a group '${name}'.`, {
      instructions: "Choose another name.",
      fields: { name: ["is taken."] },
    });
  });
}

export function deleteGroup(store: Store, actor: Actor, name: string, forget: Forget): Promise<void> {
  return store.change(actor, { action: "group.delete", target: name }, async ({ db }) => {
    const group = await findGroup(db, name);
    await db.deleteFrom("user_groups").where("id", "=", group.id).execute();
    await forget(db, `group:${group.name}`);
  });
}

/** Changes a group's roles and its members together, or not at all. */
export function changeGroup(
  store: Store,
  actor: Actor,
  name: string,
  { add = [], remove = [], ...roles }: RoleChanges & { add?: string[]; remove?: string[] },
): Promise<void> {
  return store.change(actor, { action: "group.grant", target: name }, async (transaction) => {
    const { db, audit } = transaction;
    const group = await findGroup(db, name);
    await writeRoles(transaction, { ...group, kind: "group" }, roles);
    for (const [action, change, userNames] of [
      ["group.add", join, add],
      ["group.remove", leave, remove],
    ] as const) {
      for (const userName of userNames) {
        const user = await findUser(db, userName);
        if (await change(db, group.id, user.id)) await audit({ action, target: group.name, detail: user.name });
      }
    }
  });
}

export function addMember(store: Store, actor: Actor, name: string, userName: string): Promise<void> {
  return store.change(actor, { action: "group.add", target: name }, async ({ db, describe }) => {
    const [group, user] = [await findGroup(db, name), await findUser(db, userName)];
    describe({ detail: user.name });
    await join(db, group.id, user.id);
  });
}

export function removeMember(store: Store, actor: Actor, name: string, userName: string): Promise<void> {
  return store.change(actor, { action: "group.remove", target: name }, async ({ db, describe }) => {
    const [group, user] = [await findGroup(db, name), await findUser(db, userName)];
    describe({ detail: user.name });
    if (await leave(db, group.id, user.id)) return;
    if ((await readMemberships(db, user.id)).some(({ groupId }) => groupId === group.id)) {
      throw new Failure("conflict", `${user.name} is in ${group.name} because the sign-in provider says so.`, {
        instructions: `Take them out of '${group.claim}' at the provider.`,
      });
    }
    throw new Failure("not_found", `${user.name} is not in ${group.name}.`, {
      instructions: "See 'uip hub group list'.",
    });
  });
}

/** False if the user had already been added by hand. */
async function join(db: Db, group_id: string, user_id: string): Promise<boolean> {
  const insert = db.insertInto("group_members").values({ group_id, user_id });
  return !!(await insert
    .onConflict((conflict) => conflict.doNothing())
    .returning("user_id")
    .executeTakeFirst());
}

/** False if the user had not been added by hand. */
async function leave(db: Db, groupId: string, userId: string): Promise<boolean> {
  const member = db.deleteFrom("group_members").where("group_id", "=", groupId).where("user_id", "=", userId);
  return !!(await member.returning("user_id").executeTakeFirst());
}
