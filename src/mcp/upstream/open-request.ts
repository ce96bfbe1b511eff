import type { Failure } from "../../system/failure.ts";
import type { Call } from "../exchange.ts";
import { UpstreamFailure } from "../failures.ts";
import type { Json } from "../json.ts";
import type { Reply } from "../message.ts";

/** A request that a server has been sent and has not answered. */
export class OpenRequest {
  readonly #outcome = Promise.withResolvers<Reply>();
  readonly #silence?: NodeJS.Timeout;
  readonly #onAbort = (): void => this.giveUp(this, this.call.signal.reason);
  /** The caller's own token. The server is given our id in its place, since callers' tokens may collide. */
  readonly progressToken?: Json;
  /** Withdraws each question that the caller has yet to answer. */
  questions?: Set<AbortController>;

  constructor(
    readonly id: number,
    readonly call: Call,
    silenceMs: number,
    private readonly giveUp: (request: OpenRequest, reason: Failure) => void,
  ) {
    this.progressToken = call.params.get("_meta")?.get("progressToken");
    call.signal.addEventListener("abort", this.#onAbort);
    if (Number.isFinite(silenceMs)) {
      this.#silence = setTimeout(() => giveUp(this, silence(call.method, silenceMs)), silenceMs);
    }
  }

  get reply(): Promise<Reply> {
    return this.#outcome.promise;
  }

  /** There was a sign of life. */
  heard(): void {
    this.#silence?.refresh();
  }

  settle(outcome: Reply | Error): void {
    clearTimeout(this.#silence);
    this.call.signal.removeEventListener("abort", this.#onAbort);
    if (outcome instanceof Error) this.#outcome.reject(outcome);
    else this.#outcome.resolve(outcome);
  }
}

function silence(method: string, ms: number): Failure {
  const summary = `The server was silent about ${method} for ${ms / 1000} s, which is the limit for a silent call.`;
  return new UpstreamFailure(summary, { code: "timeout" });
}
