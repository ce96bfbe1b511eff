import type { UserConnection } from "../../api/routes/connections.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import { findUser } from "../access/users.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Db, Store } from "../store/store.ts";
import { boundElsewhere, isBoundTo } from "./default-connection.ts";
import { openConnection, readConnection } from "./records.ts";
import type { ConnectionTarget } from "./targets.ts";

/** Everyone's for an editor; for a user, their own. */
export async function listUserConnections(
  store: Store,
  caller: Caller,
  target: ConnectionTarget,
): Promise<UserConnection[]> {
  const { db } = store;
  const rows = await db
    .selectFrom("user_connections")
    .innerJoin("users", "users.id", "user_id")
    .select(["user_id as userId", "users.name as userName", "connection_id as connectionId"])
    .where("target_id", "=", target.id)
    .$if(!caller.may("supervise", target.folderKey), (query) => query.where("user_id", "=", caller.userId))
    .orderBy("users.name_key")
    .execute();
  const inUse = db.selectFrom("user_connections").select("connection_id").where("target_id", "=", target.id);
  const stored = await db.selectFrom("connections").selectAll().where("id", "in", inUse).execute();
  const opened = await Promise.all(stored.map((row) => openConnection(store, row)));
  const connections = new Map(opened.map((connection) => [connection.id, connection]));
  return rows.map((row) => {
    const connection = connections.get(row.connectionId);
    const works = connection?.state === "Enabled" && isBoundTo(connection.url, target.urls);
    return { ...row, connectionName: connection?.name, status: works ? "Active" : "RequiresAuth" };
  });
}

export async function setUserConnection(
  store: Store,
  caller: Caller,
  target: ConnectionTarget,
  user: string,
  connectionId: string,
): Promise<void> {
  await store.change(caller, eventOf("user-connection.set", target, user), async ({ db }) => {
    const userId = await userFor(db, caller, target, user);
    const connection = await readConnection(store, connectionId, db);
    if (!connection)
      throw invalidField("connectionId", "there is no such connection.", "See 'uip is connections list'.");
    if (!connection.isPersonal) caller.requireIn("edit", connection.folderKey);
    else if (connection.ownerId !== userId || userId !== caller.userId) {
      throw new Failure("permission_denied", "A user's own connection can be set only by that user, for themselves.", {
        instructions: "Each user makes theirs with 'uip is connections create --personal'.",
      });
    }
    if (!isBoundTo(connection.url, target.urls)) throw boundElsewhere(connection.name);
    if (connection.state !== "Enabled") {
      const instructions = `Sign in first: uip is connections sign-in ${connection.id}`;
      throw invalidField("connectionId", `'${connection.name}' is ${connection.state}.`, instructions);
    }
    await assignUserConnection(db, target.id, userId, connection.id);
  });
}

export async function clearUserConnection(
  store: Store,
  caller: Caller,
  target: ConnectionTarget,
  user: string,
): Promise<void> {
  await store.change(caller, eventOf("user-connection.delete", target, user), async ({ db }) => {
    const cleared = await db
      .deleteFrom("user_connections")
      .where("target_id", "=", target.id)
      .where("user_id", "=", await userFor(db, caller, target, user))
      .returning("user_id")
      .execute();
    if (cleared.length > 0) return;
    throw new Failure("not_found", `That user has no connection of their own for '${target.slug}'.`, {
      instructions: "'list' shows who has one.",
    });
  });
}

export async function assignUserConnection(
  db: Db,
  targetId: string,
  userId: string,
  connectionId: string,
): Promise<void> {
  await db
    .insertInto("user_connections")
    .values({ target_id: targetId, user_id: userId, connection_id: connectionId })
    .onConflict((conflict) => conflict.columns(["target_id", "user_id"]).doUpdateSet({ connection_id: connectionId }))
    .execute();
}

/** The id of a user who is given by id or by name. Only an editor acts for another. */
async function userFor(db: Db, caller: Caller, { folderKey }: ConnectionTarget, user: string): Promise<string> {
  if (user.toLowerCase() === caller.userId || user === caller.userName) return caller.userId;
  caller.requireIn("supervise", folderKey);
  const byId = await db.selectFrom("users").select("id").where("id", "=", user.toLowerCase()).executeTakeFirst();
  return (byId ?? (await findUser(db, user))).id;
}

function eventOf(action: AuditEvent["action"], { slug, folderKey }: ConnectionTarget, user: string): AuditEvent {
  return { action, target: slug, folderKey, detail: `for ${user}` };
}
