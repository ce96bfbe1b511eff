import { Failure, messageOf } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import type { Fetch } from "../net/fetch.ts";
import { fetchJson } from "../net/fetch-json.ts";
import { type AuthorizationServer, fromMetadata, requireTls } from "./authorization-server.ts";
import { type Issued, type OAuthContext, startAuthorization } from "./client.ts";
import { hasVerifiedEmail, issuersOf, signInParameters, subjectOf, textIn, textsIn } from "./quirks.ts";
import { joinScopes } from "./scopes.ts";

// OpenID Connect, on top of the OAuth client: who has signed in.

/** The hub stores it, so its fields keep their names. */
export interface OpenIdProvider extends AuthorizationServer {
  issuer: string;
  keysUrl: string;
  userInfoUrl?: string;
}

export interface OpenIdContext extends OAuthContext {
  authority: OpenIdProvider;
  groupsClaim: string;
}

export interface Person {
  subject: string;
  /** What they would like to be called. Nobody has checked it. */
  name?: string;
  email?: string;
  isEmailVerified: boolean;
  groups: string[];
  /** Whether the provider kept their groups back. Entra does when there are more than 200. */
  hasUnknownGroups: boolean;
}

/** Marks claims that lack the ID token or the user info, either of which may be where the groups are. */
const isPartial = Symbol();

type Claims = Record<string, unknown> & { [isPartial]?: true };

const metadataPath = "/.well-known/openid-configuration";
const clockToleranceSeconds = 120;

/** Takes the issuer with or without a last slash, or the URL of its metadata. */
export async function discoverProvider(fetch: Fetch, named: string): Promise<OpenIdProvider> {
  const bare = (url: string): string => url.replace(metadataPath, "").replace(/\/$/, "");
  const url = requireTls(bare(named), "issuer") + metadataPath;
  const { ok, status, body } = await fetchJson(fetch, url);
  const [issuer, keysUrl] = [textIn(body?.issuer), textIn(body?.jwks_uri)];
  if (!ok || !body || !issuer || !keysUrl) {
    throw new Failure("upstream_failed", `${url} holds no OpenID Connect metadata (HTTP ${status}).`, {
      instructions: "Check the issuer. It often has a path, such as a realm's or a tenant's.",
    });
  }
  if (bare(issuer) !== bare(named)) {
    throw new Failure("upstream_failed", `The provider was named as '${named}', but its metadata says '${issuer}'.`, {
      instructions: issuer.includes("{tenantid}")
        ? "Put your tenant's id in the issuer."
        : "If you trust the second, give that as the issuer.",
    });
  }
  const [server, userInfoUrl] = [fromMetadata(issuer, body), textIn(body.userinfo_endpoint)];
  requireTls(server.authorizationUrl ?? "", "authorization");
  requireTls(server.tokenUrl, "token");
  return {
    ...server,
    issuer,
    keysUrl: requireTls(keysUrl, "key set"),
    userInfoUrl: userInfoUrl && requireTls(userInfoUrl, "user info"),
  };
}

/** The caller keeps `state`, `verifier` and `nonce` for the end of the sign-in. */
export async function startAuthentication(
  context: OpenIdContext,
  { redirectUri, scope: more, statePrefix }: { redirectUri: string; scope?: string; statePrefix: string },
): Promise<{ url: URL; state: string; verifier: string; nonce: string }> {
  const { scopes, authorizationUrl = "" } = context.authority;
  // Many providers refuse a scope that they do not know, as Google does `groups`.
  const wanted = ["email", "profile", "offline_access", "groups", context.groupsClaim];
  const scope = joinScopes(
    "openid",
    ...(scopes ? wanted.filter((one) => scopes.includes(one)) : ["email", "profile"]),
    more,
  );
  const nonce = crypto.randomUUID();
  const parameters = { ...signInParameters(authorizationUrl, scope), nonce };
  return { ...(await startAuthorization(context, { redirectUri, scope, statePrefix, parameters })), nonce };
}

/** Who a code was issued for. */
export async function personSignedIn(
  context: OpenIdContext,
  { tokens, idToken }: Issued,
  nonce: string,
): Promise<Person> {
  if (!idToken) throw unacceptable("there is none");
  const claims = await verify(context, idToken);
  if (claims.nonce !== nonce) throw unacceptable("its nonce is another sign-in's");
  return personIn(context, await withUserInfo(context, claims, tokens.access));
}

/** What the provider says of someone after a refresh, which need not come with an ID token. */
export async function personRefreshed(
  context: OpenIdContext,
  { tokens, idToken }: Issued,
  subject: string,
): Promise<Person> {
  const known: Claims = idToken ? await verify(context, idToken) : { [isPartial]: true };
  const claims = await withUserInfo(context, known, tokens.access);
  const person = personIn(context, { sub: subject, ...claims });
  if (person.subject !== subject) throw unacceptable("it is for someone else");
  return person;
}

/** The keys are read each time, so the provider may replace them whenever it likes. */
async function verify({ fetch, authority, client, timeoutMs }: OpenIdContext, idToken: string): Promise<Claims> {
  const { createLocalJWKSet, jwtVerify } = await import("jose");
  const { ok, status, body } = await fetchJson(fetch, authority.keysUrl, { timeoutMs });
  if (!ok || !Array.isArray(body?.keys)) throw unavailable("keys", status);
  const { payload } = await jwtVerify(idToken, createLocalJWKSet({ keys: body.keys }), {
    issuer: issuersOf(authority.issuer),
    audience: client.id,
    requiredClaims: ["sub", "exp", "iat"],
    clockTolerance: clockToleranceSeconds,
  }).catch((error) => {
    throw unacceptable(messageOf(error));
  });
  if ((payload.azp ?? client.id) !== client.id) throw unacceptable("it was issued to another client");
  return payload;
}

/** With the code flow, Okta and others keep the email address and the groups out of the ID token. */
async function withUserInfo(context: OpenIdContext, claims: Claims, accessToken: string): Promise<Claims> {
  const { fetch, authority, groupsClaim, timeoutMs } = context;
  const isComplete = "email_verified" in claims && claimAt(claims, groupsClaim) !== undefined;
  if (isComplete || !authority.userInfoUrl) return claims;
  const headers = { authorization: `Bearer ${accessToken}` };
  const { ok, status, body } = await fetchJson(fetch, authority.userInfoUrl, {
    headers,
    redirect: "manual",
    timeoutMs,
  });
  // An outage must not be taken to mean that someone is in no group.
  if (status >= 500 || status === 429) throw unavailable("user info", status);
  if (!ok || !body) return { ...claims, [isPartial]: true };
  if (body.sub !== (claims.sub ?? body.sub)) throw unacceptable("the user info is for someone else");
  // An address and whether it is verified must come from the same place.
  const source =
    body.email && !(claims.email && "email_verified" in claims) && "email_verified" in body ? body : claims;
  return {
    ...body,
    ...claims,
    email: source.email ?? body.email,
    email_verified: source.email ? source.email_verified : undefined,
  };
}

function personIn({ authority: { issuer }, groupsClaim }: OpenIdContext, claims: Claims): Person {
  const subject = subjectOf(issuer, claims);
  if (!subject || subject.length > 255 || /\p{Cc}/u.test(subject)) throw unacceptable("it names no subject");
  const email = textIn(claims.email);
  const groups = claimAt(claims, groupsClaim);
  const areElsewhere = isRecord(claims._claim_names) && groupsClaim in claims._claim_names;
  return {
    subject,
    name: textIn(claims.preferred_username) ?? textIn(claims.name),
    email,
    isEmailVerified: email !== undefined && hasVerifiedEmail(issuer, claims),
    // Someone in one group may get a string in place of a list.
    groups: textsIn([groups].flat()) ?? [],
    // A claim that is merely missing means no groups: most providers leave out an empty list.
    hasUnknownGroups: areElsewhere || (groups === undefined && isPartial in claims),
  };
}

/** Auth0's claims are named by URLs, and Keycloak nests some, as in `realm_access.roles`. */
function claimAt(claims: Claims, name: string): unknown {
  return (
    claims[name] ??
    name.split(".").reduce<unknown>((within, key) => (isRecord(within) ? within[key] : undefined), claims)
  );
}

function unacceptable(why: string): Failure {
  return new Failure("unauthenticated", `The provider's ID token was not accepted: ${why}.`, {
    instructions: "Try again. If it fails again, tell an admin of this hub.",
  });
}

function unavailable(what: string, status: number): Failure {
  return new Failure("upstream_failed", `The provider did not give its ${what} (HTTP ${status}).`, {
    instructions: "Try again later.",
  });
}
