import { Failure } from "../diagnostics/failure.ts";
import { interruptedExitCode } from "./envelope.ts";
import { isBrokenPipe } from "./terminal.ts";

/** Time to finish a step that must not be left half done, such as saving a renewed token. */
const graceMs = 3000;

/** Ends a command on a signal or an uncaught error. */
export class Interruption {
  readonly #controller = new AbortController();
  readonly #aborted = Promise.withResolvers<never>();
  readonly signal = this.#controller.signal;
  /** 130 once Ctrl-C was pressed. SIGTERM is the ordinary way to stop a service, so that stays 0. */
  exitCode = 0;
  #onUncaught: ((error: unknown) => void) | undefined;

  constructor() {
    this.#aborted.promise.catch(() => {});
    for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => this.#interrupt(name));
    for (const event of ["uncaughtException", "unhandledRejection"])
      process.on(event, (error) => this.#handleUncaught(error));
  }

  /** Rejects early on an uncaught error, or once the grace period after a signal is over. */
  race<Result>(work: Promise<Result>): Promise<Result> {
    return Promise.race([work, this.#aborted.promise]);
  }

  /** For a server: a signal sets no deadline, and one request's uncaught error does not end the process. */
  serve(onUncaught: (error: unknown) => void): void {
    this.#onUncaught = onUncaught;
  }

  #interrupt(name: string): void {
    if (this.signal.aborted) process.exit(interruptedExitCode);
    if (name === "SIGINT") this.exitCode = interruptedExitCode;
    const cancelled = new Failure("cancelled", `Cancelled by ${name}.`);
    if (!this.#onUncaught) setTimeout(() => this.#aborted.reject(cancelled), graceMs);
    this.#controller.abort(cancelled);
  }

  #handleUncaught(error: unknown): void {
    if (isBrokenPipe(error)) return;
    if (this.#onUncaught) this.#onUncaught(error);
    else this.#aborted.reject(error);
  }
}
