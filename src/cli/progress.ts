import { escapeControls, isTerminal, write } from "./terminal.ts";

const frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const eraseLine = "\r\x1b[K";

/** A spinner on stderr, on a terminal only. It appears after a delay, so a quick command never flickers. */
export class Progress {
  #timer: Timer | undefined;
  #activity = "";
  #frame = 0;
  #drawn = false;

  show(activity: string, delay = 300): void {
    this.#activity = escapeControls(activity).replace(/\s+/g, " ");
    if (this.#drawn) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#draw(), delay).unref();
  }

  /** Clears the line so that text can be printed. The spinner comes back below it. */
  erase(): void {
    if (this.#drawn) process.stderr.write(eraseLine);
    this.#drawn = false;
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.erase();
  }

  tell(message: string): Promise<void> {
    this.erase();
    return write("stderr", `${escapeControls(message)}\n`);
  }

  #draw(): void {
    if (!isTerminal("stderr") || process.env.TERM === "dumb") return;
    const line = `${frames[this.#frame++ % frames.length]} ${this.#activity}`;
    process.stderr.write(eraseLine + Bun.sliceAnsi(line, 0, (process.stderr.columns || 80) - 1, "…"));
    this.#drawn = true;
    this.#timer = setTimeout(() => this.#draw(), 100).unref();
  }
}
