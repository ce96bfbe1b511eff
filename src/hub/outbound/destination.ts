import { Failure } from "../../diagnostics/failure.ts";
import type { Fetch } from "../../net/fetch.ts";
import { checkAddress, outboundFetch } from "../../net/outbound.ts";
import type { Hub } from "../hub.ts";
import type { Destination } from "../registry/registrations.ts";
import { settings } from "../store/settings.ts";
import type { Store } from "../store/store.ts";

/**
 * Checks URLs against the address rules when they are saved, and returns the hosts that may be private. An unchanged
 * URL keeps the trust that it had, whoever saves it. So an editor can rename an admin's server, and an admin's update
 * does not make an editor's URL trusted.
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
  // A relay has its own allow list. Its hosts must not become trusted for direct requests.
  return useRelay ? [] : [...trusted];
}

export async function fetchFor(hub: Hub, { useRelay, trustedHosts }: Destination): Promise<Fetch> {
  if (useRelay) return (await import("../tunnels/relays.ts")).relayedFetch(hub);
  return outboundFetch(await rulesFor(hub.store, trustedHosts));
}

export function isPublicAddress(url: string): Promise<boolean> {
  return checkAddress(url, { allowPrivate: () => false }).then(
    () => true,
    () => false,
  );
}

async function rulesFor(store: Store, trustedHosts: string[]): Promise<{ allowPrivate(host: string): boolean }> {
  const bare = (host: string): string => host.replace(/^\[|\]$/g, "").toLowerCase();
  const allowed = new Set([...trustedHosts, ...(await settings(store)).editorHosts].map(bare));
  return { allowPrivate: (host) => allowed.has(host) };
}

// Agent cards and OAuth metadata name further hosts. Those may be private only if the document itself came from a
// private host that an admin named.

export async function extendsTrust({ trustedHosts }: Destination, url: string): Promise<boolean> {
  return trustedHosts.includes(new URL(url).hostname) && !(await isPublicAddress(url));
}

/** Follows documents from `start`, and trusts each host that they name until one of them has come from outside. */
export class TrustChain {
  readonly destination: Destination;
  #isInside: Promise<boolean>;

  constructor(
    private readonly hub: Hub,
    from: Destination,
    start: string,
  ) {
    this.destination = { ...from, trustedHosts: [...new Set(from.trustedHosts)] };
    this.#isInside = extendsTrust(from, start);
  }

  readonly fetch: Fetch = async (url, options) => {
    await this.named(String(url));
    if (await this.#isInside) this.#isInside = extendsTrust(this.destination, String(url));
    return (await fetchFor(this.hub, this.destination))(url, options);
  };

  /** Notes a URL that the documents so far have named. */
  async named(url: string | undefined): Promise<void> {
    const host = URL.parse(url ?? "")?.hostname;
    const { trustedHosts } = this.destination;
    if (host && !trustedHosts.includes(host) && (await this.#isInside)) trustedHosts.push(host);
  }
}
