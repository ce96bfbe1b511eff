import type { Call } from "../exchange.ts";

export interface Suspect {
  call: Call;
  /** The server's questions that this call's client has yet to answer. */
  questions?: ReadonlySet<unknown>;
}

/** How long a server is taken to go on working after it was told to stop. */
const aftermathMs = 30_000;

/**
 * Tells which call caused a log message or a question, where the wire does not say: on stdio, and on an HTTP
 * server's standing stream. It answers only if all the calls that could have caused it come from one client.
 */
export class Attribution {
  /** For each user who gave up on a call, until when the server may still be speaking of it. */
  readonly #aftermath = new Map<string, number>();

  abandoned(call: Call): void {
    if (doesWork(call)) this.#aftermath.set(call.client.user, Date.now() + aftermathMs);
  }

  causeOf<Running extends Suspect>(running: Iterable<Running>, isQuestion: boolean): Running | "none" | "unclear" {
    let suspects = Array.from(running).filter(({ call }) => doesWork(call));
    const user = suspects[0]?.call.client.user;
    if (user === undefined) return "none";
    if (suspects.some(({ call }) => call.client.user !== user) || this.#othersLinger(user)) return "unclear";
    // A call that waits for an answer is not the one now asking. Between users even that is not relied on.
    const free = suspects.filter(({ questions }) => !questions?.size);
    if (isQuestion && free.length > 0) suspects = free;
    const latest = suspects.at(-1);
    return latest && suspects.every(({ call }) => call.client.identity === latest.call.client.identity)
      ? latest
      : "unclear";
  }

  #othersLinger(user: string): boolean {
    for (const [other, until] of this.#aftermath) {
      if (until < Date.now()) this.#aftermath.delete(other);
      else if (other !== user) return true;
    }
    return false;
  }
}

/** Listing and housekeeping give a server no cause to log or ask. */
function doesWork({ method }: Call): boolean {
  return !/\/list$|^(initialize|server\/discover|logging\/setLevel|subscriptions\/listen|resources\/(un)?subscribe)$/.test(
    method,
  );
}
