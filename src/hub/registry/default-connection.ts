import { Failure, invalidField } from "../../system/failure.ts";
import type { Hub } from "../hub.ts";
import { type Caller, requireRole } from "./access.ts";
import { movedWith } from "./registrations.ts";

export interface ConnectionChoice {
  connectionId?: string;
  clearConnectionId?: boolean;
}

/** The default connection that a server or agent at `url` has after a write. */
export async function chooseConnection(
  hub: Hub,
  caller: Caller,
  { connectionId, clearConnectionId }: ConnectionChoice,
  url: string | undefined,
  stored: { connectionId?: string } | undefined,
): Promise<string | undefined> {
  if (connectionId && clearConnectionId) throw invalidField("clearConnectionId", "cannot go with a connectionId.");
  const id = clearConnectionId ? undefined : (connectionId ?? stored?.connectionId);
  if (id === undefined) return undefined;
  const row = await hub.store.db.selectFrom("connections").selectAll().where("id", "=", id).executeTakeFirst();
  if (!row)
    throw invalidField("connectionId", "there is no such connection.", "See 'uip is connections list --all-folders'.");
  if (id !== stored?.connectionId) requireRole(caller, "editor", row.folder_key);
  if (row.is_personal) {
    throw new Failure("permission_denied", `'${row.name}' is one user's own connection, so it cannot be a default.`, {
      instructions: "Make a shared one with 'uip is connections create'.",
    });
  }
  if (isSameResource(hub.store.open<{ url: string }>(row).url, url)) return id;
  if (!connectionId) throw movedWith("connectionId", "its connection");
  throw invalidField(
    "connectionId",
    `'${row.name}' is bound to another URL.`,
    "Make a connection for this URL with 'uip is connections create'.",
  );
}

/** A connection is bound to one URL; a query or a trailing slash does not make it another. */
export function isSameResource(bound: string, url: string | undefined): boolean {
  const resource = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/+$/, "");
  return url !== undefined && resource(new URL(bound)) === resource(new URL(url));
}
