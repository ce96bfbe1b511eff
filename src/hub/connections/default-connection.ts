import { type ConnectionTargetKind, connectionTargets } from "../../api/routes/connections.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import { agentBase } from "../registry/agent-card.ts";
import { movedWith } from "../registry/registrations.ts";
import type { Db, Store } from "../store/store.ts";
import { readConnection, type StoredConnection } from "./records.ts";

export interface ConnectionChoice {
  connectionId?: string;
  clearConnectionId?: boolean;
}

/** The default connection that a server or agent at `urls` has after a write. */
export async function chooseConnection(
  store: Store,
  caller: Caller,
  choice: ConnectionChoice,
  urls: string[],
  stored: { connectionId?: string } | undefined,
): Promise<string | undefined> {
  const connection = await chosenConnection(store, caller, choice, stored);
  if (!connection || isBoundTo(connection.url, urls)) return connection?.id;
  throw choice.connectionId ? boundElsewhere(connection.name) : movedWith("connectionId", "its connection");
}

/** The connection that a write names or keeps, if the caller may make it a default. */
export async function chosenConnection(
  store: Store,
  caller: Caller,
  { connectionId, clearConnectionId }: ConnectionChoice,
  stored: { connectionId?: string } | undefined,
): Promise<StoredConnection | undefined> {
  if (connectionId && clearConnectionId) throw invalidField("clearConnectionId", "cannot go with a connectionId.");
  const id = clearConnectionId ? undefined : (connectionId ?? stored?.connectionId);
  if (id === undefined) return undefined;
  const connection = await readConnection(store, id);
  if (!connection)
    throw invalidField("connectionId", "there is no such connection.", "See 'uip is connections list --all-folders'.");
  if (id !== stored?.connectionId) caller.requireIn("edit", connection.folderKey);
  if (!connection.isPersonal) return connection;
  throw new Failure(
    "permission_denied",
    `'${connection.name}' is one user's own connection, so it cannot be a default.`,
    {
      instructions: "Make a shared one with 'uip is connections create'.",
    },
  );
}

/** A connection is bound to one URL. A query, a trailing slash or the path of an agent's card does not make it another. */
export function isBoundTo(bound: string, urls: string[]): boolean {
  const resource = (url: string): string => {
    const { origin, pathname } = new URL(agentBase(url));
    return origin + pathname.replace(/\/+$/, "");
  };
  return urls.map(resource).includes(resource(bound));
}

export function boundElsewhere(name: string): Failure {
  const instructions = "Make a connection for this URL with 'uip is connections create'.";
  return invalidField("connectionId", `'${name}' is bound to another URL.`, instructions);
}

export async function refuseMoveWithUserConnections(db: Db, kind: ConnectionTargetKind, id: string): Promise<void> {
  if (!(await db.selectFrom("user_connections").select("user_id").where("target_id", "=", id).executeTakeFirst()))
    return;
  throw new Failure("invalid_argument", "A move to another origin does not take users' own connections along.", {
    instructions: `Remove them first with 'uip agenthub ${connectionTargets[kind].userConnections} delete'.`,
  });
}
