import type { Failure } from "../../diagnostics/failure.ts";
import type { Call } from "../exchange.ts";
import { silent } from "../failures.ts";
import type { Json } from "../json.ts";
import type { Reply } from "../message.ts";

/** A request that a server has been sent and has not answered. */
export class OpenRequest {
  readonly #outcome = Promise.withResolvers<Reply>();
  #heardAt = performance.now();
  /** The caller's own token. The server is given our id in its place, since callers' tokens may collide. */
  readonly progressToken?: Json;
  /** Withdraws each question that the caller has yet to answer. */
  questions?: Set<AbortController>;

  constructor(
    readonly id: number,
    readonly call: Call,
    private readonly silenceMs: number,
  ) {
    this.progressToken = call.params.get("_meta")?.get("progressToken");
  }

  get reply(): Promise<Reply> {
    return this.#outcome.promise;
  }

  /** Why to give up, if the server has been silent for too long. */
  get overdue(): Failure | undefined {
    return performance.now() - this.#heardAt < this.silenceMs ? undefined : silent(this.call.method, this.silenceMs);
  }

  /** There was a sign of life. */
  heard(): void {
    this.#heardAt = performance.now();
  }

  settle(outcome: Reply | Error): void {
    this.call.cancellation.onCancel = undefined;
    if (outcome instanceof Error) this.#outcome.reject(outcome);
    else this.#outcome.resolve(outcome);
  }
}
