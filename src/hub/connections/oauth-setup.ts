import type * as v from "valibot";
import type { Card } from "../../api/agent-card.ts";
import { type connectionRoutes, connectorKeys } from "../../api/routes/connections.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { AuthorizationServer } from "../../oauth/authorization-server.ts";
import type { OAuthClient } from "../../oauth/client.ts";
import { discover, type OAuthHints, type ProtectedResource, withOfflineAccess } from "../../oauth/discovery.ts";
import { joinScopes } from "../../oauth/scopes.ts";
import type { Hub } from "../hub.ts";
import { TrustChain } from "../outbound/destination.ts";
import { signInHints } from "../registry/agent-card.ts";
import { fetchCard } from "../registry/fetch-card.ts";
import type { Store } from "../store/store.ts";
import { isBoundTo } from "./default-connection.ts";
import { type OAuthSetup, readConnection, type StoredConnection } from "./records.ts";
import { type ConnectionTarget, targetById } from "./targets.ts";

// Finds where a connection signs in, and as which client. This is repeated for each sign-in, since servers move.

export type SignInOptions = v.InferOutput<typeof connectionRoutes.signInAgain.body>;

/** An agent's card, which may name its OAuth server: the stored one, or where to fetch it. */
interface CardSource {
  card?: Card;
  cardUrl?: string;
}

/** For a connection that was made from a URL alone. */
export function cardAt(connector: string, cardUrl: string | undefined): CardSource {
  return connector === connectorKeys.a2a ? { cardUrl } : {};
}

/**
 * Runs OAuth discovery, and records which of the hosts found may be private. `known` is the fallback if the server
 * names no OAuth server.
 */
export async function discoverSetup(
  hub: Hub,
  draft: Omit<OAuthSetup, "guard">,
  { card: stored, cardUrl }: CardSource,
  known?: ProtectedResource,
): Promise<OAuthSetup> {
  const { url, given = {}, givenClient, isMachine } = draft;
  const chain = new TrustChain(hub, draft.destination, url);
  // A card that is missing, or itself needs a sign-in, leaves the OAuth server to discovery.
  const card = cardUrl ? await fetchCard(chain.fetch, cardUrl).catch(() => undefined) : stored;
  const hints = card && signInHints(card, isMachine ? "clientCredentials" : "authorizationCode");
  const guard = await discover(chain.fetch, url, { given, hints, known, isMachine, hasClient: !!givenClient });
  const { tokenUrl, registrationUrl, revocationUrl } = guard.authority;
  for (const endpoint of [tokenUrl, registrationUrl, revocationUrl]) await chain.named(endpoint);
  const { origin, pathname } = new URL(url);
  return { ...draft, url: origin + pathname, destination: chain.destination, guard };
}

/** The default connection's setup. A personal connection reuses it, so that its user needs no client secret. */
export async function defaultSetupFor(
  store: Store,
  target: ConnectionTarget | undefined,
): Promise<OAuthSetup | undefined> {
  const shared = target?.connectionId ? await readConnection(store, target.connectionId) : undefined;
  // A machine's client is not for people to sign in with.
  return shared && !shared.isMachine ? { ...setupOf(shared), borrowsClient: true } : undefined;
}

/** The setup for a connection's next sign-in. */
export async function nextSetup(hub: Hub, connection: StoredConnection, options: SignInOptions): Promise<OAuthSetup> {
  const { madeFor, neededScope } = connection;
  const found = madeFor && (await targetById(hub.store, madeFor.kind, madeFor.id));
  const target = found && isBoundTo(connection.url, found.urls) ? found : undefined;
  const defaultSetup = connection.borrowsClient ? await defaultSetupFor(hub.store, target) : undefined;
  const own = setupOf(connection);
  const before = defaultSetup ? followDefault(own, defaultSetup) : own;
  return rediscover(hub, before, target ?? cardAt(connection.connector, connection.url), { ...options, neededScope });
}

/** Takes over the default connection's current client and endpoints together, so that its secret goes nowhere else. */
function followDefault(own: OAuthSetup, defaultSetup: OAuthSetup): OAuthSetup {
  if (!isSameServer(own.guard, defaultSetup.guard)) return defaultSetup;
  const { scope, resource } = own.given ?? {};
  const given = defaultSetup.given && { ...defaultSetup.given, scope, resource };
  return { ...defaultSetup, given, guard: { ...defaultSetup.guard, scope: own.guard.scope } };
}

/** Asks for every scope that `before` had and the server has missed since, unless `options` name the scopes. */
export async function rediscover(
  hub: Hub,
  before: OAuthSetup,
  cardSource: CardSource,
  options: SignInOptions & { neededScope?: string },
): Promise<OAuthSetup> {
  const earlier = before.given ?? (await guessGiven(hub, before));
  const { scope = earlier.scope, resource = earlier.resource } = options;
  const givenClient = clientFor(before, options);
  const borrowsClient = before.borrowsClient && givenClient === before.givenClient;
  const given = { ...earlier, scope, resource };
  const setup = await discoverSetup(hub, { ...before, given, givenClient, borrowsClient }, cardSource, before.guard);
  const { guard, isMachine } = setup;
  if (!isSameServer(before.guard, guard)) {
    if (givenClient && !options.clientId) throw clientLeftBehind(before.guard.authority, guard.authority);
    return setup;
  }
  if (options.scope) return setup;
  const needed = isMachine || scope ? options.neededScope : withOfflineAccess(options.neededScope, guard.authority);
  return { ...setup, guard: { ...guard, scope: joinScopes(before.guard.scope, guard.scope, needed) } };
}

/** A connection of format 1 has no record of what its maker gave. Whatever discovery does not find must have been given. */
async function guessGiven(hub: Hub, before: OAuthSetup): Promise<OAuthHints> {
  const { scope, authority } = before.guard;
  const { issuer, authorizationUrl, tokenUrl, registrationUrl } = authority;
  const found = issuer && (await discoverSetup(hub, before, {}).catch(() => undefined));
  if (found && isSameServer(found.guard, before.guard)) {
    return found.guard.authority.registrationUrl ? { scope } : { scope, registrationUrl };
  }
  if (found && !before.givenClient) return {};
  // Metadata says more than endpoints do, such as how the client secret is sent.
  return issuer && authority.authMethods
    ? { scope, issuer }
    : { scope, issuer, authorizationUrl, tokenUrl, registrationUrl };
}

function clientFor({ givenClient }: OAuthSetup, { clientId, clientSecret }: SignInOptions): OAuthClient | undefined {
  if (!clientId && !clientSecret) return givenClient;
  const id = clientId ?? givenClient?.id;
  if (!id) throw invalidField("clientId", "is required with a client secret.");
  return { id, secret: clientSecret };
}

function setupOf({ url, destination, guard, given, givenClient, isMachine, borrowsClient }: OAuthSetup): OAuthSetup {
  return { url, destination, guard, given, givenClient, isMachine, borrowsClient };
}

/** Compares token endpoints too: under `--issuer`, metadata that the server points to can claim any issuer. */
function isSameServer({ authority: one }: ProtectedResource, { authority: other }: ProtectedResource): boolean {
  return nameOf(one) === nameOf(other) && new URL(one.tokenUrl).origin === new URL(other.tokenUrl).origin;
}

function nameOf({ issuer, tokenUrl }: AuthorizationServer): string {
  return issuer ?? tokenUrl;
}

/** One OAuth server must never be sent the client secret of another. */
function clientLeftBehind(from: AuthorizationServer, to: AuthorizationServer): Failure {
  const [before, after] = nameOf(from) === nameOf(to) ? [from.tokenUrl, to.tokenUrl] : [nameOf(from), nameOf(to)];
  const move = `The server has moved from the OAuth server '${before}' to '${after}'`;
  return new Failure("invalid_argument", `${move}, and the connection's client belongs to the first.`, {
    reason: "MissingInput",
    action: { kind: "fill-in", fields: ["clientId"] },
    instructions: "Register an application at the second, and sign in with its --client-id and --client-secret.",
  });
}
