import { scrub } from "../diagnostics/scrub.ts";
import { nextTurn, Pace } from "./turns.ts";

/** Room for two messages of the largest default size. */
export const maxQueuedBytes = 64 * 1024 * 1024;

const shownLines = 20;
const shownCharacters = 4000;
const keptCharacters = 32 * 1024;

/** Writes to a child's stdin. Data that the pipe cannot take yet is queued here, up to a limit. */
export class StdinWriter {
  #queue: (string | Uint8Array)[] = [];
  #queuedBytes = 0;
  #blocked?: PromiseWithResolvers<void>;
  #ended = false;

  constructor(private readonly pipe: Bun.FileSink) {}

  /** Undefined if the pipe has taken all that was written. */
  get drained(): Promise<void> | undefined {
    return this.#blocked?.promise;
  }

  /** False if the child has left too much unread. */
  write(data: string | Uint8Array): boolean {
    if (this.#ended) return true;
    if (this.#queuedBytes > maxQueuedBytes) return false;
    this.#queue.push(data);
    this.#queuedBytes += data.length;
    if (!this.#blocked) void this.#drain();
    return true;
  }

  /** Closes the pipe once all that was written has gone through it. */
  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    if (!this.#blocked) void this.#drain();
  }

  async #drain(): Promise<void> {
    try {
      for (let data = this.#queue.shift(); data !== undefined; data = this.#queue.shift()) {
        this.#queuedBytes -= data.length;
        const written = this.pipe.write(data);
        if (typeof written === "number") continue;
        this.#blocked ??= Promise.withResolvers();
        await written;
      }
      if (this.#ended) await this.pipe.end();
    } catch {
      // The child closed its end. Its exit tells the caller more than a broken pipe would.
      this.#ended = true;
      this.#queue = [];
    } finally {
      this.#blocked?.resolve();
      this.#blocked = undefined;
    }
  }
}

/** Keeps the last lines of a child's stderr. */
export class StderrTail {
  /** Resolves when the stream has ended. */
  readonly complete: Promise<void>;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  #text = "";

  constructor(
    stream: ReadableStream<Uint8Array>,
    private readonly secrets: string[],
    /** Gets all of it as it comes, with its secrets. */
    private readonly onText?: (text: string) => void,
  ) {
    this.#reader = stream.getReader();
    this.complete = this.#collect().catch(() => {});
  }

  /** Stops reading and gives the last lines, without colours or secrets. */
  close(): string {
    this.#reader.cancel().catch(() => {});
    const lines = scrub(Bun.stripANSI(this.#text), this.secrets).trim().split(/\r?\n/);
    return lines.slice(-shownLines).join("\n").slice(-shownCharacters);
  }

  async #collect(): Promise<void> {
    const decoder = new TextDecoder();
    const pace = new Pace();
    for (let read = await this.#reader.read(); !read.done; read = await this.#reader.read()) {
      const since = performance.now();
      const text = decoder.decode(read.value, { stream: true });
      this.onText?.(text);
      this.#text += text;
      // Scrubbed before the cut, which could otherwise leave half of a secret.
      if (this.#text.length > 2 * keptCharacters) this.#text = scrub(this.#text, this.secrets).slice(-keptCharacters);
      if (pace.isSpent(since)) await nextTurn();
    }
  }
}
