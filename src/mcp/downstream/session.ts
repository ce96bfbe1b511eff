import type { Failure } from "../../diagnostics/failure.ts";
import { ChurnMap } from "../../net/churn-map.ts";
import { type Call, type Client, canAnswer, cannotAnswer, type InputRequest, ownCall } from "../call.ts";
import { Cancellation } from "../cancellation.ts";
import { detached, Json } from "../json.ts";
import {
  cancellationText,
  emptyResult,
  errorCodes,
  errorReply,
  type Message,
  notificationText,
  type Reply,
  type RequestMessage,
  requestText,
} from "../message.ts";
import { latestLegacyVersion, legacyVersions, logLevels } from "../revisions.ts";
import { type Hold, overhead } from "../shares.ts";
import type { Subscriber, Subscribers } from "../upstream/subscribers.ts";
import { type ResponseChannel, replyText } from "./response-channel.ts";
import { callInRounds } from "./rounds.ts";
import type { Backend, Send, ServerAccess } from "./server-access.ts";
import { forLegacyCaller, initializeResult, wantsLog, withoutResourceLinks } from "./translate.ts";

const subscriptionMethods = ["resources/subscribe", "resources/unsubscribe"];

/** A legacy caller's session. It exists only in the gateway: the server may be shared, modern, or restarted. */
export class Session implements Subscriber {
  readonly client: Client;
  readonly owner: string;
  readonly version: string;
  lastUsed = Date.now();
  // Thousands of sessions may lie idle, so the collections exist only while they are needed.
  /** Each running call, with the caller's request id. Not keyed by id, since a caller may use one twice. */
  #calls?: ChurnMap<Cancellation, string>;
  #inputRequests?: Map<number, (reply: Reply) => void>;
  #uris?: Set<string>;
  #lastRequestId = 0;
  #stream?: ResponseChannel;
  #subscribers?: Subscribers;

  constructor(
    readonly id: string,
    access: ServerAccess,
    initializeParams: Json,
    /** Counts what the session keeps against its user's share of bytes. */
    private readonly hold?: Hold,
  ) {
    const capabilities = initializeParams.get("capabilities");
    this.owner = access.owner;
    this.client = {
      era: "legacy",
      user: access.user,
      identity: this,
      capabilities: capabilities?.isObject ? capabilities : Json.empty,
      info: initializeParams.get("clientInfo"),
    };
    const wanted = initializeParams.get("protocolVersion")?.string;
    this.version = legacyVersions.find((version) => version === wanted) ?? latestLegacyVersion;
  }

  get uris(): Set<string> {
    this.#uris ??= new Set();
    return this.#uris;
  }

  get isListening(): boolean {
    return this.#stream !== undefined;
  }

  get isBusy(): boolean {
    return this.#calls !== undefined || this.isListening;
  }

  /** Throws a Failure if the server cannot be reached. */
  initialize(access: ServerAccess): Promise<Reply> {
    const describe: Send = async (_, backend) => ({
      result: initializeResult(this.version, await backend.describe(), backend.spansUsers),
    });
    return access.call({ ...ownCall("initialize"), client: this.client }, describe, this);
  }

  async request(message: RequestMessage, access: ServerAccess, channel: ResponseChannel): Promise<void> {
    const cancellation = new Cancellation();
    this.#calls = (this.#calls ?? new ChurnMap<Cancellation, string>()).set(cancellation, message.id.text);
    // In the legacy era, a broken connection does not cancel the call.
    channel.onInterrupt = (reason) => reason && cancellation.cancel(reason);
    const reply = await this.#answer(message, access, channel, cancellation).catch((error) => access.explain(error));
    // A call that the caller cancelled has been removed from the map, and gets no reply.
    channel.finish(this.#calls?.delete(cancellation) ? replyText(channel, message.id, reply) : undefined);
    if (this.#calls?.size === 0) this.#calls = undefined;
    this.lastUsed = Date.now();
  }

  /** Handles the caller's responses and notifications. */
  accept(message: Exclude<Message, RequestMessage>): void {
    if (message.kind === "response") this.#inputRequests?.get(message.id.number ?? 0)?.(message.reply);
    if (message.kind !== "notification" || message.method !== "notifications/cancelled") return;
    for (const [cancellation, id] of this.#calls ?? []) {
      if (id !== message.params.get("requestId")?.text) continue;
      this.#calls?.delete(cancellation);
      cancellation.cancel();
    }
  }

  /** Sets the stream for messages that belong to no call. It replaces any earlier one. */
  listen(channel: ResponseChannel, backend: Backend): void {
    this.#stream?.finish();
    this.#stream = channel;
    channel.onInterrupt = () => this.stopListening();
    this.#join(backend.subscribers);
  }

  notify(method: string, params: Json): void {
    if (this.#stream) this.#relay(this.#stream, method, params);
  }

  stopListening(): void {
    this.#stream?.finish();
    this.#stream = undefined;
    this.lastUsed = Date.now();
    this.#subscribers?.remove(this);
    this.#subscribers = undefined;
  }

  /** Answers the server's open input requests with an error, on the caller's behalf. */
  failInputRequests({ message }: Failure): void {
    for (const answer of this.#inputRequests?.values() ?? []) answer(errorReply(errorCodes.internalError, message));
  }

  end(reason: Failure): void {
    for (const cancellation of this.#calls?.keys() ?? []) cancellation.cancel(reason);
    this.stopListening();
    this.hold?.release();
  }

  async #answer(
    { id, method, params }: RequestMessage,
    access: ServerAccess,
    channel: ResponseChannel,
    cancellation: Cancellation,
  ): Promise<Reply> {
    if (method === "ping") return emptyResult;
    if (method === "logging/setLevel") return this.#setLevel(params.get("level")?.string);
    if (method === "initialize") return errorReply(errorCodes.invalidRequest, "The session is already initialized.");

    const call: Call = {
      id,
      method,
      params,
      client: this.client,
      cancellation,
      notify: (name, body) => this.#relay(channel, name, body),
      ask: (inputRequest) => this.#ask(inputRequest, channel),
    };
    const send: Send = subscriptionMethods.includes(method)
      ? (passed, backend) => this.#subscription(passed, backend)
      : (passed, backend) => callInRounds(passed, backend, access.limits);
    const reply = forLegacyCaller(method, await access.call(call, send, this));
    return this.version < "2025-06-18" ? withoutResourceLinks(reply) : reply;
  }

  #setLevel(level = ""): Reply {
    if (!logLevels.includes(level)) return errorReply(errorCodes.invalidParams, `Unknown log level: ${level}`);
    this.client.logLevel = level;
    return emptyResult;
  }

  async #subscription({ method, params, cancellation }: Call, { subscribers }: Backend): Promise<Reply> {
    const uri = params.get("uri")?.string;
    if (uri === undefined) return errorReply(errorCodes.invalidParams, `${method} needs a uri.`);
    cancellation.throwIfCancelled();
    this.#join(subscribers);
    const bytes = uri.length + overhead.subscription;
    if (method === "resources/unsubscribe") {
      if (this.uris.has(uri)) this.hold?.give(bytes);
      subscribers.unsubscribe(this, uri);
    } else if (!this.uris.has(uri)) {
      this.hold?.take(bytes);
      return subscribers.subscribe(this, detached(uri)).finally(() => this.uris.has(uri) || this.hold?.give(bytes));
    }
    return emptyResult;
  }

  #join(subscribers: Subscribers): void {
    if (this.#subscribers !== subscribers) this.#subscribers?.remove(this);
    this.#subscribers = subscribers;
    subscribers.add(this);
  }

  #relay(channel: ResponseChannel, method: string, params: Json): void {
    if (method !== "notifications/message" || wantsLog(this.client, params))
      channel.send(notificationText(method, params));
  }

  async #ask(inputRequest: InputRequest, channel: ResponseChannel): Promise<Reply> {
    const { method, params, signal } = inputRequest;
    if (!canAnswer(this.client, inputRequest)) return cannotAnswer(inputRequest);
    const send = (text: string): boolean => channel.send(text) || (this.#stream?.send(text) ?? false);
    const id = ++this.#lastRequestId;
    const { promise, resolve } = Promise.withResolvers<Reply>();
    const withdraw = (): void => {
      send(cancellationText(id, "The answer is no longer needed."));
      resolve(errorReply(errorCodes.internalError, "The call ended before the client answered."));
    };
    if (signal.aborted || !send(requestText(id, method, params))) {
      return errorReply(errorCodes.internalError, "The client has no open stream on which to be asked.");
    }
    this.#inputRequests = (this.#inputRequests ?? new Map()).set(id, resolve);
    signal.addEventListener("abort", withdraw);
    return promise.finally(() => {
      this.#inputRequests?.delete(id);
      signal.removeEventListener("abort", withdraw);
    });
  }
}
