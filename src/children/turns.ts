// Keeps work that never has to wait, such as reading from a child that floods its output, from holding the event loop.

const turnMs = 2;
const windowMs = 20;

const waiting: (() => void)[] = [];

/** Resolves after the event loop has served its sockets. Those who wait go one a turn, however many they are. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (waiting.push(resolve) === 1) setImmediate(resumeFirst);
  });
}

function resumeFirst(): void {
  waiting.shift()?.();
  if (waiting.length > 0) setImmediate(resumeFirst);
}

/** Times the work for one stream. One that takes little of the event loop never waits behind those that take much. */
export class Pace {
  #windowStart = 0;
  #busyMs = 0;

  /** Counts the work done `since` a `performance.now()`. If true, the stream should wait for `nextTurn`. */
  isSpent(since: number): boolean {
    if (since - this.#windowStart > windowMs) {
      this.#windowStart = since;
      this.#busyMs = 0;
    }
    // One slow piece may only mean that the system ran something else meanwhile.
    this.#busyMs += Math.min(performance.now() - since, turnMs / 4);
    if (this.#busyMs < turnMs) return false;
    this.#busyMs = 0;
    return true;
  }
}
