import type { Call } from "../call.ts";
import { errorCodes, errorReply, type Reply } from "../message.ts";

/** Why a message cannot be attributed to one call. */
export type Unattributed = "no call" | "call ended" | "several clients" | "several users";

interface Candidate {
  call: Call;
  /** The server's input requests that this call's client has yet to answer. */
  inputRequests?: ReadonlySet<unknown>;
}

/** These methods are assumed never to cause a log message or an input request. */
const housekeeping =
  /\/list$|^(initialize|ping|server\/discover|logging\/setLevel|subscriptions\/listen|resources\/(un)?subscribe)$/;

export function isHousekeeping(method: string): boolean {
  return housekeeping.test(method);
}

/**
 * Works out which call caused a log message or an input request where the transport does not say: on stdio, and on an
 * HTTP server's GET stream. It names a call only if all the candidates come from one client.
 */
export class Attribution {
  #firstUser?: string;
  /** Never reset: a server may send a message about a call long after it has replied. */
  #hasServedOthers = false;

  sent({ method, client }: Call): void {
    if (client.user === this.#firstUser || housekeeping.test(method)) return;
    if (this.#firstUser === undefined) this.#firstUser = client.user;
    else this.#hasServedOthers = true;
  }

  causeOf<Running extends Candidate>(running: Iterable<Running>, isInputRequest: boolean): Running | Unattributed {
    if (this.#hasServedOthers) return "several users";
    let candidates = Array.from(running).filter(({ call }) => !housekeeping.test(call.method));
    // A call that already waits for input is unlikely to have caused another request.
    const free = candidates.filter(({ inputRequests }) => !inputRequests?.size);
    if (isInputRequest && free.length > 0) candidates = free;
    const latest = candidates.at(-1);
    if (!latest) return "no call";
    return candidates.every(({ call }) => call.client.identity === latest.call.client.identity)
      ? latest
      : "several clients";
  }
}

/** The error that a server gets when its input request has no client to go to. */
export const refusals: Record<Unattributed, Reply> = {
  "no call": errorReply(errorCodes.invalidRequest, "No call is under way, so there is no client to ask."),
  "call ended": errorReply(errorCodes.invalidRequest, "The call has ended, so there is no client to ask."),
  "several clients": errorReply(
    errorCodes.internalError,
    "Several clients are calling this server at once, and the gateway cannot tell which one to ask. " +
      "Try again, or give each its own process with --isolation session.",
  ),
  "several users": errorReply(
    errorCodes.internalError,
    "Several users have called this server, and the gateway cannot tell which one to ask. " +
      "Give each their own process with --isolation user.",
  ),
};
