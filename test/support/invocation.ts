import { Machine } from "./uip.ts";

/** Runs parts of commands in this process, with a machine's environment. Use it with `await using`. */
export class InProcess {
  readonly machine = new Machine();
  readonly warnings: string[] = [];
  readonly interruption = new AbortController();
  readonly #realEnv = process.env;

  constructor() {
    process.env = this.machine.env;
  }

  invocation(args = {}): any {
    const ignore = () => {};
    const log = { debug: ignore, info: ignore, error: ignore, warn: (message) => this.warnings.push(message) };
    return { args, profile: "default", log, signal: this.interruption.signal, progress: ignore, defer: ignore };
  }

  async [Symbol.asyncDispose]() {
    process.env = this.#realEnv;
    await this.machine[Symbol.asyncDispose]();
  }
}

/** The failure that a promise ends in, with its details beside its code and message. */
export async function failureOf(work: Promise<unknown>) {
  const error = await work.then(
    (value) => Promise.reject(new Error(`It succeeded with ${JSON.stringify(value)}`)),
    (error) => error,
  );
  return { code: error.code, message: error.message, ...error.details };
}
