// A small HTTP/1.1 client for requests that need no proxy and whose body is in memory. `node:http` takes longer for one
// request than all the rest of a tool call does, so only its parser is used here.

import { HTTPParser } from "node:_http_common";
import net from "node:net";
import { Readable } from "node:stream";
import { type AddressRules, checkedLookup, hostOf } from "./addresses.ts";
import { networkFailure } from "./failures.ts";
import { connectTimeoutMs, keepAliveMs, type OutgoingRequest } from "./fetch.ts";
import { headersFrom, type ReplyHead, toResponse } from "./reply.ts";

export interface OrdinaryRequest extends OutgoingRequest {
  body?: string | Uint8Array;
}

/** A longer body is not worth copying to send it in one write with the head. */
const shortBodyLength = 16 * 1024;
const sweepMs = 1000;
/** How long a request may go on being sent after its reply. A socket's own timeout never fires while it has data. */
const lateUploadMs = 60_000;

/** By origin and trust, so that a request that may not reach private addresses never gets a socket that does. */
const idle = new Map<string, Connection[]>();

setInterval(closeExpired, sweepMs).unref();

/** One request and its reply, on a connection that is kept for the next. */
export function sendDirectly(request: OrdinaryRequest, rules: AddressRules): Promise<Response> {
  const { url } = request;
  const pool = `${rules.allowPrivate(hostOf(url))} ${url.origin}`;
  const connections = idle.get(pool);
  for (let connection = connections?.pop(); connection; connection = connections?.pop()) {
    if (connection.isUsable) return connection.send(request);
    connection.close();
  }
  return sendOnNewConnection(request, rules, pool);
}

async function sendOnNewConnection(request: OrdinaryRequest, rules: AddressRules, pool: string): Promise<Response> {
  const { url, signal } = request;
  let socket: net.Socket;
  try {
    signal?.throwIfAborted();
    socket = await dial(request, rules);
  } catch (error) {
    throw signal?.aborted ? signal.reason : networkFailure(url, error, false);
  }
  return new Connection(socket, pool).send(request);
}

function closeExpired(): void {
  for (const [pool, connections] of idle) {
    for (const connection of connections) if (!connection.isUsable) connection.close();
    const usable = connections.filter(({ isUsable }) => isUsable);
    if (usable.length > 0) idle.set(pool, usable);
    else idle.delete(pool);
  }
}

function dial({ url, signal }: OutgoingRequest, rules: AddressRules): Promise<net.Socket> {
  const [host, isSecure] = [hostOf(url), url.protocol === "https:"];
  const options = { host, port: Number(url.port) || (isSecure ? 443 : 80), lookup: checkedLookup(host, rules) };
  const socket = isSecure
    ? process.getBuiltinModule("node:tls").connect({ ...options, servername: net.isIP(host) ? undefined : host })
    : net.connect(options);
  const { promise, resolve, reject } = Promise.withResolvers<net.Socket>();
  const giveUp = (): void => {
    reject(new Error("the connection timed out"));
    socket.destroy();
  };
  const timer = setTimeout(giveUp, connectTimeoutMs);
  signal?.addEventListener("abort", giveUp);
  socket.on("error", reject);
  socket.once(isSecure ? "secureConnect" : "connect", () => resolve(socket.setNoDelay().setKeepAlive(true, 1000)));
  return promise.finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  });
}

/** A request that has been sent, and its reply so far. */
interface Exchange {
  request: OrdinaryRequest;
  response: PromiseWithResolvers<Response>;
  rawHeaders: string[];
  head?: ReplyHead;
  /** The parts of the body in the latest read. */
  chunks: Buffer<ArrayBuffer>[];
  /** Made only if the body does not arrive with the head. */
  body?: Readable;
  isComplete: boolean;
}

/** HTTP/1.1 on one socket, an exchange at a time. */
class Connection {
  readonly #parser = new HTTPParser();
  #exchange?: Exchange;
  /** How long it may stay idle after this exchange. At 0, it is not used again. */
  #keepMs = 0;
  #idleSince = 0;

  constructor(
    private readonly socket: net.Socket,
    private readonly pool: string,
  ) {
    const parser = this.#parser;
    parser.initialize(HTTPParser.RESPONSE, {});
    parser[HTTPParser.kOnMessageBegin] = () => {
      // `#takeHead` sets it again, but only for the reply that is due. So an extra reply ends the connection.
      this.#keepMs = 0;
    };
    parser[HTTPParser.kOnHeaders] = (rawHeaders) => {
      if (!this.#exchange?.head) this.#exchange?.rawHeaders.push(...rawHeaders);
    };
    parser[HTTPParser.kOnHeadersComplete] = (_major, _minor, raw = [], _method, _url, status, text, _up, keepsAlive) =>
      this.#takeHead(status, text, raw, keepsAlive);
    parser[HTTPParser.kOnBody] = (chunk) => {
      if (!this.#exchange?.isComplete) this.#exchange?.chunks.push(chunk as Buffer<ArrayBuffer>);
    };
    parser[HTTPParser.kOnMessageComplete] = () => {
      if (this.#exchange?.head) this.#exchange.isComplete = true;
    };
    socket.on("data", (bytes: Buffer) => this.#read(bytes));
    socket.on("end", () => this.#read());
    socket.on("error", (error) => this.#fail(error));
    socket.on("close", () => this.#fail(new Error("the connection was closed")));
  }

  get isUsable(): boolean {
    return !this.socket.destroyed && performance.now() - this.#idleSince < this.#keepMs;
  }

  send(request: OrdinaryRequest): Promise<Response> {
    const response = Promise.withResolvers<Response>();
    this.#exchange = { request, response, rawHeaders: [], chunks: [], isComplete: false };
    request.signal?.addEventListener("abort", this.#abort);
    if (request.signal?.aborted) this.#abort();
    else for (const part of encode(request)) this.socket.ref().write(part);
    return response.promise;
  }

  close(): void {
    this.socket.destroy();
  }

  /** With no bytes, the server has closed its end. */
  #read(bytes?: Buffer): void {
    const exchange = this.#exchange;
    try {
      const outcome = exchange && (bytes ? this.#parser.execute(bytes) : this.#parser.finish());
      if (!exchange || !bytes || outcome instanceof Error) this.#keepMs = 0;
      if (exchange?.head) this.#passOn(exchange, exchange.head);
      if (exchange?.isComplete) this.#release(exchange);
      else if (bytes && outcome instanceof Error) this.#fail(new Error(`${outcome.message}: ${outcome.reason}`));
      else if (!exchange || !bytes) this.close();
    } catch (error) {
      this.#fail(error);
    }
  }

  #takeHead(status: number, statusText: string, rawHeaders: string[], keepsAlive: boolean): number {
    const exchange = this.#exchange;
    if (!exchange || exchange.head) return 0;
    if (status === 101) throw new Error("it switched to another protocol");
    const headers = headersFrom(exchange.rawHeaders.splice(0).concat(rawHeaders));
    // An interim reply, such as 103 Early Hints, is followed by the real one.
    if (status < 200) return 0;
    exchange.head = { status, statusText, headers };
    const statedSeconds = /timeout=(\d+)/.exec(headers.get("keep-alive") ?? "")?.[1] ?? Infinity;
    this.#keepMs = keepsAlive ? Math.min(keepAliveMs, (Number(statedSeconds) - 1) * 1000) : 0;
    // 1 tells the parser that no body follows.
    return exchange.request.method === "HEAD" ? 1 : 0;
  }

  #passOn(exchange: Exchange, head: ReplyHead): void {
    const { request, response, isComplete } = exchange;
    const chunks = exchange.chunks.splice(0);
    const bytes = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
    if (!exchange.body) {
      if (!isComplete) exchange.body = this.#bodyOf(exchange);
      response.resolve(toResponse(request.method, head, exchange.body ?? bytes, (error) => explain(request, error)));
    }
    if (bytes.length > 0 && exchange.body?.push(bytes) === false && !isComplete) this.socket.pause();
    if (isComplete) exchange.body?.push(null);
  }

  /** The socket may be serving another exchange by the time that the body's last chunks are read. */
  #bodyOf(exchange: Exchange): Readable {
    return new Readable({
      read: () => void (this.#exchange === exchange && this.socket.resume()),
      destroy: (error, done) => {
        if (this.#exchange === exchange) this.close();
        done(error);
      },
    }).on("error", () => {});
  }

  #release({ head }: Exchange): void {
    this.#endExchange();
    this.#idleSince = performance.now();
    if (this.socket.writableLength === 0 && this.isUsable) {
      this.socket.unref();
      idle.getOrInsert(this.pool, []).push(this);
    } else if (this.socket.writableLength > 0 && head && head.status < 300) {
      // The server accepted the request before reading all of it, so it still gets the rest.
      this.socket.destroySoon();
      setTimeout(() => this.close(), lateUploadMs).unref();
    } else this.close();
  }

  #fail(error: unknown): void {
    const exchange = this.#endExchange();
    this.close();
    exchange?.response.reject(explain(exchange.request, error));
    exchange?.body?.destroy(error as Error);
  }

  readonly #abort = (): void => this.#fail(new Error("it was aborted"));

  #endExchange(): Exchange | undefined {
    const exchange = this.#exchange;
    this.#exchange = undefined;
    exchange?.request.signal?.removeEventListener("abort", this.#abort);
    return exchange;
  }
}

function explain({ url, signal }: OutgoingRequest, error: unknown): unknown {
  return signal?.aborted ? signal.reason : networkFailure(url, error, true);
}

/** Nothing is escaped here: `outbound.ts` has checked the method and the headers. */
function encode({ url, method, headers, body }: OrdinaryRequest): (string | Uint8Array)[] {
  let head = `${method} ${url.pathname}${url.search} HTTP/1.1\r\nHost: ${url.host}\r\nConnection: keep-alive\r\n`;
  for (const name in headers) head += `${name}: ${headers[name]}\r\n`;
  const content = body ?? "";
  const hasLength = body !== undefined || /^(?:POST|PUT|PATCH)$/.test(method);
  head += hasLength ? `content-length: ${Buffer.byteLength(content)}\r\n\r\n` : "\r\n";
  // A string is written as UTF-8, but the head must be Latin-1. The two agree only on ASCII.
  const isOneText = typeof content === "string" && content.length < shortBodyLength && !/[\x80-\xff]/.test(head);
  return isOneText ? [head + content] : [Buffer.from(head, "latin1"), content];
}
