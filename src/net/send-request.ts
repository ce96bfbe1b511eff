import http from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { pipeline, Readable, type Transform } from "node:stream";
import zlib from "node:zlib";
import { hostOf } from "./addresses.ts";
import { networkFailure } from "./failures.ts";
import type { SocketOptions } from "./socket-options.ts";

export interface OutgoingRequest {
  url: URL;
  method: string;
  headers: Headers;
  body?: string | Uint8Array | ReadableStream<Uint8Array>;
  signal?: AbortSignal | null;
}

const connectTimeoutMs = 10_000;

const decompressors: Record<string, () => Transform> = {
  gzip: zlib.createGunzip,
  deflate: zlib.createInflate,
  br: zlib.createBrotliDecompress,
  zstd: zlib.createZstdDecompress,
};

/**
 * One request and its reply, over `node:http`. Bun's `fetch` allows a process only 256 requests at once, and cannot be
 * told which address to connect to.
 */
export function sendRequest(
  { url, method, headers, body, signal }: OutgoingRequest,
  socketOptions: SocketOptions,
): Promise<Response> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const secure = url.protocol === "https:";
    const request = (secure ? https : http).request({
      ...socketOptions,
      host: hostOf(url),
      port: url.port,
      path: url.pathname + url.search,
      method,
      headers: { ...headers.toJSON(), ...framingOf(body) },
    });

    let sent = false;
    const explain = (error: unknown): unknown => (signal?.aborted ? signal.reason : networkFailure(url, error, sent));
    const fail = (error: unknown): void => {
      clearTimeout(connecting);
      reject(explain(error));
      request.destroy();
    };
    const connecting = setTimeout(() => fail(new Error("the connection timed out")), connectTimeoutMs);
    const connected = (): void => {
      sent = true;
      clearTimeout(connecting);
    };
    const abort = (): void => fail(signal?.reason);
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
    request.on("response", (reply) => {
      try {
        resolve(toResponse(reply, method, explain));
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

function toResponse(reply: http.IncomingMessage, method: string, explain: (error: unknown) => unknown): Response {
  const { statusCode: status = 0, statusMessage: statusText, rawHeaders } = reply;
  const headers = new Headers();
  for (let at = 0; at < rawHeaders.length; at += 2) headers.append(rawHeaders[at] ?? "", rawHeaders[at + 1] ?? "");
  if (method === "HEAD" || [204, 205, 304].includes(status) || headers.get("content-length") === "0") {
    reply.on("error", () => {}).resume();
    return new Response(null, { status, statusText, headers });
  }

  const encoding = headers.get("content-encoding")?.toLowerCase() ?? "";
  const decompressor = Object.hasOwn(decompressors, encoding) ? decompressors[encoding]?.() : undefined;
  if (decompressor) {
    headers.delete("content-encoding");
    headers.delete("content-length");
  }
  const source = decompressor ? pipeline(reply, decompressor, () => {}) : reply;
  return new Response(toWebStream(source, explain), { status, statusText, headers });
}

/** Reads a little ahead, so that a short body that nobody reads still frees its socket. */
function toWebStream(source: Readable, explain: (error: unknown) => unknown): ReadableStream<Uint8Array> {
  let cancelled = false;
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        source.on("data", (chunk: Uint8Array) => {
          if (cancelled) return;
          controller.enqueue(chunk);
          if ((controller.desiredSize ?? 0) <= 0) source.pause();
        });
        source.on("end", () => cancelled || controller.close());
        source.on("error", (error) => controller.error(explain(error)));
      },
      pull: () => void source.resume(),
      cancel() {
        cancelled = true;
        source.destroy();
      },
    },
    { highWaterMark: 4 },
  );
}
