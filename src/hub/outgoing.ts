import { headerSyntax, type Pairs, problemWithPairs } from "../api/pairs.ts";
import { type SecretBearing, secretsIn } from "../api/secrets.ts";
import type { Fetch } from "../net/fetch.ts";
import { checkAddress, outboundFetch } from "../net/outbound.ts";
import { Failure } from "../system/failure.ts";
import type { Hub } from "./hub.ts";
import type { Caller } from "./registry/access.ts";
import { resolveAssets } from "./registry/assets.ts";
import { settings } from "./registry/settings.ts";

/** How requests to a server, agent or OAuth server may leave the hub. */
export interface Destination {
  useRelay?: boolean;
  /** The hosts that an admin named. Only these, and those allowed to editors, may be loopback or private. */
  trustedHosts: string[];
}

/**
 * Holds the address rules as URLs are saved, and returns the hosts to trust. A URL that stays as it was keeps its
 * standing whoever saves it: an editor can rename an admin's server, and an admin does not vouch for an editor's.
 */
export async function approveUrls(
  hub: Hub,
  caller: Caller,
  field: string,
  { urls, useRelay = false }: { urls: string[]; useRelay?: boolean },
  before?: Destination & { urls: string[] },
): Promise<string[]> {
  const isUnchanged = (url: string): boolean => !!before && !before.useRelay && before.urls.includes(url);
  const trusted = new Set<string>();
  for (const url of urls) {
    const { hostname } = new URL(url);
    if (isUnchanged(url) ? before?.trustedHosts.includes(hostname) : caller.isAdmin) trusted.add(hostname);
    if (isUnchanged(url)) continue;
    await checkAddress(url, await rulesFor(hub, caller.isAdmin || useRelay ? [hostname] : [])).catch(
      (error: unknown) => {
        if (!(error instanceof Failure)) throw error;
        throw new Failure(error.code, error.message, { ...error.details, fields: { [field]: [error.message] } });
      },
    );
  }
  // A relay decides for itself which private hosts it reaches, and that gives them no standing here.
  return useRelay ? [] : [...trusted];
}

export async function fetchFor(hub: Hub, { useRelay, trustedHosts }: Destination): Promise<Fetch> {
  if (useRelay) return (await import("./tunnels/relays.ts")).relayedFetch(hub);
  return outboundFetch(await rulesFor(hub, trustedHosts));
}

export interface Credentialed {
  fetch: Fetch;
  /** Values to scrub from errors. */
  secrets: string[];
  /** Changes whenever what is sent, or where from, does. */
  identity: string;
}

/** A fetch that adds a server's or agent's headers, to the origins of `urls` and no others. */
export async function credentialedFetch(
  hub: Hub,
  caller: Caller,
  owner: { id: string; folderKey: string; connectionId?: string },
  destination: Destination & SecretBearing,
  urls: string[],
): Promise<Credentialed> {
  const { resolved, secrets } = await resolveAssets(hub, caller, owner.folderKey, destination);
  const own = sendable(resolved.headers ?? {});
  const origins = new Set(urls.map((url) => new URL(url).origin));
  const send = await fetchFor(hub, destination);
  const fetch: Fetch = (url, options = {}) => {
    if (!origins.has(new URL(url).origin)) return send(url, options);
    const headers = new Headers(options.headers);
    for (const [name, value] of own) headers.set(name, value);
    return send(url, { ...options, headers });
  };
  const { editorHosts } = await settings(hub);
  return {
    fetch,
    secrets: [...secrets, ...secretsIn(resolved).map(({ value }) => value)],
    identity: JSON.stringify([urls, own, destination.useRelay, destination.trustedHosts, editorHosts]),
  };
}

async function rulesFor(hub: Hub, trustedHosts: string[]): Promise<{ allowPrivate(host: string): boolean }> {
  const bare = (host: string): string => host.replace(/^\[|\]$/g, "").toLowerCase();
  const allowed = new Set([...trustedHosts, ...(await settings(hub)).editorHosts].map(bare));
  return { allowPrivate: (host) => allowed.has(bare(host)) };
}

/** An asset can hold what a header cannot. */
function sendable(headers: Pairs): [string, string][] {
  const entries = Object.entries(headers).map(([name, value]): [string, string] => [name, value.trim()]);
  const problem = problemWithPairs(entries, headerSyntax);
  if (problem)
    throw new Failure("configuration_error", `A header cannot be sent: ${problem}`, {
      instructions: "Correct the asset behind it.",
    });
  return entries;
}
