import { Failure } from "../diagnostics/failure.ts";
import { hostOf, isLoopback } from "../net/addresses.ts";
import type { Fetch } from "../net/fetch.ts";
import { fetchJson } from "../net/fetch-json.ts";
import { isKnownAlias, takesAudience, textIn, textsIn } from "./quirks.ts";

/** An OAuth server's endpoints and abilities. Connections store it, so its fields keep their names. */
export interface AuthorizationServer {
  issuer?: string;
  /** Whether every redirect carries `iss` (RFC 9207). */
  sendsIssuer?: boolean;
  /** Missing at a server that only machines use. */
  authorizationUrl?: string;
  tokenUrl: string;
  registrationUrl?: string;
  revocationUrl?: string;
  /** The client authentication methods that its token endpoint accepts. */
  authMethods?: string[];
  scopes?: string[];
  pkceMethods?: string[];
  /** Whether a client id may be the URL of a client ID metadata document. */
  takesClientDocuments?: boolean;
  /** Whether it knows the resource indicator as `audience`. */
  takesAudience?: boolean;
}

export const endpointsAdvice = "give --authorization-url and --token-url, with --client-id or --registration-url";

/**
 * Reads the metadata published for any of `candidates`, whose issuer must be one of `issuers`. oauth4webapi's discovery
 * does not fit: it knows two of the three URLs that MCP requires, follows no redirect, and normalizes issuers.
 */
export async function readServerMetadata(
  fetch: Fetch,
  issuers: [string, ...string[]],
  candidates: string[],
): Promise<AuthorizationServer | undefined> {
  const [issuer] = issuers;
  let otherIssuer: string | undefined;
  for (const url of new Set(candidates.flatMap(metadataUrls))) {
    const { ok, body } = await fetchJson(fetch, requireTls(url, "metadata"));
    const stated = ok ? textIn(body?.issuer) : undefined;
    if (!body || !stated) continue;
    if (issuers.includes(stated) || isKnownAlias(issuer, stated)) return fromMetadata(stated, body);
    otherIssuer ??= stated;
  }
  if (otherIssuer === undefined) return undefined;
  throw new Failure(
    "upstream_failed",
    `The OAuth server was named as '${issuer}', but its metadata says '${otherIssuer}'. The two must be identical.`,
    {
      reason: "IssuerMismatch",
      action: { kind: "fill-in", fields: ["issuer"] },
      instructions: `If you trust the second, pass it as --issuer. Or ${endpointsAdvice}.`,
    },
  );
}

/** Refuses an endpoint that would be sent a code, secret or token in the clear. */
export function requireTls(url: string, what: string): string {
  const parsed = URL.parse(url);
  if (parsed?.protocol === "https:" || (parsed?.protocol === "http:" && isLoopback(hostOf(parsed)))) return url;
  throw new Failure("invalid_argument", `The OAuth server's ${what} URL is not an https URL.`, {
    instructions: "OAuth allows plain http only on loopback. Serve it over TLS.",
  });
}

/** RFC 8414 puts the issuer's path last, and OpenID Connect puts it first. */
function metadataUrls(issuer: string): string[] {
  const { origin, pathname } = new URL(requireTls(issuer, "issuer"));
  const path = pathname.replace(/\/$/, "");
  return [
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ];
}

export function fromMetadata(issuer: string, metadata: Record<string, unknown>): AuthorizationServer {
  const tokenUrl = textIn(metadata.token_endpoint);
  if (!tokenUrl) {
    throw new Failure("upstream_failed", `The OAuth server '${issuer}' names no token endpoint.`, {
      instructions: `If it has one, ${endpointsAdvice}.`,
    });
  }
  return {
    issuer,
    sendsIssuer: metadata.authorization_response_iss_parameter_supported === true,
    authorizationUrl: textIn(metadata.authorization_endpoint),
    tokenUrl,
    registrationUrl: textIn(metadata.registration_endpoint),
    revocationUrl: textIn(metadata.revocation_endpoint),
    authMethods: textsIn(metadata.token_endpoint_auth_methods_supported),
    scopes: textsIn(metadata.scopes_supported),
    pkceMethods: textsIn(metadata.code_challenge_methods_supported),
    takesClientDocuments: metadata.client_id_metadata_document_supported === true,
    takesAudience: takesAudience(tokenUrl, metadata),
  };
}
