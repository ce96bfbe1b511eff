import type { Fetch } from "../../net/fetch.ts";
import { checkAddress } from "../../net/outbound.ts";
import type { Hub } from "../hub.ts";
import type { Destination } from "../registry/registrations.ts";
import { fetchFor } from "./destination.ts";

// Cards and OAuth metadata name further hosts. They may lead into the private network only from within it, from a host
// that an admin named.

export async function extendsTrust({ trustedHosts }: Destination, url: string): Promise<boolean> {
  if (!trustedHosts.includes(new URL(url).hostname)) return false;
  return checkAddress(url, { allowPrivate: () => false }).then(
    () => false,
    () => true,
  );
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
