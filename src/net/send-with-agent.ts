import http from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { pipeline, Readable } from "node:stream";
import { type AddressRules, hostOf } from "./addresses.ts";
import { networkFailure } from "./failures.ts";
import { connectTimeoutMs, type OutgoingRequest } from "./fetch.ts";
import { headersFrom, toResponse } from "./reply.ts";
import { socketOptionsFor } from "./socket-options.ts";

/** One request and its reply over `node:http`, which can use a proxy and stream a body. */
export async function sendWithAgent(
  { url, method, headers, body, signal }: OutgoingRequest,
  rules: AddressRules,
): Promise<Response> {
  const socketOptions = await socketOptionsFor(url, rules).catch((error) => {
    throw networkFailure(url, error, false);
  });
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const secure = url.protocol === "https:";
    const request = (secure ? https : http).request({
      ...socketOptions,
      host: hostOf(url),
      port: url.port,
      path: url.pathname + url.search,
      method,
      headers: { ...headers, ...framingOf(body) },
    });

    let sent = false;
    let reply: http.IncomingMessage | undefined;
    const explain = (error: unknown): unknown => (signal?.aborted ? signal.reason : networkFailure(url, error, sent));
    const fail = (error: unknown): void => {
      clearTimeout(connecting);
      reject(explain(error));
      // Otherwise a body of no stated length would seem to end here.
      if (reply && !reply.complete) reply.destroy(error as Error);
      request.destroy();
    };
    const connecting = setTimeout(() => fail(new Error("the connection timed out")), connectTimeoutMs);
    const connected = (): void => {
      sent = true;
      clearTimeout(connecting);
    };
    const abort = (): void => fail(new Error("it was aborted"));
    signal?.addEventListener("abort", abort);

    request.on("socket", (socket: Socket) => {
      if (socket.connecting) socket.once(secure ? "secureConnect" : "connect", connected);
      else if (!socket.destroyed) connected();
    });
    request.on("error", fail);
    request.on("upgrade", (_, socket: Socket) => {
      socket.destroy();
      fail(new Error("it switched to another protocol"));
    });
    request.on("close", () => signal?.removeEventListener("abort", abort));
    request.on("response", (incoming) => {
      reply = incoming.on("error", () => {});
      const { statusCode: status = 0, statusMessage: statusText, rawHeaders } = reply;
      try {
        resolve(toResponse(method, { status, statusText, headers: headersFrom(rawHeaders) }, reply, explain));
      } catch (error) {
        fail(error);
      }
    });

    if (body instanceof ReadableStream) {
      request.flushHeaders();
      pipeline(Readable.from(body, { objectMode: false }), request, (error) => error && fail(error));
    } else request.end(body);
  });
}

/** By default `node:http` sends the body of a DELETE or GET with no Content-Length or Transfer-Encoding. */
function framingOf(body: OutgoingRequest["body"]): http.OutgoingHttpHeaders {
  if (body === undefined) return {};
  return body instanceof ReadableStream
    ? { "transfer-encoding": "chunked" }
    : { "content-length": Buffer.byteLength(body) };
}
