import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../diagnostics/failure.ts";
import { WholeResponse } from "../../net/capped.ts";
import { ChurnMap } from "../../net/churn-map.ts";
import { readBody } from "../body.ts";
import { SessionRefused, Undelivered, UpstreamFailure } from "../failures.ts";
import { errorCodes, parseJson } from "../message.ts";
import { carriesMessage, isEventStream, type ResumePoint, readEvents } from "./events.ts";
import { type Remote, refusal, signInRequired, unreachable } from "./remote.ts";
import type { Receiver, Transport } from "./transport.ts";

const defaultRetryMs = 1000;
const shortestRetryMs = 100;
const longestRetryMs = 30_000;
const closeTimeoutMs = 2000;
const pingTimeoutMs = 5000;
const pingText = '{"jsonrpc":"2.0","id":"session-check","method":"ping"}';

/** These statuses mean "try later", and do not show whether the session still exists. */
const busyStatuses = new Set([408, 429, 502, 503, 504]);

/** Streamable HTTP, of either era: each message is a POST, and a request's reply comes on its own response. */
export class StreamableTransport implements Transport {
  readonly takesHeaders = true;
  /** The headers of a legacy session. */
  readonly #session: Record<string, string> = {};
  readonly #url: URL;
  readonly #requests = new ChurnMap<number, AbortController>();
  readonly #closed = new AbortController();

  constructor(
    private readonly remote: Remote,
    private readonly receiver: Receiver,
  ) {
    this.#url = new URL(remote.url);
  }

  request(id: number, text: string, headers?: Record<string, string>): void {
    const controller = new AbortController();
    this.#requests.set(id, controller);
    this.#exchange(id, text, headers, controller.signal).then(
      () => this.#requests.delete(id),
      (error) => {
        this.#requests.delete(id);
        this.receiver.fail(id, unreachable(this.remote, error));
      },
    );
  }

  async send(text: string): Promise<void> {
    const response = await this.#post(text, undefined, this.#closed.signal);
    await response.body?.cancel();
  }

  cancel(id: number, notice: string): void {
    this.#requests.get(id)?.abort();
    // A modern server takes the closed stream as the cancellation. A legacy one needs the notification.
    if (this.#session["mcp-protocol-version"]) this.send(notice).catch(() => {});
  }

  useVersion(version: string): void {
    this.#session["mcp-protocol-version"] = version;
  }

  /** Resolves once the server has answered the first GET, with any status. */
  listen(): Promise<void> {
    return new Promise((onConnected) => void this.#keepListening(onConnected).catch(() => {}));
  }

  async close(): Promise<void> {
    this.#closed.abort();
    for (const controller of this.#requests.values()) controller.abort();
    if (!this.#session["mcp-session-id"]) return;
    await this.remote
      .fetch(this.#url, { method: "DELETE", headers: this.#session, signal: AbortSignal.timeout(closeTimeoutMs) })
      .then((response) => response.body?.cancel())
      .catch(() => {});
  }

  async #exchange(id: number, text: string, headers: object | undefined, signal: AbortSignal): Promise<void> {
    // An `initialize` that was refused may have been given a session all the same.
    if (!this.#session["mcp-protocol-version"]) delete this.#session["mcp-session-id"];
    let response: Response;
    try {
      response = await this.#post(text, headers, signal);
    } catch (error) {
      throw isSignInFailure(error) ? await this.#diagnose(error, 401) : error;
    }
    const sessionId = response.headers.get("mcp-session-id");
    if (sessionId && !headers && response.ok) this.#session["mcp-session-id"] ??= sessionId;

    if (!response.ok || !isEventStream(response)) {
      const body = await readBody(response, this.receiver.limits, this.receiver.intake);
      if (!response.ok && !(await this.#isAnswer(id, response.status, body)))
        throw await this.#diagnose(refusal(this.remote, response, body), response.status);
      if (this.#hasSession && blamesSession(body)) await this.#checkSession(response, body);
      if (body) await this.receiver.receive(body, id);
      if (!this.receiver.isWaitingFor(id)) return;
      throw new UpstreamFailure(`The server answered HTTP ${response.status} without an MCP reply.`);
    }

    // A legacy server may close the stream in mid-call, and expect a GET that resumes it.
    for (const position: ResumePoint = {}; isEventStream(response); response = await this.#get(position, signal)) {
      await this.#read(response, position, id).catch((error) => {
        if (!position.lastEventId || error?.code === "too_large") {
          throw unreachable(this.remote, error, "The connection to the server broke during the call.");
        }
      });
      if (!this.receiver.isWaitingFor(id)) return;
      if (headers || !position.lastEventId) break;
      await pause(position, 0, signal);
    }
    if (!response.bodyUsed) await response.body?.cancel();
    throw new UpstreamFailure("The server ended its stream without a reply.");
  }

  get #hasSession(): boolean {
    return "mcp-session-id" in this.#session && "mcp-protocol-version" in this.#session;
  }

  /**
   * A forgotten session should get 404, but servers also answer 400, 401, 403, 410 or 500, as they might to a call that
   * ran. A ping tells the two apart: if it is refused in the same way, the request never got as far as a tool.
   */
  async #diagnose(failure: Failure, status: number): Promise<Failure> {
    if (!this.#hasSession || status === 404 || busyStatuses.has(status)) return failure;
    const ping = await this.#ping();
    if (ping?.status === status && status < 500) return new SessionRefused(failure);
    // The server may have crashed in the call, so only the next one gets a new session.
    if (ping && ping.status >= 400 && !busyStatuses.has(ping.status)) this.receiver.sessionExpired();
    return failure instanceof Undelivered ? new UpstreamFailure(failure.summary, failure.circumstances) : failure;
  }

  /** The same test, for a server that reports a forgotten session in a JSON-RPC error. */
  async #checkSession(response: Response, body: string): Promise<void> {
    const ping = await this.#ping();
    if (ping?.status !== response.status || !blamesSession(ping.body)) return;
    if (response.status < 500) throw new SessionRefused(refusal(this.remote, response, body));
    this.receiver.sessionExpired();
  }

  /** How the server answers a ping in this session. Undefined if that shows nothing. */
  async #ping(): Promise<{ status: number; body: string } | undefined> {
    try {
      const signal = AbortSignal.any([this.#closed.signal, AbortSignal.timeout(pingTimeoutMs)]);
      const response = await this.#post(pingText, undefined, signal);
      if (isEventStream(response)) return void (await response.body?.cancel());
      const body = await readBody(response, this.receiver.limits);
      const lacksPing = body.includes(String(errorCodes.methodNotFound)) && !blamesSession(body);
      return lacksPing ? undefined : { status: response.status, body };
    } catch (error) {
      return isSignInFailure(error) ? { status: 401, body: "" } : undefined;
    }
  }

  /** Whether the body of an HTTP error is a reply to the request, rather than a session error. */
  async #isAnswer(id: number, status: number, body: string): Promise<boolean> {
    if (status === 401 || status === 403) return false;
    const json = await Promise.try(parseJson, body, this.receiver.limits).catch(() => undefined);
    const code = json?.get("error")?.get("code")?.number;
    if (json?.get("id")?.number !== id || code === undefined || code === errorCodes.unsupportedVersion) return false;
    // An internal error may come from a tool that ran and mentions some other "session".
    if (!this.#session["mcp-session-id"] || code === errorCodes.internalError) return true;
    return status !== 404 && !(status === 400 && /session|not initialized/i.test(body));
  }

  async #keepListening(onConnected: () => void): Promise<void> {
    const { signal } = this.#closed;
    const position: ResumePoint = {};
    for (let failures = 0, wasOpen = false; !signal.aborted; failures++) {
      const response = await this.#get(position, signal).catch((error) =>
        wasOpen && isSignInFailure(error) ? new Response(null, { status: 401 }) : undefined,
      );
      onConnected();
      if (response?.ok && isEventStream(response)) {
        wasOpen = true;
        failures = 0;
        await this.#read(response, position).catch(() => {});
      } else if (response) {
        await response.body?.cancel();
        if (wasOpen && (await this.#endsSession(response.status))) this.receiver.sessionExpired();
        // 409: the server has not noticed yet that the last stream is gone.
        if (response.status < 500 && response.status !== 409) return;
      }
      await pause(position, failures, signal);
    }
  }

  /** Whether this answer, to the GET that reopens the stream, means that the session is gone. */
  async #endsSession(status: number): Promise<boolean> {
    if (status === 400 || status === 404) return true;
    return this.#hasSession && status > 400 && !busyStatuses.has(status) && (await this.#ping())?.status === status;
  }

  #read(response: Response, position: ResumePoint, during?: number): Promise<void> {
    return readEvents(
      response,
      this.receiver,
      async (event) => {
        // Some HTTP+SSE servers open their stream whatever the method.
        if (event.event === "endpoint") throw new Undelivered("The server speaks HTTP+SSE.");
        if (carriesMessage(event)) await this.receiver.receive(event.data, during);
        const isOpen = !(response instanceof WholeResponse);
        if (isOpen && during !== undefined && !this.receiver.isWaitingFor(during)) this.#release(during);
      },
      position,
    );
  }

  /** A server should end the stream after the reply, which keeps the socket reusable. One that does not is cut off. */
  #release(id: number): void {
    setTimeout(() => this.#requests.get(id)?.abort(), closeTimeoutMs).unref();
  }

  #post(body: string, headers: object | undefined, signal: AbortSignal): Promise<Response> {
    const accept = "application/json, text/event-stream";
    return this.remote.fetch(this.#url, {
      method: "POST",
      headers: { "content-type": "application/json", accept, ...this.#session, ...headers },
      body,
      signal,
    });
  }

  #get({ lastEventId }: ResumePoint, signal: AbortSignal): Promise<Response> {
    const resume = lastEventId ? { "last-event-id": lastEventId } : undefined;
    return this.remote.fetch(this.#url, {
      headers: { accept: "text/event-stream", ...this.#session, ...resume },
      signal,
    });
  }
}

/** A connection's `fetch` throws this in place of a 401 that no token mends. */
function isSignInFailure(error: unknown): error is Failure {
  return error instanceof Failure && error.details.reason === signInRequired;
}

function blamesSession(body: string): boolean {
  return (
    body.length < 1000 &&
    /"error"\s*:/.test(body) &&
    !body.includes('"result"') &&
    /session(?!-check)|not initialized/i.test(body)
  );
}

/** Waits for the server's `retry` interval, within bounds, doubled for each failure. */
function pause({ retryMs = defaultRetryMs }: ResumePoint, failures: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.min(Math.max(retryMs, shortestRetryMs) * 2 ** failures, longestRetryMs), undefined, { signal });
}
