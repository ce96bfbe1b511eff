import { fromPayload, kinds, toPayload } from "./frames.ts";

/** One two-way stream of a tunnel. JSON from the other end has not been validated. */
export interface Stream {
  /** The next bytes, or undefined if no more will come. Reading slowly slows this stream's sender, and no other. */
  read(): Promise<Uint8Array | undefined>;
  /** Whether the other end finished sending, as opposed to being cut off. */
  readonly isComplete: boolean;
  /** Resolves once the bytes have left, or the stream has closed. Writes keep their order. */
  write(data: Uint8Array): Promise<void>;
  /** Tells the other end, after all earlier writes, that no more data follows. */
  end(): Promise<void>;
  answer(value: unknown): void;
  /** Undefined if the stream closed first. */
  readonly answered: Promise<unknown>;
  /** Sends a short value beside the data. The other end drops it unless it has set `onNote`. */
  note(value: unknown): void;
  onNote?: (value: unknown) => void;
  /** Ends both directions now. What has already arrived can still be read. */
  close(reason?: unknown): void;
  /** The reason that either end gave; undefined if the tunnel was lost. */
  readonly closed: Promise<unknown>;
  /** Aborted when the stream closes. */
  readonly signal: AbortSignal;
}

/** The flow-control window: the most that an unread stream holds in memory. */
export const windowBytes = 512 * 1024;
/** Small, so that streams take turns. */
const chunkBytes = 64 * 1024;

/** Made once: with no reason given, each abort would record a stack trace. */
const closedStream = new DOMException("The stream has closed.", "AbortError");

export class TunnelStream implements Stream {
  isComplete = false;
  onNote?: (value: unknown) => void;
  readonly #answered = Promise.withResolvers<unknown>();
  readonly #closed = Promise.withResolvers<unknown>();
  readonly #closing = new AbortController();
  readonly answered = this.#answered.promise;
  readonly closed = this.#closed.promise;
  readonly signal = this.#closing.signal;

  readonly #unread: Uint8Array[] = [];
  #mayReceive = windowBytes;
  #readSinceCredit = 0;
  #maySend = windowBytes;
  #writes = Promise.resolve();
  #wakeReader?: () => void;
  #wakeWriter?: () => void;

  constructor(private readonly transmit: (kind: number, payload: Uint8Array) => void) {}

  async read(): Promise<Uint8Array | undefined> {
    while (this.#unread.length === 0 && !this.isComplete && !this.signal.aborted) {
      await new Promise<void>((wake) => (this.#wakeReader = wake));
    }
    const chunk = this.#unread.shift();
    this.#readSinceCredit += chunk?.length ?? 0;
    if (this.#readSinceCredit >= windowBytes / 2) {
      const credit = this.#readSinceCredit;
      this.#readSinceCredit = 0;
      this.#mayReceive += credit;
      this.#send(kinds.credit, toPayload(credit));
    }
    return chunk;
  }

  write(data: Uint8Array): Promise<void> {
    this.#writes = this.#writes.then(async () => {
      for (let at = 0; at < data.length && !this.signal.aborted; ) {
        if (this.#maySend === 0) await new Promise<void>((wake) => (this.#wakeWriter = wake));
        const chunk = data.subarray(at, at + Math.min(this.#maySend, chunkBytes));
        this.#maySend -= chunk.length;
        at += chunk.length;
        this.#send(kinds.data, chunk);
      }
    });
    return this.#writes;
  }

  end(): Promise<void> {
    this.#writes = this.#writes.then(() => this.#send(kinds.end, toPayload()));
    return this.#writes;
  }

  answer(value: unknown): void {
    this.#send(kinds.answer, toPayload(value));
  }

  note(value: unknown): void {
    this.#send(kinds.note, toPayload(value));
  }

  close(reason?: unknown): void {
    this.#send(kinds.close, toPayload(reason));
    this.drop(reason);
  }

  /** Throws if the other end breaks the protocol. */
  receive(kind: number, payload: Uint8Array): void {
    if (kind === kinds.data) {
      this.#mayReceive -= payload.length;
      if (this.#mayReceive < 0 || payload.length === 0) throw new Error("it ignored flow control");
      this.#unread.push(payload);
      this.#wakeReader?.();
    } else if (kind === kinds.end) {
      this.isComplete = true;
      this.#wakeReader?.();
    } else if (kind === kinds.credit) {
      const credit = Number(fromPayload(payload));
      this.#maySend += credit;
      if (!Number.isInteger(credit) || credit < 1 || this.#maySend > windowBytes)
        throw new Error("it gave false credit");
      this.#wakeWriter?.();
    } else if (kind === kinds.answer) this.#answered.resolve(fromPayload(payload));
    else if (kind === kinds.note) this.onNote?.(fromPayload(payload));
    else if (kind === kinds.close) this.drop(fromPayload(payload));
  }

  /** Closes this end only. */
  drop(reason?: unknown): void {
    this.#answered.resolve(undefined);
    this.#closed.resolve(reason);
    this.#closing.abort(closedStream);
    this.#wakeReader?.();
    this.#wakeWriter?.();
  }

  #send(kind: number, payload: Uint8Array): void {
    if (!this.signal.aborted) this.transmit(kind, payload);
  }
}

/** Sends all of `source`, no faster than the other end reads it. Cancels it if the stream closes first. */
export async function pipeToStream(
  source: ReadableStream<Uint8Array> | null | undefined,
  stream: Stream,
): Promise<void> {
  if (source) {
    const reader = source.getReader();
    void stream.closed.then(() => reader.cancel()).catch(() => {});
    for (let read = await reader.read(); !read.done; read = await reader.read()) await stream.write(read.value);
  }
  await stream.end();
}

/** All of a stream's incoming data. Throws if it is cut off. */
export async function readAll(stream: Stream): Promise<Buffer<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  for (let chunk = await stream.read(); chunk; chunk = await stream.read()) chunks.push(chunk);
  if (!stream.isComplete) throw new Error("the stream broke off");
  return Buffer.concat(chunks);
}

/** A stream's incoming data. `onCutOff` gives the error if it is cut off; without it, the data just ends. */
export function readableOf(stream: Stream, onCutOff?: () => Promise<unknown>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const chunk = await stream.read();
      if (chunk) controller.enqueue(chunk);
      else if (stream.isComplete || !onCutOff) controller.close();
      else controller.error(await onCutOff());
    },
    cancel: () => stream.close(),
  });
}
