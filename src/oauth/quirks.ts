import type { ClientAuth } from "oauth4webapi";
import { scrub } from "../diagnostics/scrub.ts";
import { isRecord } from "../formats/json.ts";
import type { Fetch } from "../net/fetch.ts";
import { fetchJson, type JsonReply } from "../net/fetch-json.ts";
import { type ErrorReply, registrationError, tokenError } from "./errors.ts";
import { joinScopes, splitScopes } from "./scopes.ts";

// oauth4webapi follows the specifications strictly, and real providers do not. This file adapts each to the other.

/** Slack reports these with status 200, as it does a refusal. */
const slackOutages = ["internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited"];

/**
 * Options that send one of the library's requests through `fetch`, with a deadline and a size cap. `repair` turns the
 * reply into one that the library accepts, or throws.
 */
export async function requestOptions(
  { fetch, timeoutMs }: { fetch: Fetch; timeoutMs?: number },
  repair: (reply: JsonReply) => Response,
): Promise<object> {
  const { allowInsecureRequests, customFetch } = await import("oauth4webapi");
  return {
    // The library has no exception for loopback. `requireTls` holds our rule.
    [allowInsecureRequests]: true,
    async [customFetch](url: string, request: { method: string; headers: Record<string, string>; body: BodyInit }) {
      // Without the library's user agent, `fetch` sends ours.
      const { "user-agent": _, ...headers } = request.headers;
      const { method, body } = request;
      // A 307 would take the form, secrets and all, to wherever it points.
      return repair(await fetchJson(fetch, url, { method, headers, body, redirect: "manual", timeoutMs }));
    },
  };
}

/** Whether metadata that states another issuer than it was `named` by is one of the two known cases. */
export function isKnownAlias(named: string, stated: string): boolean {
  // Google's servers name its issuer with a slash that the issuer lacks.
  if (named === "https://accounts.google.com/") return stated === "https://accounts.google.com";
  // Entra's endpoints for many tenants state a template.
  return stated === named.replace(/\/(?:common|organizations)\/v2\.0$/, "/{tenantid}/v2.0");
}

/** Auth0 ignores `resource` by default, and wants `audience`. Under a custom domain, only its metadata gives it away. */
export function takesAudience(tokenUrl: string, metadata: Record<string, unknown> = {}): boolean {
  return isAt(tokenUrl, "auth0.com") || "mfa_challenge_endpoint" in metadata;
}

/** The parameters of an authorization request that make this provider issue a refresh token. */
export function offlineParameters(authorizationUrl: string, scope?: string): Record<string, string | undefined> {
  const scopes = splitScopes(scope);
  const isGoogleScope = (one: string): boolean => one.startsWith("https://www.googleapis.com/auth/");
  if (isAt(authorizationUrl, "accounts.google.com") || scopes.some(isGoogleScope)) {
    // Google refuses the standard scope, and gives a refresh token only when it has shown its consent page.
    const accepted = joinScopes(...scopes.filter((one) => one !== "offline_access"));
    return { access_type: "offline", prompt: "consent", scope: accepted };
  }
  if (isAt(authorizationUrl, "dropbox.com")) return { token_access_type: "offline" };
  // OpenID Connect ignores offline_access without it.
  return scopes.includes("offline_access") ? { prompt: "consent" } : {};
}

/** The same for single sign-on. Entra needs no consent page for it, and many of its tenants let only admins consent. */
export function signInParameters(authorizationUrl: string, scope?: string): Record<string, string | undefined> {
  return isEntra(authorizationUrl) ? {} : offlineParameters(authorizationUrl, scope);
}

/** Whether a sign-in that also asks for `scope` should give a refresh token. */
export function offersRefresh({ issuer, scopes = [] }: { issuer: string; scopes?: string[] }, scope?: string): boolean {
  return isGoogle(issuer) || [...scopes, ...splitScopes(scope)].includes("offline_access");
}

/** What an ID token's `iss` may be. Google sometimes leaves out the scheme. */
export function issuersOf(issuer: string): string[] {
  return isGoogle(issuer) ? [issuer, "accounts.google.com"] : [issuer];
}

/** Entra's `sub` differs for each application, so everyone would be new after a change of client. Its `oid` does not. */
export function subjectOf(issuer: string, claims: Record<string, unknown>): string | undefined {
  return (isEntra(issuer) ? textIn(claims.oid) : undefined) ?? textIn(claims.sub);
}

export function hasVerifiedEmail(issuer: string, claims: Record<string, unknown>): boolean {
  // Cognito sends a string. Entra has only an optional claim of its own.
  const isVerified = ["true", "1"].includes(String(isEntra(issuer) ? claims.xms_edov : claims.email_verified));
  // A private Google account keeps a company's address after its owner has left. Only the company's own have `hd`.
  return isVerified && (!isGoogle(issuer) || "hd" in claims || String(claims.email).endsWith("@gmail.com"));
}

/** Whether a refusal is of the client, such as for an expired secret, and so says nothing about the user. */
export function isAboutTheClient({ error = "" }: ErrorReply): boolean {
  return ["invalid_client", "unauthorized_client", "unsupported_grant_type"].includes(error);
}

/** The library also escapes `-`, `_`, `.` and `~`, which fails at the many providers that never decode the header. */
export function basicAuthentication(secret: string): ClientAuth {
  return (_server, { client_id }, _form, headers) => {
    headers.set("authorization", `Basic ${btoa(`${encodeURIComponent(client_id)}:${encodeURIComponent(secret)}`)}`);
  };
}

/**
 * Accepts any 2xx with an access token that fits in a header. Providers omit or invent `token_type`, and send null or
 * empty fields and `scope` as a list. An ID token is kept from the library, since a connection's issuer may be unknown.
 * Single sign-on checks it in openid.ts.
 */
export function repairTokenReply(reply: JsonReply, secrets: string[]): Response {
  const { ok } = reply;
  // Slack nests the user's token. One beside it is the bot's.
  const user = reply.body?.authed_user;
  const body = isRecord(user) && textIn(user.access_token) ? user : reply.body;
  const access_token = textIn(body?.access_token);
  if (!ok || !access_token || !/^[!-~]+$/.test(access_token)) throw tokenError(errorIn(reply, secrets));
  const seconds = Number(body?.expires_in);
  return Response.json({
    access_token,
    token_type: "bearer",
    refresh_token: textIn(body?.refresh_token),
    expires_in: seconds > 0 && Number.isFinite(seconds) ? seconds : undefined,
  });
}

/** Accepts any 2xx with a client id. Providers answer 200, and send a null secret or one with no expiry. */
export function repairRegistrationReply(reply: JsonReply, instructions: string): Response {
  const { ok, body } = reply;
  const client_id = textIn(body?.client_id);
  if (!ok || !client_id) throw registrationError(errorIn(reply, []), instructions);
  const client = {
    client_id,
    client_secret: textIn(body?.client_secret),
    client_secret_expires_at: 0,
    token_endpoint_auth_method: textIn(body?.token_endpoint_auth_method),
  };
  return Response.json(client, { status: 201 });
}

/**
 * Keeps the first value of each parameter that the code flow needs. The library would refuse a repeated one, a token
 * beside the code, and an `iss` where the endpoints were given with no issuer to compare it with.
 */
export function repairRedirect(query: URLSearchParams, knowsIssuer: boolean): URLSearchParams {
  const names = knowsIssuer ? ["code", "iss"] : ["code"];
  return new URLSearchParams(names.filter((name) => query.has(name)).map((name) => [name, query.get(name) ?? ""]));
}

export function textIn(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function textsIn(value: unknown): string[] | undefined {
  return Array.isArray(value) ? value.flatMap((item) => textIn(item) ?? []) : undefined;
}

/** The library reads an error only from a 4xx that is labelled as JSON and has no `WWW-Authenticate`. */
function errorIn({ status, body }: JsonReply, secrets: string[]): ErrorReply {
  const [error, description] = [body?.error, body?.error_description].map((field) =>
    textIn(scrub(textIn(field) ?? "", secrets)),
  );
  return { status, error: slackOutages.includes(error ?? "") ? "temporarily_unavailable" : error, description };
}

function isGoogle(url: string): boolean {
  return isAt(url, "accounts.google.com");
}

function isEntra(url: string): boolean {
  return ["login.microsoftonline.com", "login.microsoftonline.us", "sts.windows.net"].some((host) => isAt(url, host));
}

function isAt(url: string, domain: string): boolean {
  return `.${URL.parse(url)?.hostname}`.endsWith(`.${domain}`);
}
