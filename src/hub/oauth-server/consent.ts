import type { ConsentRequest } from "../../api/routes/consent.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import { addressInScope, type McpAddress } from "../access/scope.ts";
import type { Hub } from "../hub.ts";
import { configuration } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { type ClientApplication, fetchClient, registeredClient } from "./clients.ts";
import { OAuthParameters, OAuthRequestError } from "./errors.ts";
import { grantTerms, issueCode } from "./grants.ts";
import { RateLimits } from "./rate-limits.ts";
import { isLocalRedirect, matchesRedirect } from "./redirects.ts";
import { addressOfResource, findResource, resourcesOf } from "./resources.ts";

// An authorization request stays in the browser's address until someone who is signed in answers it. Until then the
// hub stores nothing and fetches nothing.

interface AuthorizationRequest {
  clientId: string;
  /** Absent until its metadata document has been fetched. */
  client?: ClientApplication;
  redirectUri?: string;
  codeChallenge: string;
  state?: string;
  address?: McpAddress;
}

/** Checks all that can be checked without fetching. */
export async function parseAuthorization(store: Store, query: string): Promise<AuthorizationRequest> {
  const given = new OAuthParameters(new URLSearchParams(query));
  const clientId = given.required("client_id");
  const client = registeredClient(clientId);
  const redirectUri = given.optional("redirect_uri");
  if (client) redirectOf(client, redirectUri);
  if (given.required("response_type") !== "code")
    throw new OAuthRequestError("unsupported_response_type", "The response_type must be code.");
  const codeChallenge = given.optional("code_challenge") ?? "";
  if (given.optional("code_challenge_method") !== "S256" || !/^[\w-]{43}$/.test(codeChallenge))
    throw new OAuthRequestError("invalid_request", "The client must use PKCE, with a code_challenge made by S256.");
  const [inScope] = (given.optional("scope") ?? "").split(" ").flatMap((scope) => addressInScope(scope) ?? []);
  const address = (await addressOfResource(store, given.optional("resource"))) ?? inScope;
  return { clientId, client, redirectUri, codeChallenge, state: given.optional("state"), address };
}

export async function readConsent(hub: Hub, caller: Caller, query: string): Promise<ConsentRequest> {
  const { client, redirectUri, choices } = await resolve(hub, caller, query);
  const { expiresAt, parent } = await grantTerms(hub.store.db, caller);
  return {
    clientName: client.name,
    publisher: client.publisher,
    // In its ASCII form, so that a host cannot pass for another.
    redirectUri: new URL(redirectUri).href,
    isLocal: isLocalRedirect(new URL(redirectUri)),
    choices,
    expiresAt,
    endsWith: parent?.name,
  };
}

/** Returns where the browser goes next. With no `scope`, the client is told that it was refused. */
export async function answerConsent(hub: Hub, caller: Caller, query: string, scope?: string): Promise<string> {
  const { client, redirectUri, choices, codeChallenge, state } = await resolve(hub, caller, query);
  if (scope !== undefined && !choices.some((choice) => choice.scope === scope))
    throw invalidField("allow", "is not what the client asked for.");
  if (!scope) await hub.store.audit(caller, { action: "client.deny", target: client.name });
  const outcome: Record<string, string> = scope
    ? { code: await issueCode(hub.store, caller, { client, redirectUri, codeChallenge, scope }) }
    : { error: "access_denied" };
  const iss = (await configuration(hub.store)).root;
  const reply = new URLSearchParams({ ...outcome, ...(state && { state }), iss });
  return `${redirectUri}${redirectUri.includes("?") ? "&" : "?"}${reply}`;
}

type Resolved = AuthorizationRequest & { client: ClientApplication; redirectUri: string } & Pick<
    ConsentRequest,
    "choices"
  >;

async function resolve(hub: Hub, caller: Caller, query: string): Promise<Resolved> {
  const { store } = hub;
  const asked = await parseAuthorization(store, query);
  const choices = asked.address ? [await findResource(store, caller, asked.address)] : await resourcesOf(store, caller);
  if (choices.length === 0) {
    throw new Failure("permission_denied", `${caller.userName} has no MCP server to use.`, {
      instructions: "Ask an admin of this hub for a role in a folder.",
    });
  }
  if (!asked.client) hub.service(RateLimits).count("requests for client metadata", caller.userId);
  const client = asked.client ?? (await fetchClient(hub, asked.clientId));
  return { ...asked, client, redirectUri: redirectOf(client, asked.redirectUri), choices };
}

/** A client with one redirect need not name it. */
function redirectOf({ redirectUris }: ClientApplication, asked: string | undefined): string {
  const uri = asked ?? (redirectUris.length === 1 ? redirectUris[0] : undefined);
  if (uri !== undefined && redirectUris.some((registered) => matchesRedirect(registered, uri))) return uri;
  throw new OAuthRequestError("invalid_request", "The redirect_uri is not one that the client has registered.");
}
