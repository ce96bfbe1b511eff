import { Failure } from "../../diagnostics/failure.ts";
import { configuration } from "../store/settings.ts";
import type { Store } from "../store/store.ts";

/** These are safe from DNS rebinding, since they are not looked up in public DNS. */
const literalHost = /^(?:localhost|\d+\.\d+\.\d+\.\d+|\[[\da-f:.]+\])$/;

/** Refuses an unknown `Host` (DNS rebinding) and an `Origin` that is not allowed. Handles CORS for an allowed one. */
export async function guardHostAndOrigin(
  store: Store,
  request: Request,
  answer: () => Promise<Response>,
  origins: "allowed" | "any" = "allowed",
): Promise<Response> {
  const { publicUrl, settings } = await configuration(store);
  const hostname = hostOf(request).replace(/:\d+$/, "");
  if (!literalHost.test(hostname) && hostname !== publicUrl.hostname) {
    throw new Failure("permission_denied", "This hub is not served under that host name.", {
      instructions: "Use its public URL, or start it with --public-url for this name.",
    });
  }
  const origin = foreignOrigin(request, publicUrl);
  if (origin === undefined) return answer();
  if (origins === "allowed" && !settings.allowedOrigins.includes(origin)) {
    throw new Failure("permission_denied", "Requests from this web origin are not allowed.", {
      instructions: "An admin can allow it: uip hub config set allowedOrigins <origin>",
    });
  }
  const response = request.method === "OPTIONS" ? preflight(request) : await answer();
  response.headers.set("access-control-allow-origin", origin);
  response.headers.set("access-control-expose-headers", "mcp-session-id, www-authenticate, retry-after");
  response.headers.append("vary", "origin");
  return response;
}

/** The origin of the page that made a request, unless that is the hub's own or no page made it. */
export function foreignOrigin(request: Request, publicUrl: URL): string | undefined {
  const origin = request.headers.get("origin");
  if (origin === null || origin === publicUrl.origin) return undefined;
  // Under its public name the hub has the public URL's scheme, even where a proxy ends TLS and sends plain HTTP.
  const host = hostOf(request);
  const scheme = host === publicUrl.host ? publicUrl.protocol : new URL(request.url).protocol;
  return origin === `${scheme}//${host}` ? undefined : origin;
}

function hostOf(request: Request): string {
  return (request.headers.get("host") ?? "").toLowerCase();
}

function preflight(request: Request): Response {
  const headers = {
    "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
    "access-control-allow-headers": request.headers.get("access-control-request-headers") ?? "",
  };
  return new Response(null, { status: 204, headers });
}
