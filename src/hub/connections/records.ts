import { remedy } from "../../api/remedies.ts";
import type { Connection, ConnectionTargetKind } from "../../api/routes/connections.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { OAuthClient, Tokens } from "../../oauth/client.ts";
import type { OAuthHints, ProtectedResource } from "../../oauth/discovery.ts";
import type { StoredFolder } from "../folders/folders.ts";
import { rowsIn } from "../folders/folders.ts";
import type { Destination } from "../registry/registrations.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Db, Store, Transaction } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";

export interface StoredConnection extends Sealed {
  id: string;
  folderKey: string;
  name: string;
  connector: string;
  state: Connection["state"];
  ownerId: string;
  isPersonal: boolean;
  /** Until this time, one process holds the lease for renewing its tokens. */
  leaseUntil?: string;
  createdAt: string;
  updatedAt: string;
}

/** Where a connection signs in, and as which client. */
export interface OAuthSetup {
  /** The URL of the server or agent that it is for. */
  url: string;
  destination: Destination;
  guard: ProtectedResource;
  /** A client that the user registered. Without one, each sign-in chooses its own. */
  givenClient?: OAuthClient;
  /** What the user gave in place of discovery. Missing in a connection of format 1. */
  given?: OAuthHints;
  /** Whether it uses the client credentials grant, with no person and no browser. */
  isMachine?: boolean;
  /** Whether it is a personal one that uses the default connection's client. */
  borrowsClient?: boolean;
}

interface Sealed extends OAuthSetup {
  /** The server or agent that gave its URL. */
  madeFor?: { kind: ConnectionTargetKind; id: string };
  /** Scopes that the server has refused requests for. The next sign-in asks for them too. */
  neededScope?: string;
  /** The server or agent to attach it to when the first sign-in succeeds. */
  attachTo?: { kind: ConnectionTargetKind; id: string };
  signIn?: PendingSignIn;
  grant?: Grant;
  /** Why the last sign-in or renewal failed. */
  problem?: string;
}

export interface PendingSignIn {
  /** Becomes the id of the grant. */
  id: string;
  /** Gone once a redirect has used it. */
  stateHash?: string;
  verifier: string;
  redirectUri: string;
  client: OAuthClient;
  /**
   * Replaces the connection's setup only on success, since the old tokens must be renewed where they were issued.
   * Format 1 has none.
   */
  setup?: OAuthSetup;
  startedBy: string;
  expiresAt: number;
}

/** The result of one sign-in. */
export interface Grant {
  id: string;
  client: OAuthClient;
  tokens: Tokens;
}

/** Whether it can get a new token without a sign-in. */
export function isRenewable({ isMachine, grant }: StoredConnection): boolean {
  return isMachine || grant?.tokens.refresh !== undefined;
}

export function signInRequired(
  { id, name, isPersonal }: StoredConnection,
  cause = "Nobody has signed in yet.",
): Failure {
  const message = `${isPersonal ? "Your" : "The"} connection '${name}' needs a sign-in. ${cause}`;
  const details = remedy({ kind: "sign-in", connectionId: id, isPersonal });
  return new Failure("configuration_error", message, { reason: "SignInRequired", ...details });
}

export async function listConnections(store: Store, folders: StoredFolder[]): Promise<StoredConnection[]> {
  const rows = await rowsIn(store.db, "connections", folders);
  rows.sort((a, b) => (a.created_at + a.id < b.created_at + b.id ? -1 : 1));
  return Promise.all(rows.map((row) => openConnection(store, row)));
}

export async function readConnection(
  store: Store,
  id: string,
  db: Db = store.db,
): Promise<StoredConnection | undefined> {
  const row = await db.selectFrom("connections").selectAll().where("id", "=", id.toLowerCase()).executeTakeFirst();
  return row && openConnection(store, row);
}

export async function findConnection(store: Store, id: string, db?: Db): Promise<StoredConnection> {
  const connection = await readConnection(store, id, db);
  if (connection) return connection;
  throw new Failure("not_found", `There is no connection '${id}'.`, {
    instructions: "See 'uip is connections list --all-folders'.",
  });
}

export function connectionEvent(action: AuditEvent["action"], { name, folderKey }: StoredConnection): AuditEvent {
  return { action, target: name, folderKey };
}

/** Writes the whole row, so one that already exists must have been read in the same transaction. */
export async function writeConnection(
  { db, seal }: Transaction,
  connection: StoredConnection,
): Promise<StoredConnection> {
  const written = { ...connection, updatedAt: now() };
  const { id, folderKey, name, connector, state, ownerId, isPersonal, leaseUntil, createdAt, updatedAt, ...sealed } =
    written;
  const changing = {
    state,
    lease_until: leaseUntil ?? null,
    updated_at: updatedAt,
    sealed: await seal("connections", id, sealed),
  };
  const fixed = { id, folder_key: folderKey, name, connector, owner_id: ownerId, created_at: createdAt };
  await db
    .insertInto("connections")
    .values({ ...fixed, ...changing, is_personal: Number(isPersonal) })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(changing))
    .execute();
  return written;
}

export async function openConnection(store: Store, row: Tables["connections"]): Promise<StoredConnection> {
  return {
    ...(await store.unseal<Sealed>("connections", row)),
    id: row.id,
    folderKey: row.folder_key,
    name: row.name,
    connector: row.connector,
    state: row.state as Connection["state"],
    ownerId: row.owner_id,
    isPersonal: row.is_personal === 1,
    leaseUntil: row.lease_until ?? undefined,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}
