import { Failure } from "../diagnostics/failure.ts";
import type { Fetch } from "../net/fetch.ts";
import { fetchJson } from "../net/fetch-json.ts";
import { type AuthorizationServer, endpointsAdvice, readServerMetadata, requireTls } from "./authorization-server.ts";
import { textIn, textsIn } from "./quirks.ts";

/** The OAuth server's details as a user or an agent's card gives them, in place of discovery. */
export interface OAuthHints {
  issuer?: string;
  authorizationUrl?: string;
  tokenUrl?: string;
  registrationUrl?: string;
  scope?: string;
}

/** How to get a token for a URL. Connections store it, so its fields keep their names. */
export interface ProtectedResource {
  authority: AuthorizationServer;
  /** The resource indicator, byte for byte as the server advertises it: a URL parser would add a slash. */
  resource: string;
  scope?: string;
}

interface Advertised {
  /** Whether it answered 401. */
  challenges: boolean;
  resource?: string;
  issuer?: string;
  scope?: string;
}

/** Finds the OAuth server that protects `url`. What is `given` comes first, then what the URL advertises, then `hints`. */
export async function discover(
  fetch: Fetch,
  url: string,
  given: OAuthHints,
  hints: OAuthHints = {},
): Promise<ProtectedResource> {
  const advertised = await readResource(fetch, new URL(url));
  const chosen = given.issuer || given.tokenUrl || advertised.issuer ? given : { ...hints, ...defined(given) };
  const { authorizationUrl, tokenUrl, registrationUrl, issuer } = chosen;
  const found =
    authorizationUrl && tokenUrl
      ? { issuer, authorizationUrl, tokenUrl }
      : await findAuthorizationServer(fetch, new URL(url), issuer, advertised);
  const authority: AuthorizationServer = { ...found, ...defined({ registrationUrl }) };
  requireTls(authority.authorizationUrl, "authorization");
  requireTls(authority.tokenUrl, "token");
  const { origin, pathname } = new URL(url);
  return {
    authority,
    resource: advertised.resource ?? origin + pathname.replace(/\/$/, ""),
    scope: given.scope ?? withOfflineAccess(advertised.scope ?? hints.scope, authority),
  };
}

async function readResource(fetch: Fetch, url: URL): Promise<Advertised> {
  const { status, headers } = await fetchJson(fetch, url.href, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
  });
  const challenge = headers.get("www-authenticate") ?? "";
  const pointer = parameter(challenge, "resource_metadata");
  const wellKnown = `${url.origin}/.well-known/oauth-protected-resource`;
  const pointedTo = pointer && URL.parse(pointer, url.href)?.href;
  const challenged = { challenges: status === 401, scope: parameter(challenge, "scope") };
  for (const place of new Set([
    ...(pointedTo ? [pointedTo] : []),
    wellKnown + url.pathname.replace(/\/$/, ""),
    wellKnown,
  ])) {
    const { ok, body } = await fetchJson(fetch, place);
    const resource = ok ? textIn(body?.resource) : undefined;
    if (!resource) continue;
    refuseOtherResource(resource, url);
    const scope = challenged.scope ?? textIn(textsIn(body?.scopes_supported)?.join(" "));
    return { ...challenged, resource, scope, issuer: textsIn(body?.authorization_servers)?.[0] };
  }
  return challenged;
}

async function findAuthorizationServer(
  fetch: Fetch,
  url: URL,
  given: string | undefined,
  advertised: Advertised,
): Promise<AuthorizationServer> {
  const named = [given, advertised.issuer].flatMap((issuer) => issuer ?? []);
  const [issuer = url.origin] = named;
  const authority = await readServerMetadata(fetch, issuer, named.length > 0 ? named : [issuer]);
  if (authority) return authority;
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

/** Without this check, a server could name another's resource and receive tokens meant for it. */
function refuseOtherResource(resource: string, url: URL): void {
  const slashed = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/?$/, "/");
  const advertised = URL.parse(resource);
  if (advertised && slashed(url).startsWith(slashed(advertised))) return;
  throw new Failure("upstream_failed", `The server says that it is '${resource}', which is not where it was reached.`, {
    instructions: "Use that URL, if it is the server that you mean.",
  });
}

/** Many OAuth servers give a refresh token only for this scope. It is never sent alone: it would replace their defaults. */
function withOfflineAccess(scope: string | undefined, { scopes }: AuthorizationServer): string | undefined {
  if (!scope || !scopes?.includes("offline_access")) return scope;
  return [...new Set([...scope.split(" "), "offline_access"])].join(" ");
}

function parameter(challenge: string, name: string): string | undefined {
  const [, quoted, bare] = new RegExp(`(?:^|[ ,])${name} *= *(?:"([^"]*)"|([^ ,]+))`, "i").exec(challenge) ?? [];
  return quoted || bare;
}

function defined(chosen: OAuthHints): OAuthHints {
  return Object.fromEntries(Object.entries(chosen).filter(([, value]) => value !== undefined));
}
