import type * as v from "valibot";
import { type connectionRoutes, connectorKeys } from "../../api/routes/connections.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { approveUrls } from "../outbound/destination.ts";
import { agentBase } from "../registry/agent-card.ts";
import { now } from "../store/tables.ts";
import { cardAt, defaultSetupFor, discoverSetup, rediscover } from "./oauth-setup.ts";
import type { OAuthSetup, StoredConnection } from "./records.ts";
import { type StartedSignIn, startSignIn } from "./sign-in.ts";
import { type ConnectionTarget, findTarget } from "./targets.ts";

type NewConnection = v.InferOutput<typeof connectionRoutes.create.body>;

const urlFields = ["url", "issuer", "authorizationUrl", "tokenUrl", "registrationUrl"] as const;

/** Finds the OAuth server and starts the first sign-in. If either fails, nothing is stored. */
export async function createConnection(
  hub: Hub,
  caller: Caller,
  folderKey: string,
  given: NewConnection,
): Promise<StartedSignIn> {
  checkFieldCombinations(given);
  const { connectorKey, attachTo, personal = false } = given;
  if (!personal || namesUrls(given)) caller.requireIn("edit", folderKey);
  const kind = connectorKey === connectorKeys.a2a ? "agents" : "servers";
  const target = attachTo === undefined ? undefined : await findTarget(hub.store, kind, folderKey, attachTo);
  const defaultSetup =
    personal && !namesUrls(given) && !given.clientId ? await defaultSetupFor(hub.store, target) : undefined;
  const setup = await (defaultSetup
    ? rediscover(hub, defaultSetup, target ?? {}, given)
    : findSetup(hub, caller, given, target));
  const madeFor = target && ({ kind, id: target.id } as const);
  const draft: StoredConnection = {
    ...setup,
    id: crypto.randomUUID(),
    folderKey,
    name: given.name ?? (target?.slug ?? new URL(setup.url).host) + (personal ? `-${caller.userName}` : ""),
    connector: connectorKey,
    state: "Pending",
    ownerId: caller.userId,
    isPersonal: personal,
    madeFor,
    attachTo: given.attach === false ? undefined : madeFor,
    createdAt: now(),
    updatedAt: now(),
  };
  return startSignIn(hub, caller, setup, given.redirectUri, { id: draft.id, read: async () => draft });
}

async function findSetup(
  hub: Hub,
  caller: Caller,
  given: NewConnection,
  target: ConnectionTarget | undefined,
): Promise<OAuthSetup> {
  const { useRelay = false, trustedHosts = [] } = target?.destination ?? { useRelay: given.useRelay };
  const mayBePrivate = caller.may("trustPrivateAddresses");
  // If an editor names the OAuth server, drop the trusted hosts: its metadata could point at them.
  const trusted = mayBePrivate || !namesUrls(given) ? [...trustedHosts] : [];
  for (const field of urlFields) {
    const url = given[field];
    if (url) trusted.push(...(await approveUrls(hub.store, mayBePrivate, field, { urls: [url], useRelay })));
  }
  const { issuer, authorizationUrl, tokenUrl, registrationUrl, scope, resource, clientId, clientSecret } = given;
  const draft = {
    url: agentBase(target?.urls[0] ?? given.url ?? ""),
    destination: { useRelay, trustedHosts: trusted },
    given: { issuer, authorizationUrl, tokenUrl, registrationUrl, scope, resource },
    givenClient: clientId ? { id: clientId, secret: clientSecret } : undefined,
    isMachine: given.grant === "client-credentials",
  };
  return discoverSetup(hub, draft, target ?? cardAt(given.connectorKey, given.url));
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
  grant,
}: NewConnection): void {
  if (url === undefined && attachTo === undefined)
    throw invalidField("url", "is required, unless a server or agent gives it.");
  if (attachTo !== undefined && (url !== undefined || useRelay)) {
    throw invalidField(url ? "url" : "useRelay", "is taken from the server or agent.", "Leave it out.");
  }
  if (clientSecret && !clientId) throw invalidField("clientId", "is required with a client secret.");
  if (authorizationUrl && !tokenUrl) throw invalidField("tokenUrl", "is required with an authorization URL.");
  if (grant === "client-credentials") {
    if (!clientSecret)
      throw invalidField(clientId ? "clientSecret" : "clientId", "is required for the client credentials grant.");
  } else if (tokenUrl && !authorizationUrl) throw invalidField("authorizationUrl", "is required with a token URL.");
}
