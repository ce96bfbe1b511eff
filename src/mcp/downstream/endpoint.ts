import { Failure, type FailureCode } from "../../diagnostics/failure.ts";
import { ChurnMap } from "../../net/churn-map.ts";
import { failureReply } from "../failures.ts";
import type { Json } from "../json.ts";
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
import { legacyVersions } from "../revisions.ts";
import { Hold, overhead } from "../shares.ts";
import { hasModernMeta, ModernHandler } from "./modern.ts";
import { HttpChannel, splitChannel } from "./response-channel.ts";
import type { ServerAccess } from "./server-access.ts";
import type { Session } from "./session.ts";
import { type SessionRules, Sessions } from "./sessions.ts";

const statuses: Partial<Record<FailureCode, number>> = { too_large: 413, rate_limited: 429 };

/** Serves Streamable HTTP to callers of both eras, for any number of servers. */
export class Endpoint<Served extends ServerAccess> {
  readonly sessions: Sessions<Served>;
  readonly #modern: ModernHandler;
  readonly #open = new ChurnMap<HttpChannel, Served>();

  constructor(private readonly rules: SessionRules) {
    this.sessions = new Sessions(rules);
    this.#modern = new ModernHandler(rules.prefix);
  }

  /** How many requests await their reply. */
  get unanswered(): number {
    return this.#open
      .keys()
      .reduce((count, channel) => count + (channel.isNotificationStream || channel.isAnswered ? 0 : 1), 0);
  }

  /** The access of every caller with an open request, stream or held call. */
  accesses(): Set<Served> {
    return new Set([...this.#open.values(), ...(this.#modern.accesses() as Served[])]);
  }

  /** `body` is the request's, or the reason that it could not be read. */
  handle(request: Request, body: string | Failure, access: Served): Promise<Response> {
    return request.method === "POST" ? this.#post(request, body, access) : this.#getOrDelete(request, access);
  }

  keepAlive(quietMs: number): void {
    for (const [channel, { limits }] of this.#open) {
      channel.keepAlive(quietMs);
      channel.dropUnread(limits.silenceMs);
    }
  }

  /** Drops the replies that wait for a caller with this access to read them. */
  dropUnread(access: Served): void {
    for (const [channel, own] of this.#open) if (own === access) channel.dropUnread();
  }

  /** Ends the streams and held calls that use this access and, unless they may finish, its other calls. */
  disconnect(access: Served, reason: Failure, { callsMayFinish = false } = {}): void {
    this.#modern.disconnect(access, reason);
    for (const [channel, own] of this.#open) {
      if (own === access && (channel.isNotificationStream || !callsMayFinish)) channel.onInterrupt?.(reason);
    }
  }

  async #getOrDelete(request: Request, access: Served): Promise<Response> {
    if (!["GET", "DELETE"].includes(request.method) || !request.headers.has("mcp-session-id")) {
      const response = refuse(405, "Send MCP messages with POST. GET and DELETE need an Mcp-Session-Id.");
      response.headers.set("allow", "GET, POST, DELETE");
      return response;
    }
    const session = this.#sessionOf(request, access);
    if (session instanceof Response) return session;
    if (request.method === "GET") return this.#listen(request, access, session);
    this.sessions.end(session);
    return new Response(null, { status: 204 });
  }

  async #post(request: Request, body: string | Failure, access: Served): Promise<Response> {
    if (body instanceof Failure) return refuseFor(body, access);
    const hold = new Hold(this.rules.bytes, access.user);
    try {
      const bytes = Buffer.byteLength(body);
      if (bytes > access.limits.messageBytes) throw tooLarge(access.limits);
      // A short message is not refused yet: it may be the cancellation or answer that frees its sender's share.
      if (bytes > overhead.request) hold.take(bytes);
      const parsed = parseJson(body, access.limits);
      const answer = this.#serve(request, parsed instanceof Promise ? await parsed : parsed, access, hold);
      if (answer instanceof HttpChannel) return answer.response;
      const response = await answer;
      hold.release();
      return response;
    } catch (error) {
      hold.release();
      if (error instanceof Failure) return refuseFor(error, access);
      throw error;
    }
  }

  /** A channel takes the hold with it. Throws a Failure if the message is past a limit. */
  #serve(request: Request, json: Json, access: Served, hold: Hold): HttpChannel | Response | Promise<Response> {
    const messages = readMessages(json);
    const [first] = messages;
    if (!first || !messages.every((message) => message !== undefined))
      return refuse(400, "The message is not JSON-RPC.");

    if (!json.isArray && isModern(first, request.headers)) {
      return first.kind === "request" ? this.#modernRequest(request, access, first, hold) : accepted();
    }
    if (!json.isArray && first.kind === "request" && first.method === "initialize")
      return this.#initialize(access, first, hold);

    const session = this.#sessionOf(request, access, first.kind === "request" ? first.id : noId);
    if (session instanceof Response) return session;
    if (json.isArray && session.version > "2025-03-26") return refuse(400, `${session.version} has no batches.`);
    for (const message of messages) if (message.kind !== "request") session.accept(message);
    const requests = messages.filter((message) => message.kind === "request");
    if (requests.length === 0) return accepted();
    const channel = this.#channel(request, access, hold, requests.length);
    const channels = json.isArray ? splitChannel(channel, requests.length) : [];
    for (const [index, message] of requests.entries())
      void session.request(message, access, channels[index] ?? channel);
    return channel;
  }

  #modernRequest(request: Request, access: Served, message: RequestMessage, hold: Hold): HttpChannel {
    const channel = this.#channel(request, access, hold);
    channel.isNotificationStream = message.method === "subscriptions/listen";
    channel.watchCaller();
    void this.#modern.request(message, access, channel, request.headers);
    return channel;
  }

  async #initialize(access: Served, { id, params }: RequestMessage, hold: Hold): Promise<Response> {
    hold.take(overhead.request);
    let session: Session | undefined;
    try {
      session = this.sessions.open(access, params);
      return respond(200, responseText(id, await session.initialize(access)), { "mcp-session-id": session.id });
    } catch (error) {
      if (session) this.sessions.end(session);
      else if (error instanceof Failure) access.turnedAway?.(error, "initialize");
      return respond(
        session ? 200 : (statuses[(error as Failure).code] ?? 500),
        responseText(id, access.explain(error)),
      );
    }
  }

  async #listen(request: Request, access: Served, session: Session): Promise<Response> {
    const backend = await access.backend(session);
    const channel = this.#channel(request, access, new Hold(this.rules.bytes, access.user));
    channel.isNotificationStream = true;
    session.listen(channel, backend);
    channel.watchCaller();
    if (channel.keepAlive()) return channel.response;
    session.stopListening();
    return refuse(406, "A GET must accept text/event-stream.");
  }

  #sessionOf({ headers }: Request, access: Served, id = noId): Session | Response {
    const sessionId = headers.get("mcp-session-id");
    if (sessionId === null)
      return refuse(400, "Send initialize first, then its Mcp-Session-Id with every request.", id);
    const session = this.sessions.find(sessionId, access);
    if (!session) return refuse(404, "The MCP session is unknown or has ended. Send initialize again.", id);
    const version = headers.get("mcp-protocol-version") ?? session.version;
    if (!legacyVersions.includes(version)) return refuse(400, `Unsupported MCP-Protocol-Version: ${version}`, id);
    session.lastUsed = Date.now();
    return session;
  }

  /** Throws a Failure if the requests do not fit in their caller's share. */
  #channel(request: Request, access: Served, hold: Hold, requests = 1): HttpChannel {
    hold.take(requests * overhead.request);
    const channel = new HttpChannel(request, hold, this.#forget);
    this.#open.set(channel, access);
    return channel;
  }

  readonly #forget = (channel: HttpChannel): void => void this.#open.delete(channel);
}

function isModern(message: Message, headers: Headers): boolean {
  if (message.kind === "response") return false;
  if (hasModernMeta(message.params)) return true;
  if (message.method === "initialize" || headers.has("mcp-session-id")) return false;
  const version = headers.get("mcp-protocol-version");
  return version !== null && !legacyVersions.includes(version);
}

function refuse(status: number, message: string, id = noId, code: number = errorCodes.invalidRequest): Response {
  return respond(status, responseText(id, errorReply(code, message)));
}

function refuseFor(failure: Failure, access: ServerAccess): Response {
  if (failure.code in statuses) access.turnedAway?.(failure);
  if (failure.code === "rate_limited") return respond(429, responseText(noId, failureReply(failure)));
  return failure.code === "too_large"
    ? refuse(413, failure.message)
    : refuse(400, failure.message, noId, errorCodes.parseError);
}

function respond(status: number, text: string, headers?: Record<string, string>): Response {
  return new Response(text, { status, headers: { "content-type": "application/json", ...headers } });
}

function accepted(): Response {
  return new Response(null, { status: 202 });
}
