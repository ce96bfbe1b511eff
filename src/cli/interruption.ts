import { Failure } from "../diagnostics/failure.ts";
import { interruptedExitCode } from "./envelope.ts";
import { isBrokenPipe } from "./terminal.ts";

/** Time to finish a step that must not be left half done, such as saving a renewed token. */
const graceMs = 3000;

/** What can end a command from outside its own flow: a signal, or an error that nothing was waiting for. */
export class Interruption {
  readonly #controller = new AbortController();
  readonly #cutShort = Promise.withResolvers<never>();
  readonly signal = this.#controller.signal;
  /** 130 once Ctrl-C was pressed. SIGTERM is the ordinary way to stop a service, so that stays 0. */
  exitCode = 0;
  #onStrayError: ((error: unknown) => void) | undefined;

  constructor() {
    this.#cutShort.promise.catch(() => {});
    for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => this.#interrupt(name));
    for (const event of ["uncaughtException", "unhandledRejection"]) process.on(event, (error) => this.#stray(error));
  }

  /** The work's own result, unless it is cut short first. */
  race<Result>(work: Promise<Result>): Promise<Result> {
    return Promise.race([work, this.#cutShort.promise]);
  }

  /** From now on the command serves others: it ends in its own time, and one request's stray error does not end it. */
  serve(onStrayError: (error: unknown) => void): void {
    this.#onStrayError = onStrayError;
  }

  #interrupt(name: string): void {
    if (this.signal.aborted) process.exit(interruptedExitCode);
    if (name === "SIGINT") this.exitCode = interruptedExitCode;
    const cancelled = new Failure("cancelled", `Cancelled by ${name}.`);
    if (!this.#onStrayError) setTimeout(() => this.#cutShort.reject(cancelled), graceMs);
    this.#controller.abort(cancelled);
  }

  #stray(error: unknown): void {
    if (isBrokenPipe(error)) return;
    if (this.#onStrayError) this.#onStrayError(error);
    else this.#cutShort.reject(error);
  }
}
