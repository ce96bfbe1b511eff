import { setTimeout as sleep } from "node:timers/promises";
import { Failure, messageOf } from "../../../diagnostics/failure.ts";
import { type Caller, currentCaller, hasRole } from "../../access/caller.ts";
import type { Hub, Service } from "../../hub.ts";
import { agentById, type StoredAgent } from "../../registry/agents.ts";

const tickMs = 500;

/** Watches one call to an agent, and aborts it when its caller leaves or loses access, or the agent falls silent. */
export class Vigil {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #timer: NodeJS.Timeout;
  #lastHeard = Date.now();

  constructor(
    private readonly hub: Hub,
    private readonly caller: Caller,
    private readonly agent: StoredAgent,
    callerLeft: AbortSignal,
    private readonly silentSeconds: number,
  ) {
    this.#timer = setInterval(() => this.#review().catch((error) => this.#reviewFailed(error)), tickMs).unref();
    if (callerLeft.aborted) this.#abandon();
    callerLeft.addEventListener("abort", () => this.#abandon());
  }

  /** Passes a body on as it arrives, and ends the vigil with it. */
  over(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = body.getReader();
    return new ReadableStream({
      pull: async (controller) => {
        const { done, value } = await reader.read().catch((error) => {
          this.end();
          // The caller must not take a stream that broke off for one that ended.
          throw error;
        });
        this.#lastHeard = Date.now();
        if (!done) return controller.enqueue(value);
        this.end();
        controller.close();
      },
      cancel: () => this.#abandon(),
    });
  }

  end(): void {
    clearInterval(this.#timer);
  }

  async #review(): Promise<void> {
    const { hub, silentSeconds } = this;
    const { id, folderKey } = this.agent;
    const caller = await currentCaller(hub, this.caller);
    const agent = await hub.store.cached(`agent ${id}`, () => agentById(hub, id));
    if (!caller || !hasRole(caller, "user", folderKey) || !agent?.isActive) {
      this.#abort(new Failure("conflict", "Access to this agent has ended, or the agent is gone."));
    } else if (Date.now() - this.#lastHeard > silentSeconds * 1000) {
      this.#abort(new Failure("timeout", `The agent was silent for ${silentSeconds} seconds (silentCallSeconds).`));
    }
  }

  /** A failure says that the hub can no longer tell who has access. Any other error is a brief outage. */
  #reviewFailed(error: unknown): void {
    if (error instanceof Failure) this.#abort(error);
    else this.hub.log.warn(`Could not review a call to '${this.agent.slug}': ${messageOf(error)}`);
  }

  #abandon(): void {
    this.#abort(new Failure("cancelled", "The caller has left."));
  }

  #abort(reason: Failure): void {
    this.end();
    this.#controller.abort(reason);
  }
}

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
