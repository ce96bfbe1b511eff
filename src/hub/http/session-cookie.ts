import { proofHeader } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Hub } from "../hub.ts";
import { configuration } from "../store/settings.ts";
import { foreignOrigin } from "./guard.ts";

// A browser sends a cookie to every port of a host, so any other server on it would get the whole session. The token
// is therefore cut in two: an HttpOnly cookie holds one half, and the page, whose storage is per origin, the other.

const proofLength = 22;

export function claimsSession(request: Request): boolean {
  return request.headers.has(proofHeader);
}

export async function sessionToken(hub: Hub, request: Request): Promise<string> {
  await requireOwnPage(hub, request);
  const proof = request.headers.get(proofHeader);
  const half = new Bun.CookieMap(request.headers.get("cookie") ?? "").get(cookieName(hub));
  if (half && proof) return half + proof;
  throw new Failure("unauthenticated", "This browser is not signed in.");
}

/** An origin that may call the hub with a token still may not use a session. */
export async function requireOwnPage(hub: Hub, request: Request): Promise<void> {
  const site = request.headers.get("sec-fetch-site") ?? "same-origin";
  if (site === "same-origin" && foreignOrigin(request, (await configuration(hub)).publicUrl) === undefined) return;
  throw new Failure("permission_denied", "Only the console's own page may use a console session.", {
    instructions: "From elsewhere, send 'Authorization: Bearer <token>'.",
  });
}

export function splitToken(token: string): { half: string; proof: string } {
  return { half: token.slice(0, -proofLength), proof: token.slice(-proofLength) };
}

/** A `Set-Cookie` value. The page's origin tells whether TLS is in use, even where a proxy ends it. */
export function sessionCookie(hub: Hub, request: Request, half: string, expires: Date): string {
  const secure = (request.headers.get("origin") ?? request.url).startsWith("https:");
  return new Bun.Cookie(cookieName(hub), half, { httpOnly: true, sameSite: "strict", secure, expires }).serialize();
}

/** Two hubs on one host share a browser's cookies. */
function cookieName({ identity }: Hub): string {
  return `uip-session-${identity.tenantId.slice(0, 8)}`;
}
