import { Failure } from "../../diagnostics/failure.ts";
import { scopeOf } from "../access/scope.ts";
import { configuration } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { authMethods } from "./clients.ts";
import { addressAt, isOwnOrigin } from "./resources.ts";

// How a client that has only a URL finds out where to sign in: the challenge, then the resource's metadata (RFC 9728),
// then the server's (RFC 8414).

/** Below the public URL. */
export const oauthPaths = {
  resourceMetadata: "/.well-known/oauth-protected-resource",
  serverMetadata: "/.well-known/oauth-authorization-server",
  register: "/oauth/register",
  authorize: "/oauth/authorize",
  token: "/oauth/token",
  revoke: "/oauth/revoke",
} as const;

/** The `WWW-Authenticate` of a 401, if `path` is an MCP URL's. */
export async function challengeFor(store: Store, request: Request, path: string): Promise<string | undefined> {
  const address = addressAt(store, path);
  if (!address) return undefined;
  const document = (await rootAsTyped(store, request)) + oauthPaths.resourceMetadata + path;
  const error = request.headers.has("authorization") ? ', error="invalid_token"' : "";
  // Clients send the scope back, so it names the URL for those that leave `resource` out.
  return `Bearer realm="uip"${error}, resource_metadata="${document}", scope="${scopeOf(address)}"`;
}

/** `suffix` follows the well-known path. It may start with the public URL's own path. */
export async function resourceMetadata(store: Store, request: Request, suffix: string): Promise<object> {
  const { root, publicUrl } = await configuration(store);
  const prefix = root.slice(publicUrl.origin.length);
  const path = !addressAt(store, suffix) && suffix.startsWith(prefix) ? suffix.slice(prefix.length) : suffix;
  // Whether anything is served there is not for strangers to learn.
  const address = addressAt(store, path);
  if (!address && path.length > 1) throw new Failure("not_found", "That is not the path of an MCP URL.");
  return {
    resource: (await rootAsTyped(store, request)) + path,
    authorization_servers: [root],
    scopes_supported: address && [scopeOf(address)],
    bearer_methods_supported: ["header"],
  };
}

/** Redirects carry `iss`, but this does not say so: some versions of Codex then fail to sign in. */
export async function serverMetadata(store: Store): Promise<object> {
  const { root } = await configuration(store);
  return {
    issuer: root,
    authorization_endpoint: root + oauthPaths.authorize,
    token_endpoint: root + oauthPaths.token,
    registration_endpoint: root + oauthPaths.register,
    revocation_endpoint: root + oauthPaths.revoke,
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: ["authorization_code", "refresh_token"],
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: authMethods,
    revocation_endpoint_auth_methods_supported: authMethods,
    client_id_metadata_document_supported: true,
  };
}

/** Clients compare `resource` with the URL that they were given. */
async function rootAsTyped(store: Store, request: Request): Promise<string> {
  const { root, publicUrl } = await configuration(store);
  const typed = new URL(request.url);
  return isOwnOrigin(typed, publicUrl) ? typed.origin + root.slice(publicUrl.origin.length) : root;
}
