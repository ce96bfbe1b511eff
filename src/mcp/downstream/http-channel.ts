import type { Failure } from "../../diagnostics/failure.ts";
import type { ResponseChannel } from "./channel.ts";

/** What a caller may leave unread before it is given no more notifications. */
const maxBacklogBytes = 4 * 2 ** 20;

const jsonHeaders = new Headers({ "content-type": "application/json" });
const streamHeaders = { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" };

/** An HTTP response that is plain JSON, unless something has to be said before the reply: then it is an event stream. */
export class HttpChannel implements ResponseChannel {
  readonly #response = Promise.withResolvers<Response>();
  readonly #startedAt = Date.now();
  #stream?: ReadableStreamDefaultController<Uint8Array>;
  #isOver = false;
  /** A stream with no reply to wait for. If its caller falls behind, it ends, so that the caller knows. */
  isStanding = false;
  onInterrupt?: (reason?: Failure) => void;

  constructor(
    private readonly request: Request,
    private readonly onFinish: (channel: HttpChannel) => void,
  ) {}

  get response(): Promise<Response> {
    return this.#response.promise;
  }

  send(text: string): boolean {
    return this.#write(event(text));
  }

  /** A comment, which keeps proxies and clients from giving up on a call that has been quiet for this long. */
  keepAlive(quietMs = 0): boolean {
    return Date.now() - this.#startedAt >= quietMs && this.#write(":\n\n");
  }

  /** Notices a caller that leaves before the response has begun, too. */
  watchCaller(): void {
    const { signal } = this.request;
    const left = (): void => this.onInterrupt?.();
    if (signal.aborted) queueMicrotask(left);
    else signal.addEventListener("abort", left);
  }

  finish(text?: string, status = 200): void {
    this.onInterrupt = undefined;
    this.onFinish(this);
    if (!this.#stream) {
      const headers = text ? jsonHeaders : streamHeaders;
      this.#response.resolve(new Response(text ?? "", { status, headers }));
    } else if (!this.#isOver) {
      if (text) this.#stream.enqueue(Buffer.from(event(text)));
      this.#stream.close();
    }
    this.#isOver = true;
  }

  #write(text: string): boolean {
    const stream = this.#isOver ? undefined : (this.#stream ?? this.#beginStream());
    if (!stream) return false;
    if ((stream.desiredSize ?? 0) < -maxBacklogBytes) {
      if (this.isStanding) this.onInterrupt?.();
      return false;
    }
    stream.enqueue(Buffer.from(text));
    return true;
  }

  #beginStream(): ReadableStreamDefaultController<Uint8Array> | undefined {
    if (!/text\/event-stream|\*\/\*/.test(this.request.headers.get("accept") ?? "*/*")) return undefined;
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#stream = controller;
        },
        cancel: () => {
          this.#isOver = true;
          this.onInterrupt?.();
        },
      },
      new ByteLengthQueuingStrategy({ highWaterMark: 0 }),
    );
    this.#response.resolve(new Response(body, { headers: streamHeaders }));
    return this.#stream;
  }
}

function event(text: string): string {
  return `event: message\ndata: ${text}\n\n`;
}
