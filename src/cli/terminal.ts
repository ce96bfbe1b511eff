import { Failure, messageOf } from "../diagnostics/failure.ts";

export type Stream = "stdout" | "stderr";

/** The width and styles of an output stream. */
export interface Screen {
  /** Undefined unless it is a terminal. */
  width?: number;
  bold(text: string): string;
  dim(text: string): string;
  heading(text: string): string;
  good(text: string): string;
  bad(text: string): string;
}

export function isTerminal(stream: Stream): boolean {
  const { fstatSync } = process.getBuiltinModule("node:fs");
  // Touching process.stdout doubles the start-up time, so pipes and files are ruled out first.
  return fstatSync(stream === "stdout" ? 1 : 2).isCharacterDevice() && process[stream].isTTY === true;
}

export function screenOf(stream: Stream): Screen {
  if (!isTerminal(stream)) return screen();
  return screen(process[stream].columns || 80, !process.env.NO_COLOR && process.env.TERM !== "dumb");
}

export function screen(width?: number, coloured = false): Screen {
  const style = (code: string) => (text: string) => (coloured ? `\x1b[${code}m${text}\x1b[0m` : text);
  return { width, bold: style("1"), dim: style("2"), heading: style("2;4"), good: style("32"), bad: style("31") };
}

/** Resolves once all of the text is written. A closed pipe, as after `head`, is not an error. */
export async function write(stream: Stream, text: string): Promise<void> {
  try {
    await Bun.write(Bun[stream], text);
  } catch (error) {
    if (stream === "stderr" || isBrokenPipe(error)) return;
    throw new Failure("execution_failed", `Cannot write the output: ${messageOf(error)}`, {
      instructions: "The command itself ran. Check where its output is sent.",
    });
  }
}

export function isBrokenPipe(error: unknown): boolean {
  return error instanceof Error && "code" in error && error.code === "EPIPE";
}

/** Control and text-direction characters, except tab and line feed. */
const controls = /(?![\t\n])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Uses JSON's escapes, so JSON stays valid and means the same. */
export function escapeControls(text: string): string {
  return text.replace(controls, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function padEnd(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - Bun.stringWidth(text)));
}

export function widest(texts: string[]): number {
  return texts.reduce((width, text) => Math.max(width, Bun.stringWidth(text)), 0);
}

/** Terms in a column, each with its text beside it. */
export function alignPairs(pairs: [term: string, text: string][]): string[] {
  const width = widest(pairs.map(([term]) => term));
  return pairs.flatMap(([term, text]) =>
    text.split("\n").map((line, index) => `${padEnd(index === 0 ? term : "", width)}  ${line}`.trimEnd()),
  );
}

export function indent(lines: string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}
