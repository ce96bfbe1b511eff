import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../../diagnostics/failure.ts";
import type { Caller } from "../../access/caller.ts";
import { AccessWatcher } from "../../access/watcher.ts";
import type { Hub, Service } from "../../hub.ts";
import type { StoredAgent } from "../../registry/agents.ts";
import { currentAgent } from "../../registry/agents.ts";

const drainMs = 60_000;

/** The calls to agents that are under way. */
export class AgentCalls implements Service {
  readonly #open = new Set<AgentCall>();
  readonly #unanswered = new Set<Promise<Response>>();

  constructor(hub: Hub) {
    const { store } = hub;
    hub.service(AccessWatcher).watch({
      list: () => this.#open,
      holderOf: ({ caller }) => caller,
      async isAllowed({ agent: { id, folderKey } }, holder) {
        const agent = await currentAgent(store, id);
        return holder.may("act", folderKey) && agent?.isActive === true;
      },
      end: (call) => call.abort(new Failure("conflict", "Access to this agent has ended, or the agent is gone.")),
      onOutage: (failure) => {
        for (const call of this.#open) call.abort(failure);
      },
    });
  }

  /** Runs a call until it is answered. If `send` answers with a stream, the call lasts until that ends. */
  run(call: AgentCall, send: () => Promise<Response>): Promise<Response> {
    this.#open.add(call);
    void call.ended.then(() => this.#open.delete(call));
    const answer = send();
    this.#unanswered.add(answer);
    answer.catch(() => call.end());
    return answer.finally(() => this.#unanswered.delete(answer));
  }

  /** Waits for agents' answers, but not for their streams, which a caller can resume. */
  async close(): Promise<void> {
    await Promise.race([Promise.allSettled(this.#unanswered), sleep(drainMs, undefined, { ref: false })]);
  }
}

/** One call to an agent. It is aborted when its caller leaves or loses access, or the agent is silent for too long. */
export class AgentCall {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #end = Promise.withResolvers<void>();
  readonly ended = this.#end.promise;
  readonly #silence: NodeJS.Timeout;

  constructor(
    readonly caller: Caller,
    readonly agent: StoredAgent,
    callerLeft: AbortSignal,
    silentSeconds: number,
  ) {
    const message = `The agent was silent for ${silentSeconds} seconds (silentCallSeconds).`;
    this.#silence = setTimeout(() => this.abort(new Failure("timeout", message)), silentSeconds * 1000).unref();
    if (callerLeft.aborted) this.#abandon();
    callerLeft.addEventListener("abort", () => this.#abandon());
  }

  /** Passes a body on as it arrives, and ends the call with it. */
  stream(body: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
    const chunks = body[Symbol.asyncIterator]();
    // Release the body even if the caller never reads again.
    this.ended.then(() => chunks.return?.()).catch(() => {});
    const next = async (): Promise<Uint8Array | undefined> => {
      for (;;) {
        const { done, value } = await chunks.next();
        this.signal.throwIfAborted();
        this.#silence.refresh();
        if (done || value.length > 0) return value;
      }
    };
    return new ReadableStream({
      pull: async (controller) => {
        const chunk = await next().catch((error) => {
          this.end();
          // The caller must not take a stream that broke off for one that ended.
          throw error;
        });
        if (chunk) return controller.enqueue(chunk);
        this.end();
        controller.close();
      },
      cancel: () => this.#abandon(),
    });
  }

  end(): void {
    clearTimeout(this.#silence);
    this.#end.resolve();
  }

  abort(reason: Failure): void {
    this.end();
    this.#controller.abort(reason);
  }

  #abandon(): void {
    this.abort(new Failure("cancelled", "The caller has left."));
  }
}
