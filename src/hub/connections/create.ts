import type * as v from "valibot";
import { type connectionRoutes, connectorKeys } from "../../api/routes/connections.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import type { Fetch } from "../../net/fetch.ts";
import { discover, type OAuthHints } from "../../oauth/discovery.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { approveUrls, TrustChain } from "../outbound/destination.ts";
import { agentBase, signInHints } from "../registry/agent-card.ts";
import { fetchCard } from "../registry/fetch-card.ts";
import type { Store } from "../store/store.ts";
import { now } from "../store/tables.ts";
import { readConnection, type StoredConnection, writeConnection } from "./records.ts";
import { prepareSignIn } from "./sign-in.ts";
import { type ConnectionTarget, findTarget } from "./targets.ts";

type NewConnection = v.InferOutput<typeof connectionRoutes.create.body>;

type Setup = Pick<StoredConnection, "url" | "destination" | "guard" | "givenClient">;

const urlFields = ["url", "issuer", "authorizationUrl", "tokenUrl", "registrationUrl"] as const;

/** Finds the OAuth server and starts the first sign-in. If either fails, nothing is stored. */
export async function createConnection(
  hub: Hub,
  caller: Caller,
  folderKey: string,
  given: NewConnection,
): Promise<{ connection: StoredConnection; authUrl: string }> {
  checkFieldCombinations(given);
  const { connectorKey, attachTo, personal = false } = given;
  if (!personal || namesUrls(given)) caller.requireIn("edit", folderKey);
  const kind = connectorKey === connectorKeys.a2a ? "agents" : "servers";
  const target = attachTo === undefined ? undefined : await findTarget(hub.store, kind, folderKey, attachTo);
  const borrowed =
    personal && !namesUrls(given) && !given.clientId ? await setupOfDefault(hub.store, target) : undefined;
  const setup = borrowed ?? (await findSetup(hub, caller, given, target));
  const draft: StoredConnection = {
    ...setup,
    guard: { ...setup.guard, scope: given.scope ?? setup.guard.scope },
    id: crypto.randomUUID(),
    folderKey,
    name: given.name ?? (target?.slug ?? new URL(setup.url).host) + (personal ? `-${caller.userName}` : ""),
    connector: connectorKey,
    state: "Pending",
    ownerId: caller.userId,
    isPersonal: personal,
    attachTo: target && { kind, id: target.id },
    createdAt: now(),
    updatedAt: now(),
  };
  const { signIn, authUrl } = await prepareSignIn(hub, caller, draft, given);
  return {
    connection: await hub.store.write(caller, (transaction) => writeConnection(transaction, { ...draft, signIn })),
    authUrl,
  };
}

/** A personal connection reuses the default's OAuth server and client, so the user needs no client secret. */
async function setupOfDefault(store: Store, target: ConnectionTarget | undefined): Promise<Setup | undefined> {
  const shared = target?.connectionId ? await readConnection(store, target.connectionId) : undefined;
  return (
    shared && { url: shared.url, destination: shared.destination, guard: shared.guard, givenClient: shared.givenClient }
  );
}

async function findSetup(
  hub: Hub,
  caller: Caller,
  given: NewConnection,
  target: ConnectionTarget | undefined,
): Promise<Setup> {
  const { useRelay = false, trustedHosts = [] } = target?.destination ?? { useRelay: given.useRelay };
  const mayBePrivate = caller.may("trustPrivateAddresses");
  // An OAuth server of an editor's choosing could name the hosts that an admin trusted for the server.
  const trusted = mayBePrivate || !namesUrls(given) ? [...trustedHosts] : [];
  for (const field of urlFields) {
    const url = given[field];
    if (url) trusted.push(...(await approveUrls(hub.store, mayBePrivate, field, { urls: [url], useRelay })));
  }
  const url = agentBase(target?.urls[0] ?? given.url ?? "");
  const chain = new TrustChain(hub, { useRelay, trustedHosts: trusted }, url);
  const isNewAgent = !target && given.connectorKey === connectorKeys.a2a;
  const hints = isNewAgent ? await hintsOfCard(chain.fetch, given.url ?? url) : target?.hints;
  const guard = await discover(chain.fetch, url, given, hints);
  const { tokenUrl, registrationUrl, revocationUrl } = guard.authority;
  for (const endpoint of [tokenUrl, registrationUrl, revocationUrl]) await chain.named(endpoint);
  const { origin, pathname } = new URL(url);
  const givenClient = given.clientId ? { id: given.clientId, secret: given.clientSecret } : undefined;
  return { url: origin + pathname, destination: chain.destination, guard, givenClient };
}

/** A card that is missing, or itself needs a sign-in, leaves the OAuth server to discovery. */
function hintsOfCard(fetch: Fetch, url: string): Promise<OAuthHints | undefined> {
  return fetchCard(fetch, url).then(signInHints, () => undefined);
}

function namesUrls(given: NewConnection): boolean {
  return urlFields.some((field) => given[field] !== undefined);
}

function checkFieldCombinations({
  url,
  attachTo,
  useRelay,
  clientId,
  clientSecret,
  authorizationUrl,
  tokenUrl,
}: NewConnection): void {
  if (url === undefined && attachTo === undefined)
    throw invalidField("url", "is required, unless a server or agent gives it.");
  if (attachTo !== undefined && (url !== undefined || useRelay)) {
    throw invalidField(url ? "url" : "useRelay", "is taken from the server or agent.", "Leave it out.");
  }
  if (clientSecret && !clientId) throw invalidField("clientId", "is required with a client secret.");
  if (authorizationUrl && !tokenUrl) throw invalidField("tokenUrl", "is required with an authorization URL.");
  if (tokenUrl && !authorizationUrl) throw invalidField("authorizationUrl", "is required with a token URL.");
}
