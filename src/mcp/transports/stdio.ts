import type { ProgramExit, RunningProgram } from "../../children/program.ts";
import { UpstreamFailure } from "../failures.ts";
import { readLines } from "../lines.ts";
import type { Receiver, Transport } from "./transport.ts";

/** How long to wait between the end of a program's output and its exit, in either order. */
const lagMs = 1000;

export function stdioTransport(program: RunningProgram, receiver: Receiver): Transport {
  const write = (text: string): void => program.write(`${text}\n`);
  void relayOutput(program, receiver);
  return {
    request: (_id, text) => write(text),
    send: async (text) => write(text),
    cancel: (_id, notice) => write(notice),
    close: () => program.stop(),
  };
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
