import { Failure } from "../../diagnostics/failure.ts";
import type { Call } from "../exchange.ts";
import { stopped, Undelivered, UpstreamFailure } from "../failures.ts";
import type { Json } from "../json.ts";
import {
  cancellationText,
  emptyResult,
  type Limits,
  type Message,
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
import { Attribution, type Doubt, refusals } from "./attribution.ts";
import { OpenRequest } from "./open-request.ts";
import type { UpstreamOwner } from "./upstream.ts";

const watchMs = 500;

export interface RequestOptions {
  headers?: Record<string, string>;
  silenceMs?: number;
}

/** JSON-RPC with one server, shared by any number of callers: it numbers their requests and sorts what comes back. */
export class Connection implements Receiver {
  readonly #open = new Map<number, OpenRequest>();
  readonly #questions = new Map<string, AbortController>();
  readonly #attribution = new Attribution();
  readonly #onUnwanted = (): void => void this.close();
  #transport?: Transport;
  #nextId = 1;
  /** One timer for all requests costs less than one each. */
  #watch?: NodeJS.Timeout;
  #failure?: Failure;
  #closing?: Promise<void>;
  /** Set by the upstream once the handshake is over; until then, what goes wrong is the opener's business. */
  events?: Pick<UpstreamOwner, "announce" | "ended">;

  private constructor(private readonly owner: UpstreamOwner) {}

  static async open(dial: Dial, owner: UpstreamOwner): Promise<Connection> {
    owner.signal.throwIfAborted();
    const connection = new Connection(owner);
    connection.#transport = await dial(connection);
    owner.signal.addEventListener("abort", connection.#onUnwanted);
    if (owner.signal.aborted) await connection.close();
    return connection;
  }

  get limits(): Limits {
    return this.owner.limits;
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
    this.owner.signal.removeEventListener("abort", this.#onUnwanted);
    this.#failure ??= stopped();
    for (const request of this.#open.values()) this.#settle(request, this.#failure);
    this.#closing ??= this.transport.close();
    return this.#closing;
  }

  receive(text: string, during?: number): void {
    let messages: (Message | undefined)[];
    try {
      messages = readMessages(parseJson(text, this.limits));
    } catch (error) {
      this.#unreadable(text, error as Failure, during);
      return;
    }
    for (const message of messages) {
      if (!message) this.#unreadable(text, new Failure("invalid_argument", "The message is not JSON-RPC."), during);
      else if (message.kind === "response") this.#answered(message.id, message.reply, during);
      else if (message.kind === "request") void this.#asked(message, during);
      else this.#notified(message.method, message.params, during);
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

  spent(): void {
    this.events?.ended();
  }

  lost(failure: Failure): void {
    // Requests that were under way may have run, whatever became of the last attempt to reach the server.
    this.#failure ??=
      failure instanceof Undelivered ? new UpstreamFailure(failure.summary, failure.circumstances) : failure;
    this.events?.ended(failure);
    void this.close();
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
    if (!request.questions?.size) return;
    // A question may really stem from another call of the same client, so it stands as long as any of them does.
    const heir = this.#open.values().find(({ call }) => call.client.identity === request.call.client.identity);
    if (heir) heir.questions = new Set([...(heir.questions ?? []), ...request.questions]);
    else for (const question of request.questions) question.abort();
  }

  #answered(id: Json, reply: Reply, during?: number): void {
    const request = id.text === "null" ? this.#open.get(during ?? 0) : this.#find(id);
    if (!request) return;
    const isValid = reply.error || reply.result.isObject;
    this.#settle(request, isValid ? reply : new UpstreamFailure("The server's result is not an object."));
  }

  #notified(method: string, params: Json, during?: number): void {
    const subscription = this.#find(params.get("_meta")?.get(metaKeys.subscriptionId));
    if (subscription) {
      subscription.call.notify(method, withMeta(params, { [metaKeys.subscriptionId]: undefined }));
    } else if (method === "notifications/progress") {
      const request = this.#find(params.get("progressToken"));
      request?.heard();
      if (request?.progressToken) request.call.notify(method, params.with({ progressToken: request.progressToken }));
    } else if (method === "notifications/cancelled") {
      this.#questions.get(params.get("requestId")?.text ?? "")?.abort();
      const request = this.#find(params.get("requestId"));
      if (request?.call.method === "subscriptions/listen") this.#settle(request, emptyResult);
    } else {
      const cause = announcesChange(method) ? "no call" : this.#causeOf(during, false);
      if (cause === "no call") this.events?.announce(method, params);
      if (typeof cause === "string") return;
      cause.heard();
      cause.call.notify(method, params);
    }
  }

  async #asked(question: RequestMessage, during?: number): Promise<void> {
    const reply = question.method === "ping" ? emptyResult : await this.#ask(question, this.#causeOf(during, true));
    if (reply && this.isOpen) await this.transport.send(responseText(question.id, reply)).catch(() => {});
  }

  /** Undefined if the server has withdrawn its question. */
  async #ask({ id, method, params }: RequestMessage, cause: OpenRequest | Doubt): Promise<Reply | undefined> {
    if (typeof cause === "string") return refusals[cause];
    const question = new AbortController();
    this.#questions.set(id.text, question);
    cause.questions = (cause.questions ?? new Set()).add(question);
    cause.heard();
    const reply = await cause.call.ask({ method, params, signal: question.signal });
    this.#questions.delete(id.text);
    for (const request of this.#open.values()) if (request.questions?.delete(question)) request.heard();
    return question.signal.aborted && this.isWaitingFor(cause.id) ? undefined : reply;
  }

  #causeOf(during: number | undefined, isQuestion: boolean): OpenRequest | Doubt {
    if (during !== undefined) return this.#open.get(during) ?? "call ended";
    return this.#attribution.causeOf(this.#open.values(), isQuestion);
  }

  /** Noise is skipped. What was meant as a reply fails its call, which would otherwise wait in vain. */
  #unreadable(text: string, problem: Failure, during?: number): void {
    const id = replyIdIn(text) ?? (text.startsWith("{") ? during : undefined);
    const summary = `The server's reply could not be read. ${problem.message}`;
    if (id !== undefined && this.isWaitingFor(id)) this.fail(id, new UpstreamFailure(summary));
    else this.owner.log.debug(`Skipped output that is not MCP: ${text}`);
  }

  #find(id: Json | undefined): OpenRequest | undefined {
    return id && this.#open.get(id.number ?? Number(id.string));
  }
}

function undelivered(failure: Failure): Failure {
  return failure instanceof UpstreamFailure ? new Undelivered(failure.summary, failure.circumstances) : failure;
}

/** Libraries put the id first or last, so the ends of a reply give it away even if the rest is unreadable. */
function replyIdIn(text: string): number | undefined {
  const head = text.slice(0, 128).replaceAll(" ", "");
  const tail = text.slice(-128).replaceAll(" ", "");
  if (!/^\{("jsonrpc":"2\.0",)?("id":\d+,)?("jsonrpc":"2\.0",)?"(result|error)"/.test(head)) return undefined;
  const found = /^\{(?:"jsonrpc":"2\.0",)?"id":(\d+)/.exec(head) ?? /"id":(\d+)(?:,"jsonrpc":"2\.0")?\}$/.exec(tail);
  return found ? Number(found[1]) : undefined;
}
