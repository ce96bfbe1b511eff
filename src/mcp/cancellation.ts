import { Failure } from "../diagnostics/failure.ts";

/** A cheap AbortController. A real one would be a tenth of a call's cost, so it is made only on demand. */
export class Cancellation {
  #reason?: Failure;
  #controller?: AbortController;
  /** Set by whoever is running the call. */
  onCancel?: (reason: Failure) => void;

  get reason(): Failure | undefined {
    return this.#reason;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#reason) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  cancel(reason = cancelled()): void {
    if (this.#reason) return;
    this.#reason = reason;
    this.onCancel?.(reason);
    this.#controller?.abort(reason);
  }

  throwIfCancelled(): void {
    if (this.#reason) throw this.#reason;
  }
}

export function cancelled(why = "The caller cancelled the request."): Failure {
  return new Failure("cancelled", why);
}

export function unanswered(): Failure {
  return new Failure("timeout", "The caller did not answer within the limit for a silent call.");
}
