import { Failure } from "../diagnostics/failure.ts";
import type { Fetch } from "../net/fetch.ts";
import { fetchJson } from "../net/fetch-json.ts";
import { type AuthorizationServer, endpointsAdvice, readServerMetadata, requireTls } from "./authorization-server.ts";
import { takesAudience, textIn, textsIn } from "./quirks.ts";
import { challengeOf, joinScopes } from "./scopes.ts";

/** The OAuth server's details as a user or an agent's card gives them, in place of discovery. */
export interface OAuthHints {
  issuer?: string;
  authorizationUrl?: string;
  tokenUrl?: string;
  registrationUrl?: string;
  scope?: string;
  /** The resource indicator, or `none` to send none. */
  resource?: string;
}

/** How to get a token for a URL. Connections store it, so its fields keep their names. */
export interface ProtectedResource {
  authority: AuthorizationServer;
  /** The resource indicator, byte for byte as the server advertises it: a URL parser would add a slash. */
  resource?: string;
  audience?: string;
  scope?: string;
}

interface DiscoveryOptions {
  given: OAuthHints;
  /** From an agent's card, whose issuer is worked out from the URL of its metadata. */
  hints?: OAuthHints;
  /** What an earlier discovery found. */
  known?: ProtectedResource;
  /** Whether it is for the client credentials grant. */
  isMachine?: boolean;
  /** Whether the user registered the client. */
  hasClient?: boolean;
}

interface Advertised {
  /** Whether it answered 401. */
  challenges: boolean;
  resource?: string;
  issuer?: string;
  scope?: string;
}

/**
 * Finds the OAuth server that protects `url`. What is `given` comes first, then what the URL advertises, then `hints`,
 * then what is `known`.
 */
export async function discover(fetch: Fetch, url: string, options: DiscoveryOptions): Promise<ProtectedResource> {
  const { given, hints, known, isMachine } = options;
  const advertised = await readResource(fetch, new URL(url)).catch((error): Advertised => {
    // A server that is down does not stop a sign-in at the OAuth server that it had.
    if (known && error instanceof Failure) return { challenges: false };
    throw error;
  });
  if (advertised.resource && !given.resource) refuseOtherResource(advertised.resource, new URL(url));
  const found = await findAuthorizationServer(fetch, new URL(url), advertised, options);
  const authority = given.registrationUrl ? { ...found, registrationUrl: given.registrationUrl } : found;
  if (!isMachine) requireTls(authority.authorizationUrl ?? "", "authorization");
  requireTls(authority.tokenUrl, "token");

  const { origin, pathname } = new URL(url);
  const named = given.resource ?? advertised.resource ?? known?.resource ?? origin + pathname.replace(/\/$/, "");
  const resource = named === "none" ? undefined : named;
  // Send an audience only if needed: it replaces the default one, which a browser sign-in may rely on.
  const audience = authority.takesAudience && (given.resource || isMachine) ? resource : undefined;
  const scope = advertised.scope ?? hints?.scope;
  return {
    authority,
    resource,
    audience,
    scope: given.scope ?? (isMachine ? scope : withOfflineAccess(scope, authority)),
  };
}

async function readResource(fetch: Fetch, url: URL): Promise<Advertised> {
  const { status, headers } = await fetchJson(fetch, url.href, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
  });
  const { resourceMetadata: pointer, scope: challengedScope } = challengeOf(headers);
  const wellKnown = `${url.origin}/.well-known/oauth-protected-resource`;
  const pointedTo = pointer && URL.parse(pointer, url.href)?.href;
  const challenged = { challenges: status === 401, scope: challengedScope };
  for (const place of new Set([
    ...(pointedTo ? [pointedTo] : []),
    wellKnown + url.pathname.replace(/\/$/, ""),
    wellKnown,
  ])) {
    const { ok, body } = await fetchJson(fetch, place);
    const resource = ok ? textIn(body?.resource) : undefined;
    if (!resource) continue;
    const scope = challenged.scope ?? textIn(textsIn(body?.scopes_supported)?.join(" "));
    return { ...challenged, resource, scope, issuer: textsIn(body?.authorization_servers)?.[0] };
  }
  return challenged;
}

async function findAuthorizationServer(
  fetch: Fetch,
  url: URL,
  advertised: Advertised,
  options: DiscoveryOptions,
): Promise<AuthorizationServer> {
  const { given, hints = {}, known, isMachine } = options;
  const isNamed = given.issuer || given.tokenUrl || advertised.issuer;
  const { authorizationUrl, tokenUrl, issuer: chosen } = isNamed ? given : hints;
  if (tokenUrl && (authorizationUrl || isMachine)) {
    return { issuer: chosen, authorizationUrl, tokenUrl, takesAudience: takesAudience(tokenUrl) };
  }
  const named = [chosen, advertised.issuer].flatMap((issuer) => issuer ?? []);
  if (known && named.length === 0) return known.authority;
  const [issuer = url.origin] = named;
  // The URL of the metadata does not show whether the issuer ends in a slash, as Auth0's does.
  const spellings = isNamed ? [] : [`${issuer}/`];
  const authority = await readServerMetadata(fetch, [issuer, ...spellings], named.length > 0 ? named : [issuer]);
  if (authority) return isMachine ? authority : requirePkce(authority, options);
  if (named.length === 0 && advertised.challenges) {
    // The defaults of MCP 2025-03-26, whose servers publish nothing.
    const { origin } = url;
    return {
      authorizationUrl: `${origin}/authorize`,
      tokenUrl: `${origin}/token`,
      registrationUrl: `${origin}/register`,
    };
  }
  const problem =
    named.length > 0
      ? `The OAuth server '${issuer}' publishes no metadata.`
      : "The server does not ask for an OAuth sign-in, and names no OAuth server.";
  throw new Failure("upstream_failed", problem, {
    instructions: `Check the URL. If it does use OAuth, ${endpointsAdvice}.`,
  });
}

/** Entra supports PKCE but omits it from its metadata. So it may be omitted when the user gave their own client. */
function requirePkce(authority: AuthorizationServer, { hasClient }: DiscoveryOptions): AuthorizationServer {
  const { issuer, authorizationUrl, pkceMethods } = authority;
  if (authorizationUrl && (pkceMethods?.includes("S256") ?? hasClient)) return authority;
  throw new Failure("upstream_failed", `The OAuth server '${issuer}' does not offer a browser sign-in with PKCE.`, {
    action: { kind: "fill-in", fields: [authorizationUrl ? "clientId" : "grant"] },
    instructions: authorizationUrl
      ? "If it does and only its metadata is silent, register an application there and pass --client-id."
      : "If it is for machines, pass --grant client-credentials.",
  });
}

/** Without this check, a server could name another's resource and receive tokens meant for it. */
function refuseOtherResource(resource: string, url: URL): void {
  const slashed = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/?$/, "/");
  const advertised = URL.parse(resource);
  if (advertised && slashed(url).startsWith(slashed(advertised))) return;
  throw new Failure("upstream_failed", `The server says that it is '${resource}', which is not where it was reached.`, {
    instructions: /^https?:/i.test(resource)
      ? "Use that URL, if it is the server that you mean."
      : "If you know that to be this server's name at its OAuth server, pass it as --resource.",
  });
}

/** Many OAuth servers give a refresh token only for this scope. It is never sent alone: it would replace their defaults. */
export function withOfflineAccess(scope: string | undefined, { scopes }: AuthorizationServer): string | undefined {
  if (!scope || !scopes?.includes("offline_access")) return scope;
  return joinScopes(scope, "offline_access");
}
