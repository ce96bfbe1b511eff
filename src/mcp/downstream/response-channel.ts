import { Failure } from "../../diagnostics/failure.ts";
import { failureReply } from "../failures.ts";
import type { Json } from "../json.ts";
import { type Reply, responseText } from "../message.ts";
import { type Hold, overhead } from "../shares.ts";
import { pieceLength, Unsent } from "./unsent.ts";

/** Carries messages back to a caller, for one request or one notification stream. */
export interface ResponseChannel {
  /** Sends a message ahead of the reply. False if it cannot be delivered. */
  send(text: string): boolean;
  /** Ends the response, with the reply unless the request was cancelled. `status` is for HTTP. */
  finish(text?: string, status?: number): void;
  /** Called when the caller disconnects or, with a reason, when the gateway disconnects it. */
  onInterrupt?: (reason?: Failure) => void;
  /** What the request holds of its caller's share. */
  readonly hold?: Hold;
  /** Keeps that hold past the response's end, for a call that goes on. Call the result when it has ended. */
  outlast?(): () => void;
}

/** A reply this short is not held for long, and goes out whatever its caller's share. */
const shortReplyLength = 16 * 1024;

/** The text of a reply, or of an error in its place if the caller has left too much unread. */
export function replyText({ hold }: Pick<ResponseChannel, "hold">, id: Json, reply: Reply): string {
  const text = responseText(id, reply);
  try {
    if (text.length > shortReplyLength) hold?.take(text.length);
    return text;
  } catch (error) {
    const { code, message, details } = error as Failure;
    const dropped = `The server answered, but its reply of ${text.length} bytes was dropped. ${message}`;
    return responseText(id, failureReply(new Failure(code, dropped, details)));
  }
}

/** Gives each request of a batch its own channel, and sends their replies together. */
export function splitChannel(channel: ResponseChannel, count: number): ResponseChannel[] {
  const replies: string[] = [];
  let open = count;
  const parts = Array.from(
    { length: count },
    (): ResponseChannel => ({
      hold: channel.hold,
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
  #stream?: Unsent;
  #isOver = false;
  /** The response, and any call that outlasts it. */
  #holders = 1;
  /** A stream that carries only notifications. If its caller falls behind, it is closed rather than lose some. */
  isNotificationStream = false;
  onInterrupt?: (reason?: Failure) => void;

  constructor(
    private readonly request: Request,
    readonly hold: Hold,
    /** Called when nothing of the response is left to send. */
    private readonly onClose: (channel: HttpChannel) => void,
  ) {}

  get isAnswered(): boolean {
    return this.#isOver;
  }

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

  outlast(): () => void {
    this.#holders++;
    return () => this.#letGo();
  }

  finish(text?: string, status = 200): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.onInterrupt = undefined;
    this.#letGo();
    if (this.#stream) {
      if (text) this.#stream.write(event(text));
    } else if (text && text.length > pieceLength) {
      this.#beginStream({ status, headers: jsonHeaders }).write(text);
    } else {
      this.#response.resolve(new Response(text ?? "", { status, headers: text ? jsonHeaders : streamHeaders }));
    }
    if (this.#stream?.isClosed === false) this.#stream.end();
    else this.onClose(this);
  }

  /** Drops the rest of a finished response, if its caller has read none of it for this long. */
  dropUnread(idleMs = 0): void {
    if (this.#isOver && this.#stream && Date.now() - this.#stream.lastReadAt >= idleMs) this.#stream.close();
  }

  #letGo(): void {
    if (--this.#holders === 0) this.hold.release();
  }

  #write(text: string): boolean {
    if (this.#isOver || this.#stream?.isClosed) return false;
    if (!this.#stream && !/text\/event-stream|\*\/\*/.test(this.request.headers.get("accept") ?? "*/*")) return false;
    const stream = this.#stream ?? this.#beginStream({ headers: streamHeaders });
    // A caller who keeps up gets short messages even while the rest of their share is full.
    const isFree = stream.length === 0 && text.length < overhead.request;
    if (stream.length > maxBacklogBytes || !(isFree || this.hold.fits(text.length))) {
      if (this.isNotificationStream) this.onInterrupt?.();
      return false;
    }
    stream.write(text, this.isNotificationStream);
    return true;
  }

  #beginStream(head: ResponseInit): Unsent {
    this.#stream = new Unsent(this.hold.another(), () => (this.#isOver ? this.onClose(this) : this.onInterrupt?.()));
    this.#response.resolve(new Response(this.#stream.body, head));
    return this.#stream;
  }
}

function event(text: string): string {
  return `event: message\ndata: ${text}\n\n`;
}
