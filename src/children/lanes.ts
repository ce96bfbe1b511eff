/**
 * Runs a few tasks at once, and one at a time in each lane. With a lane for each user, one user's backlog takes a single
 * place, and the others pass it.
 */
export class Lanes {
  readonly #lastInLane = new Map<string, Promise<unknown>>();
  readonly #waiting: (() => void)[] = [];
  #free: number;

  constructor(places = 1) {
    this.#free = places;
  }

  /** Resolves to the place, which is held until it is disposed of. */
  async enter(lane = ""): Promise<Disposable> {
    const ahead = this.#lastInLane.get(lane);
    const { promise: left, resolve: leave } = Promise.withResolvers<void>();
    this.#lastInLane.set(lane, left);
    await ahead;
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    return {
      [Symbol.dispose]: () => {
        const next = this.#waiting.shift();
        if (next) next();
        else this.#free++;
        if (this.#lastInLane.get(lane) === left) this.#lastInLane.delete(lane);
        leave();
      },
    };
  }
}
