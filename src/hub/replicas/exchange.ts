import { deepestNesting } from "../../api/settings.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Notify } from "../../mcp/call.ts";
import { Undelivered, UpstreamFailure } from "../../mcp/failures.ts";
import type { Json } from "../../mcp/json.ts";
import { readLines } from "../../mcp/lines.ts";
import {
  cancellationText,
  errorCodes,
  errorReply,
  type Message,
  notificationText,
  parseJson,
  type Reply,
  type RequestMessage,
  readMessages,
  requestText,
  responseText,
} from "../../mcp/message.ts";
import type { Stream } from "../../net/tunnel/stream.ts";

interface Handlers {
  notify: Notify;
  /** `signal` is aborted once the reply is no longer wanted. A failure ends the exchange, and the other end gets it. */
  answer(method: string, params: Json, signal: AbortSignal): Promise<Reply>;
  explain(error: unknown): Failure;
}

/** Why a stream was closed. `undelivered` means that its request did not run, and may go to another replica. */
type Ending =
  | { kind: "undelivered" }
  | ({ kind: "upstream" } & Pick<UpstreamFailure, "summary" | "circumstances">)
  | ({ kind: "failure" } & Pick<Failure, "code" | "message" | "details">);

/** Past this, progress and logs are dropped, as they are for a slow caller. */
const maxUnsentBytes = 4 * 1024 * 1024;

/** JSON-RPC in both directions on one stream between replicas, a message a line. */
export class Exchange {
  readonly #sent = new Map<number, (reply: Reply) => void>();
  readonly #received = new Map<string, AbortController>();
  /** Resolves once the stream has closed and all that it carried has been handled. */
  readonly ended: Promise<Failure>;
  #lastId = 0;
  #unsentBytes = 0;
  #isFinishing = false;

  constructor(
    private readonly stream: Stream,
    private readonly handlers: Handlers,
  ) {
    this.ended = this.#read();
  }

  readonly notify: Notify = (method, params) => {
    if (this.#unsentBytes < maxUnsentBytes) this.#write(notificationText(method, params));
  };

  /** Rejects with a Failure if the stream closes first. */
  request(method: string, params: Json, signal?: AbortSignal): Promise<Reply> {
    const id = ++this.#lastId;
    const { promise, resolve, reject } = Promise.withResolvers<Reply>();
    const withdraw = (): void => {
      this.#write(cancellationText(id, "The answer is no longer needed."));
      resolve(errorReply(errorCodes.internalError, "The call ended before the client answered."));
    };
    const cutOff = (): void => void this.ended.then(reject);
    this.#sent.set(id, resolve);
    this.#write(requestText(id, method, params));
    signal?.addEventListener("abort", withdraw);
    this.stream.signal.addEventListener("abort", cutOff);
    if (this.stream.signal.aborted) cutOff();
    return promise.finally(() => {
      this.#sent.delete(id);
      signal?.removeEventListener("abort", withdraw);
      this.stream.signal.removeEventListener("abort", cutOff);
    });
  }

  /** Closes the stream once the other end's requests have been answered. */
  finish(): void {
    this.#isFinishing = true;
    if (this.#received.size === 0) void this.stream.end().then(() => this.stream.close());
  }

  async #read(): Promise<Failure> {
    const line = async (text: string): Promise<void> => {
      for (const message of readMessages(await parseJson(text, { nesting: deepestNesting }))) this.#take(message);
    };
    // Each message has passed the limits where it entered the hub.
    const reader = { maxBytes: () => Infinity, line, oversized() {} };
    await readLines(chunksOf(this.stream), reader).catch((error) => this.#fail(error));
    const ending = await this.stream.closed;
    for (const request of this.#received.values()) request.abort();
    return failureOf(ending);
  }

  #take(message: Message | undefined): void {
    if (message?.kind === "response") this.#sent.get(message.id.number ?? 0)?.(message.reply);
    else if (message?.kind === "request") void this.#answer(message);
    else if (message?.method === "notifications/cancelled") {
      this.#received.get(message.params.get("requestId")?.text ?? "")?.abort();
    } else if (message) this.handlers.notify(message.method, message.params);
  }

  async #answer({ id, method, params }: RequestMessage): Promise<void> {
    const unwanted = new AbortController();
    this.#received.set(id.text, unwanted);
    try {
      this.#write(responseText(id, await this.handlers.answer(method, params, unwanted.signal)));
    } catch (error) {
      this.#fail(error);
    }
    this.#received.delete(id.text);
    if (this.#isFinishing) this.finish();
  }

  #fail(error: unknown): void {
    this.stream.close(endingFor(this.handlers.explain(error)));
  }

  #write(text: string): void {
    const bytes = Buffer.from(`${text}\n`);
    this.#unsentBytes += bytes.length;
    void this.stream.write(bytes).then(() => (this.#unsentBytes -= bytes.length));
  }
}

/** This replica is stopping, is no longer the server's home, or finds the server to be of another era. */
export class NotHome extends Undelivered {
  constructor() {
    super("The replica that ran the server has stopped doing so.", { isRelayed: true });
  }
}

function endingFor(failure: Failure): Ending {
  if (failure instanceof NotHome) return { kind: "undelivered" };
  if (failure instanceof UpstreamFailure) {
    const circumstances = { ...failure.circumstances, answer: undefined, isRelayed: true };
    return { kind: "upstream", summary: failure.summary, circumstances };
  }
  const { code, message, details } = failure;
  return { kind: "failure", code, message, details: { ...details, cause: undefined } };
}

export function failureOf(ending: unknown): Failure {
  const known = ending as Ending | undefined;
  if (known?.kind === "undelivered") return new NotHome();
  if (known?.kind === "upstream") return new UpstreamFailure(known.summary, known.circumstances);
  if (known?.kind === "failure") return new Failure(known.code, known.message, known.details);
  return new Failure("network_error", "The replica that ran the server went away before it answered.", {
    instructions: "Check whether the call took effect. The next one starts the server again.",
  });
}

async function* chunksOf(stream: Stream): AsyncGenerator<Uint8Array> {
  for (let chunk = await stream.read(); chunk; chunk = await stream.read()) yield chunk;
}
