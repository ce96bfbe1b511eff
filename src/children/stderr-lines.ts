import { scrub } from "../diagnostics/scrub.ts";

interface Line {
  at: string;
  kind: "stderr" | "skipped";
  text: string;
}

/** A child that writes more than this before its lines are taken loses the older ones. */
export const batchBytes = 64 * 1024;
export const skippedNote = "Lines were left out here: they came faster than the log keeps them.";
const maxLineLength = 4000;
const maxLines = 1000;
/** A shorter line of a secret, such as a brace, gives nothing away. */
const shortestSecretLine = 8;

/** Gathers a child's stderr cheaply, and scrubs it later. Text is cut only between lines, never inside a secret. */
export class StderrLines {
  readonly #secrets: string[];
  /** Each holds whole lines. */
  #chunks: { at: number; text: string }[] = [];
  #length = 0;
  #unfinished = "";
  #hasSkipped = false;

  constructor(secrets: string[]) {
    const lines = secrets.flatMap((secret) => (secret.includes("\n") ? secret.split("\n") : []));
    this.#secrets = [...secrets, ...lines.filter((line) => line.trim().length >= shortestSecretLine)];
  }

  add(text: string): void {
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) {
      // Nothing more is added to an overlong line, so it must not run on into its own end.
      const from = this.#unfinished.length > batchBytes ? text.indexOf("\n") : 0;
      this.#keep(this.#unfinished + text.slice(from, end));
      this.#unfinished = "";
    }
    if (this.#unfinished.length <= batchBytes) this.#unfinished += text.slice(end);
  }

  /** The child has ended, so its last line will not be finished. */
  end(): void {
    this.add("\n");
  }

  /** The lines since the last time. */
  take(): Line[] {
    const chunks = this.#chunks.splice(0);
    this.#length = 0;
    const lines = chunks.flatMap(({ at, text }) => {
      const scrubbed = scrub(Bun.stripANSI(text), this.#secrets)
        .split(/\r?\n/)
        .filter((line) => line.trim());
      this.#hasSkipped ||= scrubbed.length > maxLines;
      const time = new Date(at).toISOString();
      return scrubbed.slice(-maxLines).map((line): Line => ({ at: time, kind: "stderr", text: shortened(line) }));
    });
    if (this.#hasSkipped && lines[0]) lines.unshift({ at: lines[0].at, kind: "skipped", text: skippedNote });
    this.#hasSkipped = false;
    return lines;
  }

  #keep(text: string): void {
    this.#chunks.push({ at: Date.now(), text });
    this.#length += text.length;
    while (this.#chunks.length > maxLines || this.#length - (this.#chunks[0]?.text.length ?? 0) > batchBytes) {
      this.#length -= this.#chunks.shift()?.text.length ?? 0;
      this.#hasSkipped = true;
    }
  }
}

function shortened(line: string): string {
  return line.length > maxLineLength ? `${line.slice(0, maxLineLength).toWellFormed()}…` : line;
}
