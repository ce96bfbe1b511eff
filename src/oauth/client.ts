import type * as library from "oauth4webapi";
import { Failure } from "../diagnostics/failure.ts";
import { hostOf, isLoopback } from "../net/addresses.ts";
import type { Fetch } from "../net/fetch.ts";
import { type AuthorizationServer, requireTls } from "./authorization-server.ts";
import { redirectError } from "./errors.ts";
import {
  basicAuthentication,
  repairRedirect,
  repairRegistrationReply,
  repairTokenReply,
  requestOptions,
  textIn,
} from "./quirks.ts";

// The OAuth client of connections, single sign-on and `uip login`. Each function loads oauth4webapi on first use.

/** uip's identity at an OAuth server. Connections store it, so its fields keep their names. */
export interface OAuthClient {
  id: string;
  secret?: string;
  /** How the secret is sent. Without it, the server's metadata decides. */
  authMethod?: string;
  /** Set for the client ID metadata document, which all connections of a hub have in common. */
  isShared?: boolean;
}

/** Connections store it, so its fields keep their names. */
export interface Tokens {
  /** Changes with every renewal, even if the access token stays the same. */
  serial: string;
  askedAt: number;
  access: string;
  refresh?: string;
  expiresAt?: number;
  /** Shortly before `expiresAt`, so that no request arrives with a token that has just expired. */
  renewAt?: number;
}

/** A token endpoint's reply. The ID token has not been checked, and is never stored. */
export interface Issued {
  tokens: Tokens;
  idToken?: string;
}

/** One client at one OAuth server, and the way to reach it. */
export interface OAuthContext {
  fetch: Fetch;
  authority: AuthorizationServer;
  client: OAuthClient;
  /** The resource indicator of RFC 8707. */
  resource?: string;
  /** The same, for a server that knows it by this name. */
  audience?: string;
  /** The deadline of each request, if not `jsonTimeoutMs`. */
  timeoutMs?: number;
}

interface AuthorizationRequest {
  redirectUri: string;
  scope?: string;
  /** More of the query. These take the place of the standard ones. */
  parameters?: Record<string, string | undefined>;
  /** Goes before the random part of `state`. */
  statePrefix?: string;
}

const authMethods = ["none", "client_secret_basic", "client_secret_post"];
const secretParameters = ["refresh_token", "code", "code_verifier", "client_assertion"];

/** How uip describes itself to an OAuth server (RFC 7591). */
export function clientMetadata(redirectUri: string): Partial<library.Client> {
  return {
    client_name: "uip",
    application_type: isLoopback(hostOf(new URL(redirectUri))) ? "native" : "web",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
  };
}

/** Dynamic client registration (RFC 7591). */
export async function registerClient(
  context: Omit<OAuthContext, "client">,
  { redirectUri, scope }: AuthorizationRequest,
): Promise<OAuthClient> {
  const { authority } = context;
  const instructions = `Register an application there with the redirect URI ${redirectUri}, and pass --client-id, with --client-secret if it has one.`;
  if (!authority.registrationUrl) {
    throw new Failure("invalid_argument", "The OAuth server does not let clients register themselves.", {
      reason: "MissingInput",
      action: { kind: "fill-in", fields: ["clientId"] },
      instructions,
    });
  }
  requireTls(authority.registrationUrl, "registration");
  const oauth = await import("oauth4webapi");
  const authMethod = authMethods.find((method) => (authority.authMethods ?? authMethods).includes(method));
  const metadata = { ...clientMetadata(redirectUri), token_endpoint_auth_method: authMethod, scope };
  const options = await requestOptions(context, (reply) => repairRegistrationReply(reply, instructions));
  const response = await oauth.dynamicClientRegistrationRequest(metadataOf(authority), metadata, options);
  const registered = await oauth.processDynamicClientRegistrationResponse(response);
  return {
    id: registered.client_id,
    secret: textIn(registered.client_secret),
    authMethod: textIn(registered.token_endpoint_auth_method) ?? authMethod,
  };
}

/** Starts the authorization code flow with PKCE. The user opens `url`; the caller keeps `state` and `verifier`. */
export async function startAuthorization(
  { authority, client, resource, audience }: OAuthContext,
  { redirectUri, scope, parameters, statePrefix = "" }: AuthorizationRequest,
): Promise<{ url: URL; state: string; verifier: string }> {
  const oauth = await import("oauth4webapi");
  const state = statePrefix + oauth.generateRandomState();
  const verifier = oauth.generateRandomCodeVerifier();
  const query = {
    response_type: "code",
    client_id: client.id,
    redirect_uri: redirectUri,
    resource,
    audience,
    scope,
    ...parameters,
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
  };
  const url = new URL(authority.authorizationUrl ?? "");
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  return { url, state, verifier };
}

/** Exchanges the code in a redirect's query for tokens. The caller has already matched its `state`. */
export async function exchangeCode(
  context: OAuthContext,
  query: URLSearchParams,
  { redirectUri, verifier }: { redirectUri: string; verifier: string },
): Promise<Issued> {
  const code = await codeIn(query, context);
  return requestTokens(context, "authorization_code", { code, code_verifier: verifier, redirect_uri: redirectUri });
}

/** The client credentials grant. A refresh token is dropped, since the client can always ask again. */
export async function requestMachineTokens(context: OAuthContext & { scope?: string }): Promise<Tokens> {
  const { scope } = context;
  const { tokens } = await requestTokens(context, "client_credentials", scope ? { scope } : {});
  return { ...tokens, refresh: undefined };
}

/** Posts a grant to the token endpoint. Throws an `OAuthRefusal` if the server refuses it for good. */
export async function requestTokens(
  context: OAuthContext,
  grantType: string,
  parameters: Record<string, string>,
): Promise<Issued> {
  const oauth = await import("oauth4webapi");
  const { authority, client, resource, audience } = context;
  const [server, self] = [metadataOf(authority), { client_id: client.id }];
  const form = { ...parameters, ...(resource && { resource }), ...(audience && { audience }) };
  const secrets = [client.secret, ...secretParameters.map((name) => parameters[name])].flatMap((value) => value ?? []);
  let idToken: string | undefined;
  const options = await requestOptions(context, (reply) => {
    idToken = textIn(reply.body?.id_token);
    return repairTokenReply(reply, secrets);
  });
  const authentication = await authenticationOf(context);
  const askedAt = Date.now();
  const response = await oauth.genericTokenEndpointRequest(server, self, authentication, grantType, form, options);
  const issued = await oauth.processGenericTokenEndpointResponse(server, self, response);
  const lifetimeMs = (issued.expires_in ?? 0) * 1000;
  const expiresAt = askedAt + lifetimeMs;
  const tokens = {
    serial: crypto.randomUUID(),
    askedAt,
    access: issued.access_token,
    refresh: issued.refresh_token ?? parameters.refresh_token,
    ...(lifetimeMs > 0 && { expiresAt, renewAt: expiresAt - Math.min(60_000, lifetimeMs / 4) }),
  };
  return { tokens, idToken };
}

/** Asks the server to revoke a grant (RFC 7009), if it offers that. Its reply is not checked. */
export async function revokeTokens(context: OAuthContext, { refresh, access }: Tokens): Promise<void> {
  const { fetch, authority, client } = context;
  if (!authority.revocationUrl) return;
  requireTls(authority.revocationUrl, "revocation");
  const oauth = await import("oauth4webapi");
  const options = await requestOptions({ fetch, timeoutMs: 5000 }, () => new Response());
  const authentication = await authenticationOf(context);
  await oauth.revocationRequest(
    metadataOf(authority),
    { client_id: client.id },
    authentication,
    refresh ?? access,
    options,
  );
}

async function codeIn(query: URLSearchParams, { authority, client }: OAuthContext): Promise<string> {
  const oauth = await import("oauth4webapi");
  const { issuer } = authority;
  const parameters = repairRedirect(query, issuer !== undefined);
  try {
    oauth.validateAuthResponse(metadataOf(authority), { client_id: client.id }, parameters, oauth.skipStateCheck);
  } catch (cause) {
    // Only the issuer check can fail here. A code from another OAuth server must not be sent to this one (RFC 9207).
    const from = query.get("iss");
    const sender = from ? `is from '${from.slice(0, 300)}'` : "does not say whom it is from";
    throw new Failure("upstream_failed", `The sign-in was begun at '${issuer}', but the answer ${sender}.`, { cause });
  }
  const code = parameters.get("code");
  if (code) return code;
  throw redirectError({ error: textIn(query.get("error")), description: textIn(query.get("error_description")) });
}

/** The secret goes in the header if the server takes it there, and otherwise in the form. */
async function authenticationOf({ authority, client }: OAuthContext): Promise<library.ClientAuth> {
  const oauth = await import("oauth4webapi");
  const { secret, authMethod } = client;
  const methods = authMethod ? [authMethod] : (authority.authMethods ?? authMethods);
  if (secret !== undefined && methods.includes("client_secret_basic")) return basicAuthentication(secret);
  return secret && authMethod !== "none" ? oauth.ClientSecretPost(secret) : oauth.None();
}

function metadataOf(server: AuthorizationServer): library.AuthorizationServer {
  return {
    // The library requires an issuer. The stand-in is never compared with anything.
    issuer: server.issuer ?? server.tokenUrl,
    authorization_response_iss_parameter_supported: server.sendsIssuer,
    token_endpoint: server.tokenUrl,
    registration_endpoint: server.registrationUrl,
    revocation_endpoint: server.revocationUrl,
  };
}
