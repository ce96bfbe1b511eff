import type { User } from "../../api/routes/users.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { foldName, now, type Tables } from "../store/tables.ts";
import { readMemberships } from "./memberships.ts";
import { listRoles, refuseOwner } from "./roles.ts";

export async function listUsers(store: Store, onlyId?: string): Promise<User[]> {
  const { db } = store;
  const users = await db
    .selectFrom("users")
    .selectAll()
    .$if(!!onlyId, (query) => query.where("id", "=", onlyId ?? ""))
    .orderBy("name_key")
    .execute();
  const roles = await listRoles(db, "user");
  const memberships = Map.groupBy(await readMemberships(db, onlyId), ({ userId }) => userId);
  const identities = await db.selectFrom("identities").select(["id", "issuer", "subject", "email"]).execute();
  const identityOf = new Map(
    identities.map(({ id, email, ...known }) => [id, { ...known, verifiedEmail: email ?? undefined }]),
  );
  const ssoOf = ({ id, confirmed_until }: Tables["users"]): User["sso"] => {
    const identity = identityOf.get(id);
    return identity && { ...identity, confirmedUntil: confirmed_until ?? undefined };
  };
  return users.map((user) => ({
    id: user.id,
    name: user.name,
    isAdmin: user.is_admin === 1,
    roles: roles.get(user.id) ?? [],
    groups: [...new Set(memberships.get(user.id)?.map(({ groupName }) => groupName))],
    sso: ssoOf(user),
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

/** Takes a deleted `user:<name>` or `group:<name>` out of the rules. It is passed in: `access/` may not import them. */
export type Forget = (db: Db, subject: string) => Promise<void>;

export function deleteUser(store: Store, actor: Actor, name: string, forget: Forget): Promise<void> {
  return store.change(actor, { action: "user.delete", target: name }, async ({ db, describe }) => {
    const user = await findUser(db, name);
    describe({ target: user.name });
    refuseOwner(store, user, "be deleted");
    await db.deleteFrom("connections").where("owner_id", "=", user.id).where("is_personal", "=", 1).execute();
    await db.deleteFrom("users").where("id", "=", user.id).execute();
    await forget(db, `user:${user.name}`);
  });
}
