import { spawnSelf } from "../../children/spawn.ts";
import { Failure } from "../../diagnostics/failure.ts";

export interface Ran {
  exitCode: number;
  /** Stdout, then stderr. */
  text: string;
}

const maxCharacters = 100_000;
/** Kept for stderr however long stdout is, since a warning may explain the result. */
const stderrShare = 10_000;

/** Runs one command in a child, which ends with its whole tree on cancellation or once its time is up. */
export async function runChild(argv: string[], cancellation: AbortSignal, timeLimitMs: number): Promise<Ran> {
  cancellation.throwIfAborted();
  const child = spawnSelf(argv);
  const stopped = Promise.withResolvers<never>();
  const cancel = (): void => stopped.reject(new Failure("cancelled", "The call was cancelled."));
  const timer = setTimeout(() => stopped.reject(tooSlow(timeLimitMs)), timeLimitMs);
  cancellation.addEventListener("abort", cancel);
  try {
    const ended = Promise.all([child.exited, readStart(child.stdout), readStart(child.stderr)]);
    const [exitCode, stdout, stderr] = await Promise.race([ended, stopped.promise]);
    return { exitCode, text: combine(stdout, stderr) };
  } catch (error) {
    await child.stop();
    throw error;
  } finally {
    clearTimeout(timer);
    cancellation.removeEventListener("abort", cancel);
  }
}

function tooSlow(timeLimitMs: number): Failure {
  return new Failure("timeout", `The command was stopped after ${timeLimitMs / 1000} seconds.`, {
    instructions: "Check whether it took effect. Start it without --wait, or ask the user to run it in a terminal.",
  });
}

interface Start {
  text: string;
  /** Of the whole stream. */
  length: number;
}

/** Reads to the end, so that the child can finish, but keeps only what could be shown. */
async function readStart(stream: ReadableStream<Uint8Array>): Promise<Start> {
  const decoder = new TextDecoder();
  const start = { text: "", length: 0 };
  for await (const chunk of stream) {
    const text = decoder.decode(chunk, { stream: true });
    if (start.length < maxCharacters) start.text += text;
    start.length += text.length;
  }
  return start;
}

function combine(stdout: Start, stderr: Start): string {
  const total = stdout.length + stderr.length;
  if (total <= maxCharacters) return stdout.text + stderr.text;
  const out = stdout.text.slice(0, maxCharacters - Math.min(stderr.length, stderrShare));
  const errors = stderr.text.slice(0, maxCharacters - out.length);
  const note = `[Cut at ${maxCharacters} of ${total} characters. Narrow it with --output-filter <JMESPath>, or with --limit and --offset.]`;
  // A cut may fall inside a surrogate pair.
  return [out, errors, note].filter(Boolean).join("\n").toWellFormed();
}
