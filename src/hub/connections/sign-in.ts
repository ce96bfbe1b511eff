import { signInRedirectPath } from "../../api/route.ts";
import { isGuid } from "../../api/schema.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { exchangeCode, requestMachineTokens, startAuthorization, type Tokens } from "../../oauth/client.ts";
import { offlineParameters } from "../../oauth/quirks.ts";
import { type Caller, requireCaller } from "../access/caller.ts";
import { hashToken } from "../access/tokens.ts";
import type { Hub } from "../hub.ts";
import { fetchFor } from "../outbound/destination.ts";
import { changedNow } from "../registry/registrations.ts";
import { configuration } from "../store/settings.ts";
import { type Db, type Store, system, type Transaction } from "../store/store.ts";
import { chooseClient } from "./client-identity.ts";
import { isBoundTo } from "./default-connection.ts";
import {
  connectionEvent,
  findConnection,
  type Grant,
  type OAuthSetup,
  type PendingSignIn,
  readConnection,
  type StoredConnection,
  writeConnection,
} from "./records.ts";
import { type ConnectionTarget, targetById } from "./targets.ts";
import { assignUserConnection } from "./user-connections.ts";

// A person signs in by the authorization code flow with PKCE, and a machine by client credentials.
// A pending sign-in is stored, so any replica can handle the redirect.

const validMs = 15 * 60_000;

export interface StartedSignIn {
  connection: StoredConnection;
  /** Missing for a machine, which is signed in already. */
  authUrl?: string;
}

/** A connection that may not be stored yet. `read` returns its current state inside a transaction. */
interface ConnectionSource {
  id: string;
  read(db: Db): Promise<StoredConnection>;
}

/** Signs a machine in, or saves a person's pending sign-in. If it fails, nothing is written. */
export async function startSignIn(
  hub: Hub,
  caller: Caller,
  setup: OAuthSetup,
  givenRedirectUri: string | undefined,
  { id, read }: ConnectionSource,
): Promise<StartedSignIn> {
  const { store } = hub;
  if (setup.isMachine) {
    const grant = await machineGrant(hub, setup);
    const subject = await read(store.db);
    const target = await targetToAttach(store, subject);
    const connection = await store.change(caller, connectionEvent("connection.sign-in", subject), async (transaction) =>
      enable(transaction, await read(transaction.db), setup, grant, target),
    );
    return { connection };
  }
  const { guard, destination } = setup;
  const redirectUri = givenRedirectUri ?? (await configuration(store)).root + signInRedirectPath;
  const client = await chooseClient(hub, setup, redirectUri);
  const parameters = offlineParameters(guard.authority.authorizationUrl ?? "", guard.scope);
  const { url, state, verifier } = await startAuthorization(
    { ...guard, client, fetch: await fetchFor(hub, destination) },
    { redirectUri, scope: guard.scope, parameters, statePrefix: `${id}.` },
  );
  const pending = { id: crypto.randomUUID(), stateHash: hashToken(state), verifier, redirectUri, client, setup };
  const signIn = { ...pending, startedBy: caller.userId, expiresAt: Date.now() + validMs };
  const connection = await store.write(caller, async (transaction) => {
    const current = await read(transaction.db);
    await transaction.audit(connectionEvent("connection.start-sign-in", current));
    return writeConnection(transaction, { ...current, signIn });
  });
  return { connection, authUrl: url.href };
}

/** Takes the query of the OAuth server's redirect. A sign-in that fails leaves working tokens as they were. */
export async function finishSignIn(hub: Hub, query: URLSearchParams): Promise<StoredConnection> {
  const { store } = hub;
  const { connection, signIn } = await consumeState(store, query.get("state") ?? "");
  const readFinished = async (db: Db): Promise<StoredConnection> => {
    const current = await findConnection(store, connection.id, db);
    return current.signIn?.id === signIn.id ? { ...current, signIn: undefined } : current;
  };
  try {
    const starter = await requireCaller(store, { userId: signIn.startedBy });
    starter.requireIn(connection.isPersonal ? "use" : "edit", connection.folderKey);
    const { url, destination, guard } = connection;
    const { setup = { url, destination, guard }, client } = signIn;
    const grant = { id: signIn.id, client, tokens: await redeem(hub, setup, signIn, query) };
    const target = await targetToAttach(store, connection);
    return await store.change(starter, connectionEvent("connection.sign-in", connection), async (transaction) =>
      enable(transaction, await readFinished(transaction.db), setup, grant, target),
    );
  } catch (error) {
    const problem = error instanceof Failure ? error.message : "The hub met an unexpected fault.";
    await store.change(system, connectionEvent("connection.fail-sign-in", connection), async (transaction) => {
      const current = await readFinished(transaction.db);
      return writeConnection(transaction, { ...current, problem, state: current.grant ? "Enabled" : "Failed" });
    });
    throw error;
  }
}

export function isSigningIn({ signIn }: StoredConnection): boolean {
  return signIn !== undefined && signIn.expiresAt > Date.now();
}

/** Makes the `state` invalid, so that reloading the page does not redeem the code again. */
async function consumeState(
  store: Store,
  state: string,
): Promise<{ connection: StoredConnection; signIn: PendingSignIn }> {
  const awaiting = async (db?: Db): Promise<{ connection: StoredConnection; signIn: PendingSignIn }> => {
    const [id = ""] = state.split(".");
    const connection = isGuid(id) ? await readConnection(store, id, db) : undefined;
    const signIn = connection?.signIn;
    if (connection && isSigningIn(connection) && signIn?.stateHash === hashToken(state)) return { connection, signIn };
    throw new Failure("not_found", "No sign-in is waiting for this link: it was used, replaced, or is too old.", {
      instructions: "Start again with 'uip is connections sign-in <id>'.",
    });
  };
  // Anyone can send a redirect, and a stray one must not cost a write.
  await awaiting();
  return store.write(system, async (transaction) => {
    const { connection, signIn } = await awaiting(transaction.db);
    await writeConnection(transaction, { ...connection, signIn: { ...signIn, stateHash: undefined } });
    return { connection, signIn };
  });
}

async function redeem(
  hub: Hub,
  { guard, destination }: OAuthSetup,
  { client, verifier, redirectUri }: PendingSignIn,
  query: URLSearchParams,
): Promise<Tokens> {
  const context = { ...guard, client, fetch: await fetchFor(hub, destination) };
  return (await exchangeCode(context, query, { verifier, redirectUri })).tokens;
}

async function machineGrant(hub: Hub, { guard, destination, givenClient: client }: OAuthSetup): Promise<Grant> {
  if (!client?.secret) throw invalidField("clientSecret", "is required for the client credentials grant.");
  const tokens = await requestMachineTokens({ ...guard, client, fetch: await fetchFor(hub, destination) });
  return { id: crypto.randomUUID(), client, tokens };
}

/** The server or agent that is waiting for this connection, unless it has moved meanwhile. */
async function targetToAttach(
  store: Store,
  { attachTo, url }: StoredConnection,
): Promise<ConnectionTarget | undefined> {
  const target = attachTo && (await targetById(store, attachTo.kind, attachTo.id));
  return target && isBoundTo(url, target.urls) ? target : undefined;
}

async function enable(
  transaction: Transaction,
  current: StoredConnection,
  setup: OAuthSetup,
  grant: Grant,
  target: ConnectionTarget | undefined,
): Promise<StoredConnection> {
  const enabled = await writeConnection(transaction, {
    ...current,
    ...setup,
    state: "Enabled",
    grant,
    attachTo: undefined,
    neededScope: undefined,
    problem: undefined,
    leaseUntil: undefined,
  });
  if (target) await attach(transaction.db, enabled, target);
  return enabled;
}

async function attach(db: Db, { id, isPersonal, ownerId }: StoredConnection, target: ConnectionTarget): Promise<void> {
  if (isPersonal) return assignUserConnection(db, target.id, ownerId, id);
  await db
    .updateTable(target.kind)
    .set({ connection_id: id, ...changedNow() })
    .where("id", "=", target.id)
    .execute();
}
