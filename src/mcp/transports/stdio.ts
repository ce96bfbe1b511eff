import type { ProgramExit, RunningProgram } from "../../children/program.ts";
import { UpstreamFailure } from "../failures.ts";
import { readLines } from "../lines.ts";
import type { Receiver, Transport } from "./transport.ts";

/** How long to wait between the end of a program's output and its exit, in either order. */
const lagMs = 1000;
const maxBatchLength = 16_384;

export function stdioTransport(program: RunningProgram, receiver: Receiver): Transport {
  const writer = new LineWriter(program);
  void relayOutput(program, receiver);
  return {
    request: (id, text) => writer.request(id, text),
    send: async (text) => writer.write(text),
    cancel: (id, notice) => writer.withdraw(id) || writer.write(notice),
    close() {
      writer.flush();
      return program.stop();
    },
  };
}

/** Writes lines to a program. Requests that it is too busy to read wait here, where a cancelled one can be dropped. */
class LineWriter {
  readonly #waiting = new Map<number, string>();
  #isBlocked = false;
  #batch?: string;

  constructor(private readonly program: RunningProgram) {}

  request(id: number, line: string): void {
    if (this.#isBlocked) this.#waiting.set(id, line);
    else this.write(line);
  }

  /** False if the request has already been written. */
  withdraw(id: number): boolean {
    return this.#waiting.delete(id);
  }

  /**
   * The first line in a turn of the event loop goes at once, and the short ones that follow it go together at the
   * turn's end. Under load that saves most of the system calls, and most of the times that the program is woken.
   */
  write(line: string): void {
    if (this.#batch === undefined) {
      this.#send(`${line}\n`);
      this.#batch = "";
      setImmediate(this.flush);
    } else if (this.#batch.length + line.length < maxBatchLength) {
      this.#batch += `${line}\n`;
    } else {
      this.#send(`${this.#batch}${line}\n`);
      this.#batch = "";
    }
  }

  readonly flush = (): void => {
    if (this.#batch) this.#send(this.#batch);
    this.#batch = undefined;
  };

  #send(text: string): void {
    const drained = this.program.write(text);
    if (!drained || this.#isBlocked) return;
    this.#isBlocked = true;
    void drained.then(() => this.#resume());
  }

  /** Short requests go first, so that they wait for one long request at most. */
  #resume(): void {
    this.#isBlocked = false;
    const waiting = [...this.#waiting];
    const short = waiting.filter(([, line]) => line.length < maxBatchLength);
    const long = waiting.find(([, line]) => line.length >= maxBatchLength);
    const next = long ? [...short, long] : short;
    for (const [id] of next) this.#waiting.delete(id);
    if (next.length > 0) this.write(next.map(([, line]) => line).join("\n"));
    if (!this.#isBlocked && this.#waiting.size > 0) this.#resume();
  }
}

async function relayOutput(program: RunningProgram, receiver: Receiver): Promise<void> {
  const read = readLines(program.output, {
    maxBytes: () => receiver.limits.messageBytes,
    intake: receiver.intake,
    line: (text) => receiver.receive(text),
    oversized: (ends) => receiver.oversized(ends),
  }).catch(() => {});
  // A last reply may still be in the pipe after the exit, and a program may close its output and linger.
  await Promise.race([read, program.ended]);
  const lag = Promise.withResolvers<undefined>();
  const timer = setTimeout(lag.resolve, lagMs);
  await Promise.race([Promise.all([read, program.ended]), lag.promise]);
  clearTimeout(timer);
  const exit = await Promise.race([program.ended, undefined]);
  receiver.lost(exit ? failureOf(exit) : new UpstreamFailure("The server closed its output."));
}

function failureOf({ exitCode, summary, stderr }: ProgramExit): UpstreamFailure {
  // Without an exit code the summary may name the command and the PATH.
  return exitCode === null
    ? new UpstreamFailure("The server is not running.", { evidence: `It ${summary.replace(/\.$/, "")}.`, stderr })
    : new UpstreamFailure(`The server ${summary}.`, { stderr });
}
