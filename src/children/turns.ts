// Keeps work that never has to wait, such as reading from a child that floods its output, from holding the event loop.

const turnMs = 2;
/** A stream that takes less of the event loop than this never waits. */
const lightShare = 0.1;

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

const tasksPerTurn = 200;
const deferred = new Set<() => void>();
let tasksLeft = tasksPerTurn;

/** Runs a small task now or, if thousands come at once, in a later turn. One that already waits is not added again. */
export function soon(task: () => void): void {
  if (tasksLeft === 0) return void deferred.add(task);
  if (tasksLeft-- === tasksPerTurn) setImmediate(runDeferred);
  task();
}

function runDeferred(): void {
  tasksLeft = tasksPerTurn;
  for (const task of deferred.values().take(tasksPerTurn).toArray()) {
    deferred.delete(task);
    soon(task);
  }
}

/** Times the work for one stream. One that takes little of the event loop never waits behind those that take much. */
export class Pace {
  #endedAt = 0;
  #busyMs = 0;

  /** Counts the work done `since` a `performance.now()`. If true, the stream should wait for `nextTurn`. */
  isSpent(since: number): boolean {
    const forgivenMs = (since - this.#endedAt) * lightShare;
    this.#endedAt = performance.now();
    // One slow piece may only mean that the system ran something else meanwhile.
    this.#busyMs = Math.max(this.#busyMs - forgivenMs, 0) + Math.min(this.#endedAt - since, turnMs * 0.75);
    if (this.#busyMs < turnMs) return false;
    this.#busyMs = 0;
    return true;
  }
}

/** Quick tasks that arrive together must not add up, so those of one kind get only 30 ms of every 100. */
export class LoopShare {
  #since = 0;
  #usedMs = 0;

  /** Undefined if the share is used up, and the task should go to a thread. */
  run<Result>(task: () => Result): Result | undefined {
    const start = performance.now();
    if (start - this.#since > 100) [this.#since, this.#usedMs] = [start, 0];
    if (this.#usedMs > 30) return undefined;
    try {
      return task();
    } finally {
      this.#usedMs += performance.now() - start;
    }
  }
}
