import { remedy } from "../../api/remedies.ts";
import type { Ping } from "../../api/routes/connections.ts";
import { Failure, messageOf, type Registration } from "../../diagnostics/failure.ts";
import { revokeTokens } from "../../oauth/client.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { fetchFor } from "../outbound/destination.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Actor, Store } from "../store/store.ts";
import { nextSetup, type SignInOptions } from "./oauth-setup.ts";
import { findConnection, isRenewable, type StoredConnection } from "./records.ts";
import { Renewals } from "./renewal.ts";
import { type StartedSignIn, startSignIn } from "./sign-in.ts";

export function maySee(caller: Caller, { isPersonal, ownerId, folderKey }: StoredConnection): boolean {
  return isPersonal ? caller.mayActFor(ownerId) : caller.may("edit", folderKey);
}

export async function visibleConnection(store: Store, caller: Caller, id: string): Promise<StoredConnection> {
  const connection = await findConnection(store, id);
  if (!connection.isPersonal) caller.requireIn("edit", connection.folderKey);
  if (maySee(caller, connection)) return connection;
  throw notTheirs();
}

export async function signInAgain(
  hub: Hub,
  caller: Caller,
  connection: StoredConnection,
  options: SignInOptions,
): Promise<StartedSignIn> {
  if (belongsToAnotherUser(caller, connection)) throw notTheirs();
  const setup = await nextSetup(hub, connection, options);
  return startSignIn(hub, caller, setup, options.redirectUri, {
    id: connection.id,
    read: (db) => findConnection(hub.store, connection.id, db),
  });
}

/** Checks a connection by renewing its tokens, the only way to learn whether the OAuth server still accepts it. */
export async function ping(hub: Hub, caller: Caller, connection: StoredConnection): Promise<Ping> {
  const tokens = connection.grant?.tokens;
  const isDue = tokens && (isRenewable(connection) || (tokens.expiresAt ?? Infinity) <= Date.now());
  const isTried = isDue && !belongsToAnotherUser(caller, connection);
  const { state, problem } = isTried ? await hub.service(Renewals).renew(connection.id, tokens.serial) : connection;
  if (state !== "Enabled") return { status: state, message: problem ?? "Nobody has signed in yet." };
  return {
    status: state,
    message: isTried ? "The OAuth server renewed its token." : "It has a token, which was not tried.",
  };
}

/** Users who have it as their own keep the reference, so that their calls fail and do not fall back to the default. */
export async function deleteConnection(hub: Hub, actor: Actor, id: string): Promise<void> {
  const { store } = hub;
  const event: AuditEvent = { action: "connection.delete", target: id };
  const { grant, guard, destination, name, givenClient } = await store.change(
    actor,
    event,
    async ({ db, describe }) => {
      const connection = await findConnection(store, id, db);
      describe({ target: connection.name, folderKey: connection.folderKey });
      const from: Registration[] = [];
      for (const kind of ["servers", "agents"] as const) {
        const rows = await db
          .selectFrom(kind)
          .select(["slug", "folder_key as folderKey"])
          .where("connection_id", "=", id)
          .orderBy("slug")
          .execute();
        from.push(...rows.map((row) => ({ kind, ...row })));
      }
      if (from.length > 0) {
        const message = `'${connection.name}' is the default connection of ${from.map(({ slug }) => slug).join(", ")}.`;
        throw new Failure("conflict", message, remedy({ kind: "detach-connection", from }));
      }
      await db.deleteFrom("connections").where("id", "=", id).execute();
      return connection;
    },
  );
  // Do not revoke under a shared client: the OAuth server may revoke that person's other connections too.
  if (!grant || givenClient || grant.client.isShared) return;
  await fetchFor(hub, destination)
    .then((fetch) => revokeTokens({ ...guard, fetch, client: grant.client }, grant.tokens))
    .catch((error) => hub.log.warn(`The tokens of '${name}' are deleted, but were not revoked: ${messageOf(error)}`));
}

/** Deletes a connection that nobody has signed in to. Returns one that was kept. */
export function discardConnection(store: Store, actor: Actor, id: string): Promise<StoredConnection | undefined> {
  return store.change(actor, { action: "connection.delete", target: id }, async ({ db, describe, omit }) => {
    const connection = await findConnection(store, id, db);
    if (connection.grant || connection.state === "Expired") {
      omit();
      return connection;
    }
    describe({ target: connection.name, folderKey: connection.folderKey });
    await db.deleteFrom("connections").where("id", "=", id).execute();
    return undefined;
  });
}

function belongsToAnotherUser({ userId }: Caller, { isPersonal, ownerId }: StoredConnection): boolean {
  return isPersonal && ownerId !== userId;
}

function notTheirs(): Failure {
  return new Failure("permission_denied", "That is another user's own connection.", {
    instructions: "Make yours with 'uip is connections create --personal'.",
  });
}
