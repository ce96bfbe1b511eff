import { spawnSelf } from "../../children/spawn.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { briefVariable } from "../printer.ts";
import { leanOutput, type Media } from "./lean.ts";

export interface ChildResult {
  exitCode: number;
  /** Stdout, then stderr. */
  text: string;
  /** The images and sounds that were taken out of it. */
  media?: Media[];
}

const maxCharacters = 100_000;
/** More is read than is shown, since it may be mostly images. */
const maxCaptured = 32 * 2 ** 20;
/** Kept for stderr however long stdout is, since a warning may explain the result. */
const stderrShare = 10_000;

/** Runs one command in a child. Cancellation or the time limit kills its whole process tree. */
export async function runChild(argv: string[], cancellation: AbortSignal, timeLimitMs: number): Promise<ChildResult> {
  cancellation.throwIfAborted();
  const child = spawnSelf(argv, { [briefVariable]: "1" });
  const stopped = Promise.withResolvers<never>();
  const cancel = (): void => stopped.reject(new Failure("cancelled", "The call was cancelled."));
  const timer = setTimeout(() => stopped.reject(tooSlow(timeLimitMs)), timeLimitMs);
  cancellation.addEventListener("abort", cancel);
  try {
    const ended = Promise.all([child.exited, capture(child.stdout), capture(child.stderr)]);
    const [exitCode, stdout, stderr] = await Promise.race([ended, stopped.promise]);
    if (stdout.length > stdout.text.length) return { exitCode, text: combine(stdout, stderr) };
    const { text, media } = leanOutput(stdout.text);
    return { exitCode, text: combine({ text, length: text.length }, stderr), media };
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

interface CapturedOutput {
  text: string;
  /** The length of the whole stream, including what was dropped. */
  length: number;
}

/** Reads to the end, so that the child can finish, but keeps only so much. */
async function capture(stream: ReadableStream<Uint8Array>): Promise<CapturedOutput> {
  const decoder = new TextDecoder();
  const captured = { text: "", length: 0 };
  for await (const chunk of stream) {
    const text = decoder.decode(chunk, { stream: true });
    if (captured.length < maxCaptured) captured.text += text;
    captured.length += text.length;
  }
  return captured;
}

function combine(stdout: CapturedOutput, stderr: CapturedOutput): string {
  const total = stdout.length + stderr.length;
  if (total <= maxCharacters) return stdout.text + stderr.text;
  const out = stdout.text.slice(0, maxCharacters - Math.min(stderr.length, stderrShare));
  const errors = stderr.text.slice(0, maxCharacters - out.length);
  const note = `[Cut at ${maxCharacters} of ${total} characters. Narrow it with --output-filter <JMESPath>, or with --limit and --offset.]`;
  // A cut may fall inside a surrogate pair.
  return [out, errors, note].filter(Boolean).join("\n").toWellFormed();
}
