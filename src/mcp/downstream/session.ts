import type { Failure } from "../../diagnostics/failure.ts";
import { Cancellation } from "../cancellation.ts";
import { type Call, type Client, canAnswer, type InputRequest, ownCall, unsupported } from "../exchange.ts";
import { Json } from "../json.ts";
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
  responseText,
} from "../message.ts";
import { latestLegacyVersion, legacyVersions, logLevels } from "../revisions.ts";
import type { Subscriber, Subscribers } from "../upstream/subscribers.ts";
import type { ResponseChannel } from "./channel.ts";
import { callInRounds } from "./rounds.ts";
import type { Backend, Send, ServerAccess } from "./server-access.ts";
import { forLegacyCaller, initializeResult, wantsLog, withoutResourceLinks } from "./translate.ts";

const subscriptionMethods = ["resources/subscribe", "resources/unsubscribe"];

/** A legacy caller's session. It lives only here: the server may be shared, of another era, or restarted under it. */
export class Session implements Subscriber {
  readonly client: Client;
  readonly owner: string;
  readonly version: string;
  lastUsed = Date.now();
  // Thousands of sessions may lie idle, so the collections exist only while they are needed.
  /** With the caller's id, which a careless caller may have used twice. */
  #calls?: Map<Cancellation, string>;
  #questions?: Map<number, (reply: Reply) => void>;
  #uris?: Set<string>;
  #lastQuestionId = 0;
  #stream?: ResponseChannel;
  #subscribers?: Subscribers;

  constructor(
    readonly id: string,
    access: ServerAccess,
    greeting: Json,
  ) {
    const capabilities = greeting.get("capabilities");
    this.owner = access.owner;
    this.client = {
      era: "legacy",
      user: access.user,
      identity: this,
      capabilities: capabilities?.isObject ? capabilities : Json.empty,
      info: greeting.get("clientInfo"),
    };
    const wanted = greeting.get("protocolVersion")?.string;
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
    this.#calls = (this.#calls ?? new Map()).set(cancellation, message.id.text);
    // A broken connection is no cancellation in this era.
    channel.onInterrupt = (reason) => reason && cancellation.cancel(reason);
    const reply = await this.#answer(message, access, channel, cancellation).catch((error) => access.explain(error));
    // What the caller has cancelled itself is no longer listed, and gets no reply.
    channel.finish(this.#calls?.delete(cancellation) ? responseText(message.id, reply) : undefined);
    if (this.#calls?.size === 0) this.#calls = undefined;
    this.lastUsed = Date.now();
  }

  /** Takes the caller's answers and notifications. */
  accept(message: Exclude<Message, RequestMessage>): void {
    if (message.kind === "response") this.#questions?.get(message.id.number ?? 0)?.(message.reply);
    if (message.kind !== "notification" || message.method !== "notifications/cancelled") return;
    for (const [cancellation, id] of this.#calls ?? []) {
      if (id !== message.params.get("requestId")?.text) continue;
      this.#calls?.delete(cancellation);
      cancellation.cancel();
    }
  }

  /** Makes this the stream for what belongs to no call. A newer one takes the place of an older. */
  listen(channel: ResponseChannel, backend: Backend): void {
    this.#stream?.finish();
    this.#stream = channel;
    channel.onInterrupt = () => this.dismissed();
    this.#join(backend.subscribers);
  }

  notify(method: string, params: Json): void {
    if (this.#stream) this.#relay(this.#stream, method, params);
  }

  dismissed(): void {
    this.#stream?.finish();
    this.#stream = undefined;
    this.lastUsed = Date.now();
    this.#subscribers?.remove(this);
    this.#subscribers = undefined;
  }

  /** Answers the open questions in the caller's place, with an error. */
  refuseQuestions({ message }: Failure): void {
    for (const answer of this.#questions?.values() ?? []) answer(errorReply(errorCodes.internalError, message));
  }

  end(reason: Failure): void {
    for (const cancellation of this.#calls?.keys() ?? []) cancellation.cancel(reason);
    this.dismissed();
  }

  async #answer(
    { method, params }: RequestMessage,
    access: ServerAccess,
    channel: ResponseChannel,
    cancellation: Cancellation,
  ): Promise<Reply> {
    if (method === "ping") return emptyResult;
    if (method === "logging/setLevel") return this.#setLevel(params.get("level")?.string);
    if (method === "initialize") return errorReply(errorCodes.invalidRequest, "The session is already initialized.");

    const call: Call = {
      method,
      params,
      client: this.client,
      cancellation,
      notify: (name, body) => this.#relay(channel, name, body),
      ask: (question) => this.#ask(question, channel),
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

  async #subscription({ method, params }: Call, { subscribers }: Backend): Promise<Reply> {
    const uri = params.get("uri")?.string;
    if (uri === undefined) return errorReply(errorCodes.invalidParams, `${method} needs a uri.`);
    this.#join(subscribers);
    if (method === "resources/subscribe") return subscribers.follow(this, uri);
    subscribers.unfollow(this, uri);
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

  async #ask(question: InputRequest, channel: ResponseChannel): Promise<Reply> {
    const { method, params, signal } = question;
    if (!canAnswer(this.client, question)) return unsupported(method);
    const send = (text: string): boolean => channel.send(text) || (this.#stream?.send(text) ?? false);
    const id = ++this.#lastQuestionId;
    const { promise, resolve } = Promise.withResolvers<Reply>();
    const withdraw = (): void => {
      send(cancellationText(id, "The answer is no longer needed."));
      resolve(errorReply(errorCodes.internalError, "The call ended before the client answered."));
    };
    if (signal.aborted || !send(requestText(id, method, params))) {
      return errorReply(errorCodes.internalError, "The client has no open stream on which to be asked.");
    }
    this.#questions = (this.#questions ?? new Map()).set(id, resolve);
    signal.addEventListener("abort", withdraw);
    return promise.finally(() => {
      this.#questions?.delete(id);
      signal.removeEventListener("abort", withdraw);
    });
  }
}
