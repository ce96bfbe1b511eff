import { Failure } from "../../system/failure.ts";
import { readBody } from "../body.ts";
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
} from "../message.ts";
import { legacyVersions } from "../revisions.ts";
import type { Host } from "./host.ts";
import { HttpOutlet } from "./http-outlet.ts";
import { describesItself, ModernEdge } from "./modern.ts";
import { splitOutlet } from "./outlet.ts";
import type { Session } from "./session.ts";
import { type SessionRules, Sessions } from "./sessions.ts";

/** Streamable HTTP towards callers of both eras, for any number of servers. */
export class Endpoint<Served extends Host> {
  readonly sessions: Sessions;
  readonly #modern: ModernEdge;
  readonly #open = new Map<HttpOutlet, Served>();

  constructor(rules: SessionRules) {
    this.sessions = new Sessions(rules);
    this.#modern = new ModernEdge(rules.prefix);
  }

  /** How many requests await their reply. */
  get unanswered(): number {
    return this.#open.keys().reduce((count, outlet) => count + (outlet.isStanding ? 0 : 1), 0);
  }

  /** Everyone with a request, a stream or a held call. */
  hosts(): Set<Served> {
    return new Set([...this.#open.values(), ...(this.#modern.hosts() as Served[])]);
  }

  handle(request: Request, host: Served): Promise<Response> {
    return request.method === "POST" ? this.#post(request, host) : this.#getOrDelete(request, host);
  }

  keepAlive(quietMs: number): void {
    for (const outlet of this.#open.keys()) outlet.keepAlive(quietMs);
  }

  /** Ends a host's streams and held calls and, unless they may finish, its other calls. */
  expel(host: Served, reason: Failure, { callsMayFinish = false } = {}): void {
    this.#modern.expel(host, reason);
    for (const [outlet, own] of this.#open) {
      if (own === host && (outlet.isStanding || !callsMayFinish)) outlet.onInterrupt?.(reason);
    }
  }

  async #getOrDelete(request: Request, host: Served): Promise<Response> {
    if (!["GET", "DELETE"].includes(request.method) || !request.headers.has("mcp-session-id")) {
      const response = refuse(405, "Send MCP messages with POST. GET and DELETE need an Mcp-Session-Id.");
      response.headers.set("allow", "GET, POST, DELETE");
      return response;
    }
    const session = this.#sessionOf(request, host);
    if (session instanceof Response) return session;
    if (request.method === "GET") return this.#listen(request, host, session);
    this.sessions.end(session);
    return new Response(null, { status: 204 });
  }

  async #post(request: Request, host: Served): Promise<Response> {
    let json: Json;
    try {
      json = parseJson(await readBody(request, host.limits), host.limits);
    } catch (error) {
      if (!(error instanceof Failure)) return refuse(400, "The request's body broke off.");
      return error.code === "too_large"
        ? refuse(413, error.message)
        : refuse(400, error.message, noId, errorCodes.parseError);
    }
    const messages = readMessages(json);
    const [first] = messages;
    if (!first || !messages.every((message) => message !== undefined))
      return refuse(400, "The message is not JSON-RPC.");

    if (!json.isArray && isModern(first, request.headers)) {
      return first.kind === "request" ? this.#modernRequest(request, host, first) : accepted();
    }
    if (!json.isArray && first.kind === "request" && first.method === "initialize")
      return this.#initialize(host, first);

    const session = this.#sessionOf(request, host, first.kind === "request" ? first.id : noId);
    if (session instanceof Response) return session;
    if (json.isArray && session.version > "2025-03-26") return refuse(400, `${session.version} has no batches.`);
    for (const message of messages) if (message.kind !== "request") session.accept(message);
    const requests = messages.filter((message) => message.kind === "request");
    if (requests.length === 0) return accepted();
    const outlet = this.#outlet(request, host);
    const outlets = json.isArray ? splitOutlet(outlet, requests.length) : [];
    for (const [index, message] of requests.entries()) void session.request(message, host, outlets[index] ?? outlet);
    return outlet.response;
  }

  #modernRequest(request: Request, host: Served, message: RequestMessage): Promise<Response> {
    const outlet = this.#outlet(request, host);
    outlet.isStanding = message.method === "subscriptions/listen";
    outlet.watchCaller();
    void this.#modern.request(message, host, outlet, request.headers);
    return outlet.response;
  }

  async #initialize(host: Served, { id, params }: RequestMessage): Promise<Response> {
    let session: Session | undefined;
    try {
      session = this.sessions.open(host, params);
      return respond(200, responseText(id, await session.initialize(host)), { "mcp-session-id": session.id });
    } catch (error) {
      if (session) this.sessions.end(session);
      return respond(session ? 200 : 429, responseText(id, host.explain(error)));
    }
  }

  async #listen(request: Request, host: Served, session: Session): Promise<Response> {
    const backend = await host.backend(session);
    const outlet = this.#outlet(request, host);
    outlet.isStanding = true;
    session.listen(outlet, backend);
    outlet.watchCaller();
    if (outlet.keepAlive()) return outlet.response;
    session.dismissed();
    return refuse(406, "A GET must accept text/event-stream.");
  }

  #sessionOf({ headers }: Request, host: Served, id = noId): Session | Response {
    const sessionId = headers.get("mcp-session-id");
    if (sessionId === null)
      return refuse(400, "Send initialize first, then its Mcp-Session-Id with every request.", id);
    const session = this.sessions.find(sessionId, host);
    if (!session) return refuse(404, "The MCP session is unknown or has ended. Send initialize again.", id);
    const version = headers.get("mcp-protocol-version") ?? session.version;
    if (!legacyVersions.includes(version)) return refuse(400, `Unsupported MCP-Protocol-Version: ${version}`, id);
    session.lastUsed = Date.now();
    return session;
  }

  #outlet(request: Request, host: Served): HttpOutlet {
    const outlet = new HttpOutlet(request, this.#forget);
    this.#open.set(outlet, host);
    return outlet;
  }

  readonly #forget = (outlet: HttpOutlet): void => void this.#open.delete(outlet);
}

function isModern(message: Message, headers: Headers): boolean {
  if (message.kind === "response") return false;
  if (describesItself(message.params)) return true;
  if (message.method === "initialize" || headers.has("mcp-session-id")) return false;
  const version = headers.get("mcp-protocol-version");
  return version !== null && !legacyVersions.includes(version);
}

function refuse(status: number, message: string, id = noId, code: number = errorCodes.invalidRequest): Response {
  return respond(status, responseText(id, errorReply(code, message)));
}

function respond(status: number, text: string, headers?: Record<string, string>): Response {
  return new Response(text, { status, headers: { "content-type": "application/json", ...headers } });
}

function accepted(): Response {
  return new Response(null, { status: 202 });
}
