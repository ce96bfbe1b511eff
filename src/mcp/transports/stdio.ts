import type { Duplex, Ending } from "../../children/program.ts";
import { UpstreamFailure } from "../failures.ts";
import { readLines } from "../lines.ts";
import type { Receiver, Transport } from "./transport.ts";

/** How long to wait between the end of a program's output and its exit, in either order. */
const lagMs = 1000;

export function stdioTransport(duplex: Duplex, receiver: Receiver): Transport {
  const write = (text: string): void => duplex.write(`${text}\n`);
  void relayOutput(duplex, receiver);
  return {
    request: (_id, text) => write(text),
    send: async (text) => write(text),
    cancel: (_id, notice) => write(notice),
    close: () => duplex.stop(),
  };
}

async function relayOutput(duplex: Duplex, receiver: Receiver): Promise<void> {
  const read = readLines(duplex.output, {
    maxBytes: () => receiver.limits.messageBytes,
    line: (text) => receiver.receive(text),
    oversized: (ends) => receiver.oversized(ends),
  }).catch(() => {});
  // A last reply may still be in the pipe after the exit, and a program may close its output and linger.
  await Promise.race([read, duplex.ended]);
  const lag = Promise.withResolvers<undefined>();
  const timer = setTimeout(lag.resolve, lagMs);
  await Promise.race([Promise.all([read, duplex.ended]), lag.promise]);
  clearTimeout(timer);
  const ending = await Promise.race([duplex.ended, undefined]);
  receiver.lost(ending ? failureOf(ending) : new UpstreamFailure("The server closed its output."));
}

function failureOf({ exitCode, summary, stderr }: Ending): UpstreamFailure {
  // Without an exit code the summary may name the command and the PATH.
  return exitCode === null
    ? new UpstreamFailure("The server is not running.", { evidence: `It ${summary.replace(/\.$/, "")}.`, stderr })
    : new UpstreamFailure(`The server ${summary}.`, { stderr });
}
