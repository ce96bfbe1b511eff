import { Failure, messageOf } from "../diagnostics/failure.ts";
import { Lanes } from "./lanes.ts";

type Reply<Result> =
  | { result: Result }
  | { error: { message: string; code?: unknown } }
  | { failure: Pick<Failure, "code" | "message" | "details"> };

const maxThreads = 3;
const idleMs = 10_000;

/**
 * Worker threads for what would hold the event loop. Each starts on first need, and ends when it has been idle a while.
 * The script calls `serveTasks`, and must be an entry point in build.ts.
 */
export class Threads<Task, Result> {
  readonly #lanes = new Lanes(maxThreads);
  readonly #idle = new Map<Bun.Worker, Timer>();

  constructor(private readonly script: URL) {}

  /** Tasks of one lane take turns. One that runs past `deadlineMs` is ended with its thread. */
  async run(lane: string, task: Task, deadlineMs?: number): Promise<Result> {
    using _place = await this.#lanes.enter(lane);
    const worker = this.#take();
    const { promise, resolve, reject } = Promise.withResolvers<Reply<Result>>();
    worker.onmessage = (event) => resolve((event as unknown as MessageEvent).data);
    worker.onerror = ({ message }) => reject(new Error(message));
    const deadline = deadlineMs && setTimeout(() => reject(new Error("it takes too long.")), deadlineMs);
    let reply: Reply<Result>;
    try {
      worker.postMessage(task);
      reply = await promise;
    } catch (error) {
      worker.terminate();
      throw error;
    } finally {
      clearTimeout(deadline);
    }
    this.#putBack(worker);
    if ("result" in reply) return reply.result;
    if ("failure" in reply) throw new Failure(reply.failure.code, reply.failure.message, reply.failure.details);
    throw Object.assign(new Error(), reply.error);
  }

  #take(): Bun.Worker {
    const [worker = new Worker(this.script.href, { smol: true }) as unknown as Bun.Worker] = this.#idle.keys();
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
    worker.ref();
    return worker;
  }

  #putBack(worker: Bun.Worker): void {
    const end = (): void => {
      this.#idle.delete(worker);
      worker.terminate();
    };
    worker.unref();
    this.#idle.set(worker, setTimeout(end, idleMs).unref());
  }
}

/** The thread's side of `Threads`. */
export function serveTasks<Task, Result>(perform: (task: Task) => Result): void {
  addEventListener("message", async (event) => {
    try {
      postMessage({ result: await perform((event as MessageEvent).data) });
    } catch (error) {
      const { code, details } = error as Failure;
      const message = messageOf(error);
      if (error instanceof Failure)
        postMessage({ failure: { code, message, details: { ...details, cause: undefined } } });
      else postMessage({ error: { message, code } });
    }
  });
}
