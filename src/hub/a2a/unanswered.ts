import { setTimeout as sleep } from "node:timers/promises";
import type { Service } from "../hub.ts";

const drainMs = 60_000;

/** Lets a hub that is stopping wait for agents' answers. It does not wait for streams, which a caller can resume. */
export class Unanswered implements Service {
  readonly #calls = new Set<Promise<Response>>();

  track(call: Promise<Response>): Promise<Response> {
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  async close(): Promise<void> {
    await Promise.race([Promise.allSettled(this.#calls), sleep(drainMs, undefined, { ref: false })]);
  }
}
