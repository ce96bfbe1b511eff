const burst = 10;
export const refillMs = 30_000;

/** Paces the work that a server can cause by changing its lists: `burst` times at once, and then once each `refillMs`. */
export class Allowance {
  #left = burst;
  #countedAt = Date.now();

  get isSpent(): boolean {
    this.#left = Math.min(burst, this.#left + (Date.now() - this.#countedAt) / refillMs);
    this.#countedAt = Date.now();
    return this.#left < 1;
  }

  spend(): void {
    this.#left--;
  }
}
