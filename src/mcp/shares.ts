import { Failure } from "../diagnostics/failure.ts";

/** A limit that users divide among themselves. */
interface SharedLimit {
  /** The hub setting that holds it. */
  setting: string;
  /** What it counts, in the plural. */
  unit: string;
  size(): number;
  /** What each user may hold whatever the others do. */
  leastShare?(): number;
}

/** Counts what each user holds of a limit. A user's share is what the others have left, less a tenth in reserve. */
export class Shares {
  readonly #held = new Map<string, number>();
  #total = 0;

  constructor(private readonly limit: SharedLimit) {}

  get total(): number {
    return this.#total;
  }

  fits(user: string, amount = 1): boolean {
    const own = this.#heldBy(user);
    return own + amount <= this.#shareWith(own);
  }

  /** Counts it, whether or not it fits. A negative amount gives it back. */
  add(user: string, amount = 1): void {
    const held = this.#heldBy(user) + amount;
    this.#total += amount;
    if (held > 0) this.#held.set(user, held);
    else this.#held.delete(user);
  }

  /** Whether what `holder` has left idle may make room for `user`. Nobody displaces one who holds less. */
  mayDisplace(user: string, holder: string): boolean {
    return this.#heldBy(holder) >= this.#heldBy(user);
  }

  refusal(user: string): Failure {
    const { setting, unit, size } = this.limit;
    const own = this.#heldBy(user);
    const message = `Your share of the hub's limit of ${size()} ${unit} (${setting}) is ${this.#shareWith(own)}`;
    return new Failure("rate_limited", `${message}, and you hold ${own}.`, {
      instructions: `Try again when you hold less, or have an admin raise it: uip hub config set ${setting} <number>`,
    });
  }

  #heldBy(user: string): number {
    return this.#held.get(user) ?? 0;
  }

  #shareWith(own: number): number {
    const left = this.limit.size() - (this.#total - own);
    return Math.max(left - Math.floor(left / 10), this.limit.leastShare?.() ?? 0);
  }
}

/** What one request, stream or session holds of its user's share. */
export class Hold implements Disposable {
  #amount = 0;

  constructor(
    private readonly shares: Shares,
    private readonly user: string,
  ) {}

  /** An empty hold on the same share. */
  another(): Hold {
    return new Hold(this.shares, this.user);
  }

  fits(amount: number): boolean {
    return this.shares.fits(this.user, amount);
  }

  /** Throws a Failure if it does not fit. */
  take(amount: number): void {
    if (!this.fits(amount)) throw this.shares.refusal(this.user);
    this.resize(this.#amount + amount);
  }

  give(amount: number): void {
    this.resize(Math.max(this.#amount - amount, 0));
  }

  /** For what is already in memory, whether or not it fits. */
  resize(amount: number): void {
    if (amount !== this.#amount) this.shares.add(this.user, amount - this.#amount);
    this.#amount = amount;
  }

  release(): void {
    this.resize(0);
  }

  [Symbol.dispose](): void {
    this.release();
  }
}

/** About what the hub's own objects take, in bytes, besides the text that they refer to. */
export const overhead = { request: 4096, subscription: 1024 };
