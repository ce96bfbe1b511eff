import { hubDiscoveryPath } from "../api/route.ts";
import { Failure } from "../diagnostics/failure.ts";
import type { RemoteLogin } from "./logins.ts";
import { isLoopbackUrl, networkFetch } from "./network.ts";
import { failureOf } from "./replies.ts";
import { type RequestContext, sendRequest } from "./request.ts";

interface Names {
  organization?: string;
  tenant?: string;
}

interface ServerAddress extends Names {
  origin: string;
}

export interface IdentifiedServer extends ServerAddress {
  target: RemoteLogin["target"];
}

/**
 * Reads a server's address as users have it at hand: a host, an origin, the identity server's URL, or any URL inside a
 * tenant, which also names the organization and the tenant.
 */
export function parseAuthority(typed: string, source: string): ServerAddress {
  const text = typed.trim();
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(text);
  const plain = URL.parse(hasScheme ? text : `http://${text}`);
  const url = hasScheme || (plain && isLoopbackUrl(plain)) ? plain : URL.parse(`https://${text}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Failure("invalid_argument", `${source} must be an http or https URL, with no user name or password.`, {
      instructions: "Give the server's address, such as https://cloud.uipath.com or http://127.0.0.1:8700.",
    });
  }
  const [, organization, tenant] = /^(?:\/([\w-]*[^\W_])(?:\/([\w-]*[^\W_]))?(?=\/|$))?/.exec(url.pathname) ?? [];
  return { origin: url.origin, organization, tenant };
}

/** Asks a server, with no credential, whether it is a hub. `named` holds names given outside the URL. */
export async function identifyServer(
  address: ServerAddress,
  named: Names,
  context: RequestContext,
): Promise<IdentifiedServer> {
  const { origin } = address;
  const request = { method: "GET", url: origin + hubDiscoveryPath, headers: { accept: "application/json" } };
  const reply = await sendRequest(networkFetch, request, { ...context, timeoutMs: 20_000 });
  // A hub that is down behind its proxy must not be taken for a UiPath tenant.
  if (reply.status >= 500 || reply.status === 429 || reply.status === 407) throw failureOf(reply);
  const movedTo = reply.headers.get("location");
  if (movedTo?.endsWith(hubDiscoveryPath)) {
    throw new Failure("configuration_error", `${origin} redirects to ${movedTo.slice(0, -hubDiscoveryPath.length)}.`, {
      instructions: "If that is the server you meant, log in with that address.",
    });
  }
  const { organization, tenant } = (reply.json ?? {}) as Names;
  if (reply.status !== 200 || typeof organization !== "string" || typeof tenant !== "string") {
    return {
      target: "uipath",
      origin,
      organization: named.organization ?? address.organization,
      tenant: named.tenant ?? address.tenant,
    };
  }
  if ((named.organization ?? organization) !== organization || (named.tenant ?? tenant) !== tenant) {
    throw new Failure(
      "invalid_argument",
      `The hub at ${origin} has only '${organization}' and its tenant '${tenant}'.`,
      {
        instructions: "Leave out the organization and the tenant: a hub supplies them.",
      },
    );
  }
  return { target: "hub", origin, organization, tenant };
}
