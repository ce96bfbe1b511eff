const burst = 10;
export const refillMs = 30_000;

/** Paces the work that a server can cause by changing its lists: `burst` times at once, and then once each `refillMs`. */
export class Allowance {
  /** When all that was spent will have come back. */
  #fullAt = 0;

  get isSpent(): boolean {
    return this.#fullAt - Date.now() > (burst - 1) * refillMs;
  }

  get isFull(): boolean {
    return this.#fullAt <= Date.now();
  }

  spend(): void {
    this.#fullAt = Math.max(this.#fullAt, Date.now()) + refillMs;
  }
}

/** One allowance for each key. A full one is the same as a new one, so it is dropped. */
export class Allowances {
  /** In the order in which they were last spent. */
  readonly #byKey = new Map<string, Allowance>();

  get size(): number {
    return this.#byKey.size;
  }

  isSpent(key: string): boolean {
    return this.#byKey.get(key)?.isSpent ?? false;
  }

  spend(key: string): void {
    const allowance = this.#byKey.get(key) ?? new Allowance();
    allowance.spend();
    this.#byKey.delete(key);
    this.#byKey.set(key, allowance);
    for (const [oldest, { isFull }] of this.#byKey) {
      if (!isFull) break;
      this.#byKey.delete(oldest);
    }
  }
}
