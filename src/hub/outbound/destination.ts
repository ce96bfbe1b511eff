import { Failure } from "../../diagnostics/failure.ts";
import type { Fetch } from "../../net/fetch.ts";
import { checkAddress, outboundFetch } from "../../net/outbound.ts";
import type { Hub } from "../hub.ts";
import type { Destination } from "../registry/registrations.ts";
import { settings } from "../store/settings.ts";
import type { Store } from "../store/store.ts";

/**
 * Holds the address rules as URLs are saved, and returns the hosts to trust. A URL that stays as it was keeps its
 * standing whoever saves it: an editor can rename an admin's server, and an admin does not vouch for an editor's.
 */
export async function approveUrls(
  store: Store,
  /** Whether whoever names them may point the hub at a private address. */
  mayBePrivate: boolean,
  field: string,
  { urls, useRelay = false }: { urls: string[]; useRelay?: boolean },
  before?: Destination & { urls: string[] },
): Promise<string[]> {
  const isUnchanged = (url: string): boolean => !!before && !before.useRelay && before.urls.includes(url);
  const trusted = new Set<string>();
  for (const url of urls) {
    const { hostname } = new URL(url);
    if (isUnchanged(url) ? before?.trustedHosts.includes(hostname) : mayBePrivate) trusted.add(hostname);
    if (isUnchanged(url)) continue;
    await checkAddress(url, await rulesFor(store, mayBePrivate || useRelay ? [hostname] : [])).catch(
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
  if (useRelay) return (await import("../tunnels/relays.ts")).relayedFetch(hub);
  return outboundFetch(await rulesFor(hub.store, trustedHosts));
}

async function rulesFor(store: Store, trustedHosts: string[]): Promise<{ allowPrivate(host: string): boolean }> {
  const bare = (host: string): string => host.replace(/^\[|\]$/g, "").toLowerCase();
  const allowed = new Set([...trustedHosts, ...(await settings(store)).editorHosts].map(bare));
  return { allowPrivate: (host) => allowed.has(bare(host)) };
}
