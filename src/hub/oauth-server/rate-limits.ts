import { Failure } from "../../diagnostics/failure.ts";
import { classifyAddress } from "../../net/addresses.ts";
import type { Service } from "../hub.ts";

export const windowSeconds = 60;

const perWindow = {
  /** From one address. A hosted client sends all its users' requests from a few. */
  registrations: 120,
  /** From one address. */
  "authorization requests": 120,
  /** From one address, which may be a whole office's. A sign-in takes two. */
  "sign-in requests": 240,
  /** For one user. */
  "requests for client metadata": 60,
  /** For one user. Each holds the writers' lock, and adds an access token to the cache. */
  refreshes: 600,
};

/** Past this many senders in a window, the oldest is forgotten. */
const maxSenders = 10_000;

/** A peer on the hub's own network may be a proxy, which adds the address that it saw. */
export function senderOf({ headers }: Request, peer = ""): string {
  const forwarded = headers.get("x-forwarded-for")?.split(",").at(-1)?.trim().slice(0, 64);
  return forwarded && classifyAddress(peer) === "private" ? forwarded : peer;
}

/** Counts what this replica is asked in each minute. */
export class RateLimits implements Service {
  readonly #counts = new Map<string, number>();
  readonly #timer = setInterval(() => this.#counts.clear(), windowSeconds * 1000).unref();

  /** Throws a Failure if the sender has had their share. */
  count(what: keyof typeof perWindow, sender: string): void {
    const key = `${what} ${sender}`;
    const count = (this.#counts.get(key) ?? 0) + 1;
    if (count > perWindow[what]) {
      throw new Failure("rate_limited", `There were more than ${perWindow[what]} ${what} in a minute.`, {
        instructions: "Wait a minute, and try again.",
      });
    }
    this.#counts.set(key, count);
    if (this.#counts.size > maxSenders) this.#counts.delete(this.#counts.keys().next().value ?? "");
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
  }
}
