import { Failure } from "../../diagnostics/failure.ts";
import { cancelled } from "../cancellation.ts";
import { readLines } from "../lines.ts";
import {
  errorCodes,
  errorReply,
  type Message,
  noId,
  parseJson,
  type RequestMessage,
  readMessages,
  responseText,
  tooLarge,
} from "../message.ts";
import { hasModernMeta, ModernHandler } from "./modern.ts";
import { type ResponseChannel, splitChannel } from "./response-channel.ts";
import type { ServerAccess } from "./server-access.ts";
import { Session } from "./session.ts";

/** Serves one caller of either era on a pair of byte streams. */
export class StdioEndpoint {
  readonly #modern = new ModernHandler("");
  /** The modern requests under way, by id. */
  readonly #open = new Map<string, ResponseChannel>();
  readonly #calls = new Set<Promise<void>>();
  #session?: Session;
  /** Scripts send `initialize` and their calls in one go. */
  #initialized: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly access: ServerAccess,
    private readonly write: (line: string) => void,
  ) {}

  /** Resolves when the input has ended. */
  read(input: AsyncIterable<Uint8Array>): Promise<void> {
    const { limits } = this.access;
    return readLines(input, {
      maxBytes: () => limits.messageBytes,
      line: (text) => this.#receive(text),
      oversized: () => this.#refuse(errorCodes.invalidRequest, tooLarge(limits).message),
    });
  }

  /** Resolves when the calls under way have been answered. */
  async drain(): Promise<void> {
    await Promise.all(this.#calls);
  }

  close(): void {
    const reason = cancelled("The client has gone.");
    this.#session?.end(reason);
    this.#modern.disconnect(this.access, reason);
    for (const channel of this.#open.values()) channel.onInterrupt?.();
  }

  async #receive(text: string): Promise<void> {
    try {
      const json = await parseJson(text, this.access.limits);
      const messages = readMessages(json);
      const requests = messages.filter((message) => message?.kind === "request");
      const channels = json.isArray ? splitChannel(this.#channel(), requests.length) : [];
      for (const message of messages) {
        if (!message) this.#refuse(errorCodes.invalidRequest, "The message is not JSON-RPC.");
        else if (message.kind === "request") this.#track(this.#request(message, channels.pop()));
        else this.#accept(message);
      }
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.#refuse(errorCodes.parseError, error.message);
    }
  }

  async #request(message: RequestMessage, channel = this.#channel(message.id.text)): Promise<void> {
    if (hasModernMeta(message.params)) {
      this.#open.set(message.id.text, channel);
      return this.#modern.request(message, this.access, channel);
    }
    if (message.method === "initialize") {
      this.#initialized = this.#initialize(message, channel);
      await this.#initialized;
      return;
    }
    await this.#initialized;
    if (this.#session) return this.#session.request(message, this.access, channel);
    channel.finish(responseText(message.id, errorReply(errorCodes.invalidRequest, "Send initialize first.")));
  }

  async #initialize({ id, params }: RequestMessage, channel: ResponseChannel): Promise<void> {
    const session = new Session("", this.access, params);
    try {
      const reply = await session.initialize(this.access);
      const backend = await this.access.backend(session);
      this.#session?.end(cancelled());
      this.#session = session;
      channel.finish(responseText(id, reply));
      session.listen(this.#channel(), backend);
    } catch (error) {
      channel.finish(responseText(id, this.access.explain(error)));
    }
  }

  #accept(message: Exclude<Message, RequestMessage>): void {
    if (message.kind === "notification" && message.method === "notifications/cancelled") {
      this.#open.get(message.params.get("requestId")?.text ?? "")?.onInterrupt?.();
    }
    void this.#initialized.then(() => this.#session?.accept(message));
  }

  #channel(id = ""): ResponseChannel {
    let isOver = false;
    return {
      send: (text) => {
        if (!isOver) this.write(text);
        return !isOver;
      },
      finish: (text) => {
        if (isOver) return;
        isOver = true;
        this.#open.delete(id);
        if (text) this.write(text);
      },
    };
  }

  #track(call: Promise<void>): void {
    this.#calls.add(call);
    void call.finally(() => this.#calls.delete(call));
  }

  #refuse(code: number, message: string): void {
    this.write(responseText(noId, errorReply(code, message)));
  }
}
