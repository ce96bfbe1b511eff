import type { ProgramExit, RunningProgram } from "../../children/program.ts";
import { UpstreamFailure } from "../failures.ts";
import { readLines } from "../lines.ts";
import type { Receiver, Transport } from "./transport.ts";

/** How long to wait between the end of a program's output and its exit, in either order. */
const lagMs = 1000;
const maxBatchLength = 16_384;

export function stdioTransport(program: RunningProgram, receiver: Receiver): Transport {
  const { write, flush } = batchedWriter(program);
  void relayOutput(program, receiver);
  return {
    request: (_id, text) => write(text),
    send: async (text) => write(text),
    cancel: (_id, notice) => write(notice),
    close() {
      flush();
      return program.stop();
    },
  };
}

/**
 * The first line in a turn of the event loop goes at once, and the short ones that follow it go together at the turn's
 * end. Under load that saves most of the system calls, and most of the times that the program is woken.
 */
function batchedWriter(program: RunningProgram): { write(line: string): void; flush(): void } {
  let batch: string | undefined;
  const flush = (): void => {
    if (batch) program.write(batch);
    batch = undefined;
  };
  const write = (line: string): void => {
    if (batch === undefined) {
      program.write(`${line}\n`);
      batch = "";
      setImmediate(flush);
    } else if (batch.length + line.length < maxBatchLength) {
      batch += `${line}\n`;
    } else {
      program.write(`${batch}${line}\n`);
      batch = "";
    }
  };
  return { write, flush };
}

async function relayOutput(program: RunningProgram, receiver: Receiver): Promise<void> {
  const read = readLines(program.output, {
    maxBytes: () => receiver.limits.messageBytes,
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
