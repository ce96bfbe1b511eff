import { hubOrganization, hubTenant } from "../../api/route.ts";
import { type ConsoleSession, consolePath, sessionFile } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { endSession, openSession } from "../access/console-sessions.ts";
import { configuration } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { bearerToken, requireOwnPage, sessionCookie, sessionToken, splitToken } from "./authenticate.ts";

/** The built console, by path below `consolePath`: the page is "", and the other names hold a hash of their content. */
export type ConsoleFiles = () => Promise<ReadonlyMap<string, Blob>>;

const contentPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  // Tools return pictures and sound inline.
  "img-src 'self' data:",
  "media-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** Any path outside `consolePath` redirects to it. */
export async function serveConsole(
  store: Store,
  request: Request,
  path: string,
  files: ConsoleFiles,
): Promise<Response> {
  if (!path.startsWith(consolePath)) {
    const { publicUrl, root } = await configuration(store);
    return Response.redirect((publicUrl.pathname === "/" ? "" : root) + consolePath);
  }
  const name = path.slice(consolePath.length);
  if (name === sessionFile && request.method === "POST") return signIn(store, request);
  if (name === sessionFile && request.method === "DELETE") return signOut(store, request);
  const file = (await files()).get(name);
  if (!file) throw new Failure("not_found", "The console has no such file.", { instructions: `Open ${consolePath}.` });
  const headers = {
    "cache-control": name === "" ? "no-cache" : "max-age=31536000, immutable",
    "content-security-policy": contentPolicy,
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
  };
  return new Response(file, { headers });
}

async function signIn(store: Store, request: Request): Promise<Response> {
  await requireOwnPage(store, request);
  return sessionResponse(store, request, await openSession(store, bearerToken(request)));
}

/** Hands a new session to the console's page. */
export function sessionResponse(
  store: Store,
  request: Request,
  { token, expiresAt }: { token: string; expiresAt: string },
): Response {
  const { half, proof } = splitToken(token);
  const headers = { "set-cookie": sessionCookie(store, request, half, new Date(expiresAt)) };
  return Response.json({ proof, organization: hubOrganization, tenant: hubTenant } satisfies ConsoleSession, {
    headers,
  });
}

async function signOut(store: Store, request: Request): Promise<Response> {
  await endSession(store, await sessionToken(store, request));
  return new Response(null, { status: 204, headers: { "set-cookie": sessionCookie(store, request, "", new Date(0)) } });
}
