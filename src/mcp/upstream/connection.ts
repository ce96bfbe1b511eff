import { Failure } from "../../diagnostics/failure.ts";
import { ChurnMap } from "../../net/churn-map.ts";
import type { Call } from "../call.ts";
import { silent, stopped, Undelivered, UpstreamFailure } from "../failures.ts";
import type { Intake } from "../intake.ts";
import type { Json } from "../json.ts";
import { shortLength } from "../long-json.ts";
import {
  cancellationText,
  emptyResult,
  type Limits,
  parseJson,
  type Reply,
  type RequestMessage,
  readMessages,
  requestText,
  responseText,
  tooLarge,
  withMeta,
} from "../message.ts";
import { announcesChange, metaKeys } from "../revisions.ts";
import type { Dial, Receiver, Transport } from "../transports/transport.ts";
import { Attribution, refusals, type Unattributed } from "./attribution.ts";
import type { UpstreamOwner } from "./upstream.ts";

const watchMs = 500;

/** A server that has this many requests of its own unanswered is flooding, and its next ones are skipped. */
const maxServerRequests = 1000;

export interface RequestOptions {
  headers?: Record<string, string>;
  silenceMs?: number;
}

/** JSON-RPC with one server, shared by any number of callers. It assigns request ids and routes what comes back. */
export class Connection implements Receiver {
  readonly #open = new ChurnMap<number, OpenRequest>();
  readonly #inputRequests = new Map<string, AbortController>();
  readonly #attribution = new Attribution();
  readonly #onAbort = (): void => void this.close();
  #transport?: Transport;
  #nextId = 1;
  #serverRequests = 0;
  /** One timer for all requests costs less than one each. */
  #watch?: NodeJS.Timeout;
  #failure?: Failure;
  #closing?: Promise<void>;
  /** Set once the handshake is over. Until then, failures are reported only to the code that is opening it. */
  events?: Pick<UpstreamOwner, "announce" | "ended">;

  private constructor(private readonly owner: UpstreamOwner) {}

  static async open(dial: Dial, owner: UpstreamOwner): Promise<Connection> {
    owner.signal.throwIfAborted();
    const connection = new Connection(owner);
    connection.#transport = await dial(connection);
    owner.signal.addEventListener("abort", connection.#onAbort);
    if (owner.signal.aborted) await connection.close();
    return connection;
  }

  get limits(): Limits {
    return this.owner.limits;
  }

  get intake(): Intake | undefined {
    return this.owner.intake;
  }

  get transport(): Transport {
    return this.#transport as Transport;
  }

  get isOpen(): boolean {
    return !this.#failure;
  }

  request(call: Call, { headers, silenceMs = this.limits.silenceMs }: RequestOptions = {}): Promise<Reply> {
    if (call.cancellation.reason) return Promise.reject(call.cancellation.reason);
    if (this.#failure) return Promise.reject(undelivered(this.#failure));
    const id = this.#nextId++;
    const request = new OpenRequest(id, call, silenceMs);
    call.cancellation.onCancel = (reason) => this.#giveUp(request, reason);
    this.#watch ??= setTimeout(() => this.#dropOverdue(), watchMs);
    this.#open.set(id, request);
    this.#attribution.sent(call);
    const params = request.progressToken ? withMeta(call.params, { progressToken: id }) : call.params;
    this.transport.request(id, requestText(id, call.method, params), headers);
    return request.reply;
  }

  close(): Promise<void> {
    this.events = undefined;
    clearTimeout(this.#watch);
    this.owner.signal.removeEventListener("abort", this.#onAbort);
    this.#failure ??= stopped();
    for (const request of this.#open.values()) this.#settle(request, this.#failure);
    this.#closing ??= this.transport.close();
    return this.#closing;
  }

  receive(text: string, during?: number): Promise<void> | undefined {
    try {
      const json = parseJson(text, this.limits);
      if (!(json instanceof Promise)) return void this.#dispatch(json, during);
      return json.then((long) => this.#dispatch(long, during)).catch((error) => this.#unreadable(text, error, during));
    } catch (error) {
      return void this.#unreadable(text, error as Failure, during);
    }
  }

  oversized(ends: string): void {
    const [only, ...others] = this.#open.keys();
    this.#unreadable(ends, tooLarge(this.limits), others.length === 0 && ends.startsWith("{") ? only : undefined);
  }

  isWaitingFor(id: number): boolean {
    return this.#open.has(id);
  }

  fail(id: number, failure: Failure): void {
    const request = this.#open.get(id);
    if (request) this.#settle(request, failure);
  }

  sessionExpired(): void {
    this.events?.ended();
  }

  lost(failure: Failure): void {
    // Requests that were under way may have run, whatever became of the last attempt to reach the server.
    this.#failure ??=
      failure instanceof Undelivered ? new UpstreamFailure(failure.summary, failure.circumstances) : failure;
    this.events?.ended(failure);
    void this.close();
  }

  #dispatch(json: Json, during?: number): void {
    for (const message of readMessages(json)) {
      if (!message)
        this.#unreadable(json.text, new Failure("invalid_argument", "The message is not JSON-RPC."), during);
      else if (message.kind === "response") this.#onReply(message.id, message.reply, during);
      else if (message.kind === "request") void this.#onRequest(message, during);
      else this.#onNotification(message.method, message.params, during);
    }
  }

  #dropOverdue(): void {
    for (const request of this.#open.values()) {
      const { overdue } = request;
      if (overdue) this.#giveUp(request, overdue);
    }
    this.#watch = this.#open.size > 0 ? this.#watch?.refresh() : undefined;
  }

  #giveUp(request: OpenRequest, reason: Failure): void {
    this.#settle(request, reason);
    if (request.call.method === "initialize") return;
    this.transport.cancel(request.id, cancellationText(request.id, reason.message));
  }

  #settle(request: OpenRequest, outcome: Reply | Error): void {
    this.#open.delete(request.id);
    request.settle(outcome);
    if (!request.inputRequests?.size) return;
    // An input request may belong to another call of the same client, so keep it open while any of them runs.
    const sibling = this.#open.values().find(({ call }) => call.client.identity === request.call.client.identity);
    if (sibling) sibling.inputRequests = new Set([...(sibling.inputRequests ?? []), ...request.inputRequests]);
    else for (const inputRequest of request.inputRequests) inputRequest.abort();
  }

  #onReply(id: Json, reply: Reply, during?: number): void {
    // A server that cannot parse a request replies with a null id. During the handshake, assume the oldest request.
    const meant = during ?? (this.events ? undefined : this.#open.keys().next().value);
    const request = id.text === "null" ? this.#open.get(meant ?? 0) : this.#find(id);
    if (!request) return;
    const isValid = reply.error || reply.result.isObject;
    this.#settle(request, isValid ? reply : new UpstreamFailure("The server's result is not an object."));
  }

  #onNotification(method: string, params: Json, during?: number): void {
    const subscription = this.#find(params.get("_meta")?.get(metaKeys.subscriptionId));
    if (subscription) {
      subscription.call.notify(method, withMeta(params, { [metaKeys.subscriptionId]: undefined }));
    } else if (method === "notifications/progress") {
      const request = this.#find(params.get("progressToken"));
      request?.noteActivity();
      if (request?.progressToken) request.call.notify(method, params.with({ progressToken: request.progressToken }));
    } else if (method === "notifications/cancelled") {
      this.#inputRequests.get(params.get("requestId")?.text ?? "")?.abort();
      const request = this.#find(params.get("requestId"));
      if (request?.call.method === "subscriptions/listen") this.#settle(request, emptyResult);
    } else {
      const cause = announcesChange(method) ? "no call" : this.#causeOf(during, false);
      if (cause === "no call") this.events?.announce(method, params);
      if (typeof cause === "string") return;
      cause.noteActivity();
      cause.call.notify(method, params);
    }
  }

  async #onRequest(inputRequest: RequestMessage, during?: number): Promise<void> {
    if (this.#serverRequests >= maxServerRequests) return this.owner.log.debug("Skipped one of too many requests.");
    this.#serverRequests++;
    const reply =
      inputRequest.method === "ping" ? emptyResult : await this.#ask(inputRequest, this.#causeOf(during, true));
    if (reply && this.isOpen) await this.transport.send(responseText(inputRequest.id, reply)).catch(() => {});
    this.#serverRequests--;
  }

  /** Undefined if the server has cancelled its request. */
  async #ask({ id, method, params }: RequestMessage, cause: OpenRequest | Unattributed): Promise<Reply | undefined> {
    if (typeof cause === "string") return refusals[cause];
    const inputRequest = new AbortController();
    this.#inputRequests.set(id.text, inputRequest);
    cause.inputRequests = (cause.inputRequests ?? new Set()).add(inputRequest);
    cause.noteActivity();
    const reply = await cause.call.ask({ method, params, signal: inputRequest.signal });
    this.#inputRequests.delete(id.text);
    for (const request of this.#open.values()) if (request.inputRequests?.delete(inputRequest)) request.noteActivity();
    return inputRequest.signal.aborted && this.isWaitingFor(cause.id) ? undefined : reply;
  }

  #causeOf(during: number | undefined, isInputRequest: boolean): OpenRequest | Unattributed {
    if (during !== undefined) return this.#open.get(during) ?? "call ended";
    return this.#attribution.causeOf(this.#open.values(), isInputRequest);
  }

  /**
   * Skips output that is not MCP. An unreadable reply fails its call, which would otherwise wait until it times out.
   */
  #unreadable(text: string, problem: Failure, during?: number): void {
    const id = replyIdIn(text) ?? (text.startsWith("{") ? during : undefined);
    const summary = `The server's reply could not be read. ${problem.message}`;
    if (id !== undefined && this.isWaitingFor(id)) this.fail(id, new UpstreamFailure(summary));
    else this.owner.log.debug(`Skipped output that is not MCP: ${text.slice(0, shortLength)}`);
  }

  #find(id: Json | undefined): OpenRequest | undefined {
    return id && this.#open.get(id.number ?? Number(id.string));
  }
}

function undelivered(failure: Failure): Failure {
  return failure instanceof UpstreamFailure ? new Undelivered(failure.summary, failure.circumstances) : failure;
}

/** Finds the id of an unreadable reply. Libraries write it first or last, so only the ends are searched. */
function replyIdIn(text: string): number | undefined {
  const head = text.slice(0, 128).replaceAll(" ", "");
  const tail = text.slice(-128).replaceAll(" ", "");
  if (!/^\{("jsonrpc":"2\.0",)?("id":\d+,)?("jsonrpc":"2\.0",)?"(result|error)"/.test(head)) return undefined;
  const found = /^\{(?:"jsonrpc":"2\.0",)?"id":(\d+)/.exec(head) ?? /"id":(\d+)(?:,"jsonrpc":"2\.0")?\}$/.exec(tail);
  return found ? Number(found[1]) : undefined;
}

/** A request that a server has been sent and has not answered. */
class OpenRequest {
  readonly #outcome = Promise.withResolvers<Reply>();
  #lastActivityAt = performance.now();
  /** The caller's own token. The server is given our id in its place, since callers' tokens may collide. */
  readonly progressToken?: Json;
  /** Cancels each input request that the caller has yet to answer. */
  inputRequests?: Set<AbortController>;

  constructor(
    readonly id: number,
    readonly call: Call,
    private readonly silenceMs: number,
  ) {
    this.progressToken = call.params.get("_meta")?.get("progressToken");
  }

  get reply(): Promise<Reply> {
    return this.#outcome.promise;
  }

  /** The timeout failure, if the server has been silent for too long. */
  get overdue(): Failure | undefined {
    return performance.now() - this.#lastActivityAt < this.silenceMs
      ? undefined
      : silent(this.call.method, this.silenceMs);
  }

  /** Restarts the silence timeout. */
  noteActivity(): void {
    this.#lastActivityAt = performance.now();
  }

  settle(outcome: Reply | Error): void {
    this.call.cancellation.onCancel = undefined;
    if (outcome instanceof Error) this.#outcome.reject(outcome);
    else this.#outcome.resolve(outcome);
  }
}
