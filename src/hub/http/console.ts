import { type ConsoleSession, consolePath, sessionFile } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { bearerToken } from "../access/caller.ts";
import { endSession, openSession } from "../access/console-sessions.ts";
import { type Hub, organization, tenant } from "../hub.ts";
import { configuration } from "../store/settings.ts";
import { requireOwnPage, sessionCookie, sessionToken, splitToken } from "./session-cookie.ts";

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

/** A path that is not below the console's own leads there. */
export async function serveConsole(hub: Hub, request: Request, path: string, files: ConsoleFiles): Promise<Response> {
  if (!path.startsWith(consolePath)) {
    const { publicUrl, root } = await configuration(hub);
    return Response.redirect((publicUrl.pathname === "/" ? "" : root) + consolePath);
  }
  const name = path.slice(consolePath.length);
  if (name === sessionFile && request.method === "POST") return signIn(hub, request);
  if (name === sessionFile && request.method === "DELETE") return signOut(hub, request);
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

async function signIn(hub: Hub, request: Request): Promise<Response> {
  await requireOwnPage(hub, request);
  const { token, expiresAt } = await openSession(hub, bearerToken(request));
  const { half, proof } = splitToken(token);
  const headers = { "set-cookie": sessionCookie(hub, request, half, new Date(expiresAt)) };
  return Response.json({ proof, organization, tenant } satisfies ConsoleSession, { headers });
}

async function signOut(hub: Hub, request: Request): Promise<Response> {
  await endSession(hub, await sessionToken(hub, request));
  return new Response(null, { status: 204, headers: { "set-cookie": sessionCookie(hub, request, "", new Date(0)) } });
}
