import { longBytes } from "./long-text.ts";

const atOnce = 2;

/**
 * Lets the servers of one user deliver two long messages at a time. The others are not read meanwhile, so they wait in
 * their servers' memory and not in ours.
 */
export class Intake {
  readonly #waiting: (() => void)[] = [];
  #reading = 0;

  async enter(): Promise<void> {
    if (this.#reading < atOnce) this.#reading++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  leave(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#reading--;
  }
}

/** Follows the messages of one stream as they arrive, and has a place in the intake while one of them is long. */
export class Arrival implements Disposable {
  #bytes = 0;
  #hasPlace = false;

  constructor(private readonly intake?: Intake) {}

  /** Await the result before reading on. */
  grew(bytes: number): Promise<void> | undefined {
    this.#bytes += bytes;
    if (this.#hasPlace || this.#bytes <= longBytes) return undefined;
    this.#hasPlace = true;
    return this.intake?.enter();
  }

  ended(): void {
    if (this.#hasPlace) this.intake?.leave();
    this.#hasPlace = false;
    this.#bytes = 0;
  }

  [Symbol.dispose](): void {
    this.ended();
  }
}
