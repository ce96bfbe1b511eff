import * as v from "valibot";
import { maxQueuedBytes } from "../../children/pipes.ts";
import type { HostedProgram, Launch, ProgramExit } from "../../children/program.ts";
import { spawnChild } from "../../children/spawn.ts";
import { batchBytes, StderrLines } from "../../children/stderr-lines.ts";
import { pipeToStream, readableOf, type Stream } from "./stream.ts";

const exit = v.object({ exitCode: v.nullable(v.number()), summary: v.string(), stderr: v.string() });

/** How long the last of a dead child's output may take; a process that it left behind can hold the pipe open. */
const outputGraceMs = 5000;

/** With more than this unsent, writers are asked to wait. */
const busyBytes = 64 * 1024;

const stderrEveryMs = 500;

/** The hosting machine's end: each stream runs `launch` once. The hub cannot influence the command. */
export async function serveChild(stream: Stream, launch: Launch): Promise<ProgramExit> {
  const stderr = new StderrLines(launch.secrets ?? []);
  const child = spawnChild(launch, (text) => stderr.add(text));
  const sendStderr = (): void => {
    const lines = stderr.take().map(({ text }) => `${text}\n`);
    // Even as JSON, this much fits in a frame.
    if (lines.length > 0) stream.note(lines.join("").slice(-2 * batchBytes));
  };
  const stderrTimer = setInterval(sendStderr, stderrEveryMs);
  const feed = async (): Promise<void> => {
    for (let chunk = await stream.read(); chunk; chunk = await stream.read()) await child.write(chunk);
    await child.stop();
  };
  const [fed, piped] = [feed(), pipeToStream(child.output, stream).catch(() => {})];
  const ended = await child.ended;
  clearInterval(stderrTimer);
  stderr.end();
  sendStderr();
  const deadline = setTimeout(() => stream.close(ended), outputGraceMs);
  await piped;
  clearTimeout(deadline);
  stream.close(ended);
  await fed;
  return ended;
}

/** The hub's end. */
export function childOver(stream: Stream): HostedProgram {
  const closeAs = (summary: string): void =>
    stream.close({ exitCode: null, summary, stderr: "" } satisfies ProgramExit);
  let queuedBytes = 0;
  return {
    output: readableOf(stream),
    write(data) {
      if (queuedBytes > maxQueuedBytes) return void closeAs("stopped reading its input");
      const bytes = typeof data === "string" ? Buffer.from(data) : data;
      queuedBytes += bytes.length;
      const written = stream.write(bytes).then(() => {
        queuedBytes -= bytes.length;
      });
      return queuedBytes > busyBytes ? written : undefined;
    },
    ended: stream.closed.then((reason) =>
      v.is(exit, reason) ? reason : { exitCode: null, summary: "lost the connection to its host", stderr: "" },
    ),
    stop: async () => closeAs("was stopped"),
    followStderr(listener) {
      stream.onNote = (text) => typeof text === "string" && listener(text);
    },
  };
}
