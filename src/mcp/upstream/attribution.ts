import type { Call } from "../exchange.ts";
import { errorCodes, errorReply, type Reply } from "../message.ts";

/** Why a message belongs to no one call. */
export type Doubt = "no call" | "call ended" | "several clients" | "several users";

interface Suspect {
  call: Call;
  /** The server's questions that this call's client has yet to answer. */
  questions?: ReadonlySet<unknown>;
}

/** Listing and housekeeping give a server no cause to log or ask. */
const housekeeping =
  /\/list$|^(initialize|ping|server\/discover|logging\/setLevel|subscriptions\/listen|resources\/(un)?subscribe)$/;

/**
 * Tells which call caused a log message or a question, where the wire does not say: on stdio, and on an HTTP
 * server's standing stream. It answers only if all the calls that could have caused it come from one client.
 */
export class Attribution {
  #firstUser?: string;
  /** A server may speak of a call long after it has answered it, so this never ends. */
  #hasServedOthers = false;

  sent({ method, client }: Call): void {
    if (client.user === this.#firstUser || housekeeping.test(method)) return;
    if (this.#firstUser === undefined) this.#firstUser = client.user;
    else this.#hasServedOthers = true;
  }

  causeOf<Running extends Suspect>(running: Iterable<Running>, isQuestion: boolean): Running | Doubt {
    if (this.#hasServedOthers) return "several users";
    let suspects = Array.from(running).filter(({ call }) => !housekeeping.test(call.method));
    // A call that waits for an answer is not the one now asking.
    const free = suspects.filter(({ questions }) => !questions?.size);
    if (isQuestion && free.length > 0) suspects = free;
    const latest = suspects.at(-1);
    if (!latest) return "no call";
    return suspects.every(({ call }) => call.client.identity === latest.call.client.identity)
      ? latest
      : "several clients";
  }
}

/** What a server is told when its question can be put to nobody. */
export const refusals: Record<Doubt, Reply> = {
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
