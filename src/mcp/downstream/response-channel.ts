import type { Failure } from "../../diagnostics/failure.ts";

/** Carries messages back to a caller, for one request or one notification stream. */
export interface ResponseChannel {
  /** Sends a message ahead of the reply. False if it cannot be delivered. */
  send(text: string): boolean;
  /** Ends the response, with the reply unless the request was cancelled. `status` is for HTTP. */
  finish(text?: string, status?: number): void;
  /** Called when the caller disconnects or, with a reason, when the gateway disconnects it. */
  onInterrupt?: (reason?: Failure) => void;
}

/** Gives each request of a batch its own channel, and sends their replies together. */
export function splitChannel(channel: ResponseChannel, count: number): ResponseChannel[] {
  const replies: string[] = [];
  let open = count;
  const parts = Array.from(
    { length: count },
    (): ResponseChannel => ({
      send: (text) => channel.send(text),
      finish(text) {
        if (text) replies.push(text);
        if (--open === 0) channel.finish(replies.length > 0 ? `[${replies.join(",")}]` : undefined);
      },
    }),
  );
  channel.onInterrupt = (reason) => {
    for (const part of parts) part.onInterrupt?.(reason);
  };
  return parts;
}

/** How much a caller may leave unread before its notifications are dropped. */
const maxBacklogBytes = 4 * 2 ** 20;

const jsonHeaders = new Headers({ "content-type": "application/json" });
const streamHeaders = { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" };

/** An HTTP response: plain JSON, or an event stream if a message has to go before the reply. */
export class HttpChannel implements ResponseChannel {
  readonly #response = Promise.withResolvers<Response>();
  readonly #startedAt = Date.now();
  #stream?: ReadableStreamDefaultController<Uint8Array>;
  #isOver = false;
  /** A stream that carries only notifications. If its caller falls behind, it is closed rather than lose some. */
  isNotificationStream = false;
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

  /** Sends an SSE comment if the call is at least this old, so that proxies and clients do not time out. */
  keepAlive(quietMs = 0): boolean {
    return Date.now() - this.#startedAt >= quietMs && this.#write(":\n\n");
  }

  /** Also detects a caller that disconnects before the response has begun. */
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
      if (this.isNotificationStream) this.onInterrupt?.();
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
