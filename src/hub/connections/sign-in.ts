import { signInRedirectPath } from "../../api/routes/connections.ts";
import { isGuid } from "../../api/schema.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { redeemCode, registerClient, startAuthorization, type Tokens } from "../../oauth/client.ts";
import { type Caller, requireCaller } from "../access/caller.ts";
import { hashToken } from "../access/tokens.ts";
import type { Hub } from "../hub.ts";
import { fetchFor } from "../outbound/destination.ts";
import { configuration } from "../store/settings.ts";
import { type Actor, type Db, type Store, system } from "../store/store.ts";
import { now } from "../store/tables.ts";
import { isBoundTo } from "./default-connection.ts";
import {
  findConnection,
  type PendingSignIn,
  readConnection,
  type StoredConnection,
  writeConnection,
} from "./records.ts";
import { type ConnectionTarget, targetById } from "./targets.ts";
import { assign } from "./user-connections.ts";

// The authorization code flow with PKCE. A pending sign-in is stored, so any replica can handle the redirect.

const validMs = 15 * 60_000;

export interface SignInOptions {
  redirectUri?: string;
  /** In place of the connection's own. */
  scope?: string;
}

/** Builds the authorization URL. It works only after `signIn` has been saved with the connection. */
export async function prepareSignIn(
  hub: Hub,
  caller: Caller,
  connection: StoredConnection,
  options: SignInOptions,
): Promise<{ signIn: PendingSignIn; authUrl: string }> {
  const { authority, resource } = connection.guard;
  const scope = options.scope ?? connection.guard.scope;
  const redirectUri = options.redirectUri ?? (await configuration(hub.store)).root + signInRedirectPath;
  const fetch = await fetchFor(hub, connection.destination);
  const client = connection.givenClient ?? (await registerClient({ fetch, authority }, { redirectUri, scope }));
  // OpenID Connect ignores offline_access without it.
  const prompt = scope?.split(" ").includes("offline_access") ? "consent" : undefined;
  const request = { redirectUri, scope, prompt, statePrefix: `${connection.id}.` };
  const { url, state, verifier } = await startAuthorization({ fetch, authority, resource, client }, request);
  const pending = { id: crypto.randomUUID(), stateHash: hashToken(state), verifier, redirectUri, client, scope };
  return { signIn: { ...pending, startedBy: caller.userId, expiresAt: Date.now() + validMs }, authUrl: url.href };
}

/** Takes the query of the OAuth server's redirect. A sign-in that fails leaves working tokens as they were. */
export async function finishSignIn(hub: Hub, query: URLSearchParams): Promise<StoredConnection> {
  const { connection, signIn } = await consumeState(hub.store, query.get("state") ?? "");
  const { id, attachTo, folderKey, isPersonal } = connection;
  const save = (actor: Actor, outcome: (current: StoredConnection, db: Db) => Promise<Partial<StoredConnection>>) =>
    hub.store.change(actor, async (transaction) => {
      const current = await findConnection(hub.store, id, transaction.db);
      const later = current.signIn?.id === signIn.id ? undefined : current.signIn;
      return writeConnection(transaction, { ...current, ...(await outcome(current, transaction.db)), signIn: later });
    });
  try {
    const starter = await requireCaller(hub.store, { userId: signIn.startedBy });
    starter.requireIn(isPersonal ? "use" : "edit", folderKey);
    const grant = { id: signIn.id, client: signIn.client, tokens: await redeem(hub, connection, signIn, query) };
    const target = attachTo && (await targetById(hub.store, attachTo.kind, attachTo.id));
    return await save(starter, async ({ guard }, db) => {
      if (target && isBoundTo(connection.url, target.urls)) await attach(db, connection, target);
      const done = { attachTo: undefined, problem: undefined, leaseUntil: undefined };
      return { ...done, state: "Enabled", grant, guard: { ...guard, scope: signIn.scope } };
    });
  } catch (error) {
    const problem = error instanceof Failure ? error.message : "The hub met an unexpected fault.";
    await save(system, async ({ grant }) => ({ problem, state: grant ? "Enabled" : "Failed" }));
    throw error;
  }
}

export function isSigningIn({ signIn }: StoredConnection): boolean {
  return signIn !== undefined && signIn.expiresAt > Date.now();
}

/** Uses up the state, so that a code is redeemed once however often the page is loaded. */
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
  { guard, destination }: StoredConnection,
  { client, verifier, redirectUri }: PendingSignIn,
  query: URLSearchParams,
): Promise<Tokens> {
  return redeemCode({ ...guard, client, fetch: await fetchFor(hub, destination) }, query, { verifier, redirectUri });
}

async function attach(db: Db, { id, isPersonal, ownerId }: StoredConnection, target: ConnectionTarget): Promise<void> {
  if (isPersonal) return assign(db, target.id, ownerId, id);
  await db
    .updateTable(target.kind)
    .set({ connection_id: id, etag: crypto.randomUUID(), updated_at: now() })
    .where("id", "=", target.id)
    .execute();
}
