import type { Failure } from "../../system/failure.ts";
import { Cancellation } from "../cancellation.ts";
import { type Call, type Client, canAnswer, type Question, unsupported } from "../exchange.ts";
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
import type { Audience, Listener } from "../upstream/audience.ts";
import type { Backend, Host } from "./host.ts";
import type { Outlet } from "./outlet.ts";
import { callInRounds } from "./rounds.ts";
import { initializeResult, wantsLog, withoutResourceLinks } from "./translate.ts";

/** A legacy caller's session. It lives only here: the server may be shared, of another era, or restarted under it. */
export class Session implements Listener {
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
  #stream?: Outlet;
  #audience?: Audience;

  constructor(
    readonly id: string,
    host: Host,
    greeting: Json,
  ) {
    const capabilities = greeting.get("capabilities");
    this.owner = host.owner;
    this.client = {
      era: "legacy",
      user: host.user,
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
  async initialize(host: Host): Promise<Reply> {
    const backend = await host.backend(this);
    return { result: initializeResult(this.version, await backend.describe(), backend.spansUsers) };
  }

  async request(message: RequestMessage, host: Host, outlet: Outlet): Promise<void> {
    const cancellation = new Cancellation();
    this.#calls = (this.#calls ?? new Map()).set(cancellation, message.id.text);
    // A broken connection is no cancellation in this era.
    outlet.onInterrupt = (reason) => reason && cancellation.cancel(reason);
    const reply = await this.#answer(message, host, outlet, cancellation).catch((error) => host.explain(error));
    // What the caller has cancelled itself is no longer listed, and gets no reply.
    outlet.finish(this.#calls?.delete(cancellation) ? responseText(message.id, reply) : undefined);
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
  listen(outlet: Outlet, backend: Backend): void {
    this.#stream?.finish();
    this.#stream = outlet;
    outlet.onInterrupt = () => this.dismissed();
    this.#join(backend.audience);
  }

  notify(method: string, params: Json): void {
    if (this.#stream) this.#relay(this.#stream, method, params);
  }

  dismissed(): void {
    this.#stream?.finish();
    this.#stream = undefined;
    this.lastUsed = Date.now();
    this.#audience?.remove(this);
    this.#audience = undefined;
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
    host: Host,
    outlet: Outlet,
    cancellation: Cancellation,
  ): Promise<Reply> {
    if (method === "ping") return emptyResult;
    if (method === "logging/setLevel") return this.#setLevel(params.get("level")?.string);
    if (method === "initialize") return errorReply(errorCodes.invalidRequest, "The session is already initialized.");

    const backend = await host.backend(this).catch((error) => {
      host.stranded?.(method, params);
      throw error;
    });
    if (method === "resources/subscribe" || method === "resources/unsubscribe") {
      return this.#subscription(method, params.get("uri")?.string, backend);
    }
    const call: Call = {
      method,
      params,
      client: this.client,
      cancellation,
      notify: (name, body) => this.#relay(outlet, name, body),
      ask: (question) => this.#ask(question, outlet),
    };
    const reply = callInRounds(host, backend, call);
    return this.version < "2025-06-18" ? withoutResourceLinks(await reply) : reply;
  }

  #setLevel(level = ""): Reply {
    if (!logLevels.includes(level)) return errorReply(errorCodes.invalidParams, `Unknown log level: ${level}`);
    this.client.logLevel = level;
    return emptyResult;
  }

  async #subscription(method: string, uri: string | undefined, { audience }: Backend): Promise<Reply> {
    if (uri === undefined) return errorReply(errorCodes.invalidParams, `${method} needs a uri.`);
    this.#join(audience);
    if (method === "resources/subscribe") return audience.follow(this, uri);
    audience.unfollow(this, uri);
    return emptyResult;
  }

  #join(audience: Audience): void {
    if (this.#audience !== audience) this.#audience?.remove(this);
    this.#audience = audience;
    audience.add(this);
  }

  #relay(outlet: Outlet, method: string, params: Json): void {
    if (method !== "notifications/message" || wantsLog(this.client, params))
      outlet.send(notificationText(method, params));
  }

  async #ask(question: Question, outlet: Outlet): Promise<Reply> {
    const { method, params, signal } = question;
    if (!canAnswer(this.client, question)) return unsupported(method);
    const send = (text: string): boolean => outlet.send(text) || (this.#stream?.send(text) ?? false);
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
