import { UpstreamFailure } from "../failures.ts";

/** One crash is no pattern, and deserves a new start at once. */
const freeFailures = 2;
const firstDelayMs = 500;
const longestDelayMs = 30_000;

/** Keeps a server that fails again and again from being started by every call. */
export class Backoff {
  #failures = 0;
  #last?: UpstreamFailure;
  #until = 0;

  failed(failure: UpstreamFailure): void {
    this.#last = failure;
    if (++this.#failures <= freeFailures) return;
    this.#until = Date.now() + Math.min(firstDelayMs * 2 ** (this.#failures - freeFailures - 1), longestDelayMs);
  }

  get isOver(): boolean {
    return Date.now() >= this.#until;
  }

  reset(): void {
    this.#failures = this.#until = 0;
  }

  /** Throws the last failure again if it is too soon for another attempt. */
  check(): void {
    const seconds = Math.ceil((this.#until - Date.now()) / 1000);
    if (!this.#last || seconds <= 0) return;
    const { summary, circumstances } = this.#last;
    const pause = `After ${this.#failures} failures in a row, the next attempt can be made in ${seconds} s.`;
    throw new UpstreamFailure(`${pause} ${summary}`, circumstances);
  }
}
