import { proofHeader } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { type Caller, unauthenticated } from "../access/caller.ts";
import type { Audience } from "../access/scope.ts";
import { accessTokenPrefix, callerWithAccessToken, callerWithToken } from "../access/tokens.ts";
import type { Hub } from "../hub.ts";
import { configuration } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { foreignOrigin } from "./guard.ts";

/** A request, and the way to learn who makes it. */
export interface Incoming {
  hub: Hub;
  request: Request;
  /** The body, if it has already been read. */
  shortBody?: string;
  /**
   * The caller as they are now. Throws a Failure if the request does not say who they are, or if their token has a
   * scope that is not this audience's.
   */
  identify(audience?: Audience): Promise<Caller>;
}

export async function authenticate(store: Store, request: Request, audience?: Audience): Promise<Caller> {
  if (request.headers.has(proofHeader)) return callerWithToken(store, "session", await sessionToken(store, request));
  const token = bearerToken(request);
  const caller = await (token.startsWith(accessTokenPrefix)
    ? callerWithAccessToken(store, token)
    : callerWithToken(store, "api", token));
  caller.requireAudience(audience);
  return caller;
}

export function bearerToken(request: Request): string {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!token) throw unauthenticated("This hub needs 'Authorization: Bearer <token>' on every request.");
  return token;
}

// A browser sends a cookie to every port of a host, so any other server on it would get a whole console session. Its
// token is therefore cut in two: an HttpOnly cookie holds one half, and the page, whose storage is per origin, the other.

const proofLength = 22;

export async function sessionToken(store: Store, request: Request): Promise<string> {
  await requireOwnPage(store, request);
  const proof = request.headers.get(proofHeader);
  const half = new Bun.CookieMap(request.headers.get("cookie") ?? "").get(cookieName(store));
  if (half && proof) return half + proof;
  throw new Failure("unauthenticated", "This browser is not signed in.");
}

/** Refuses other origins, even those in `allowedOrigins`: they may use a token, but not a console session. */
export async function requireOwnPage(store: Store, request: Request): Promise<void> {
  const site = request.headers.get("sec-fetch-site") ?? "same-origin";
  if (site === "same-origin" && foreignOrigin(request, (await configuration(store)).publicUrl) === undefined) return;
  throw new Failure("permission_denied", "Only the console's own page may use a console session.", {
    instructions: "From elsewhere, send 'Authorization: Bearer <token>'.",
  });
}

export function splitToken(token: string): { half: string; proof: string } {
  return { half: token.slice(0, -proofLength), proof: token.slice(-proofLength) };
}

/** A `Set-Cookie` value. The page's origin tells whether TLS is in use, even where a proxy ends it. */
export function sessionCookie(store: Store, request: Request, half: string, expires: Date): string {
  const secure = (request.headers.get("origin") ?? request.url).startsWith("https:");
  return new Bun.Cookie(cookieName(store), half, {
    httpOnly: true,
    sameSite: "strict",
    secure,
    expires,
  }).serialize();
}

/** Two hubs on one host share a browser's cookies. */
function cookieName({ identity }: Store): string {
  return `uip-session-${identity.tenantId.slice(0, 8)}`;
}
