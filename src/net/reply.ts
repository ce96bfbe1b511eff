import { pipeline, Readable, type Transform } from "node:stream";
import zlib from "node:zlib";
import { WholeResponse } from "./capped.ts";

export interface ReplyHead {
  status: number;
  statusText?: string;
  headers: Headers;
}

const decompressors = new Map<string | undefined, () => Transform>([
  ["gzip", zlib.createGunzip],
  ["deflate", zlib.createInflate],
  ["br", zlib.createBrotliDecompress],
  ["zstd", zlib.createZstdDecompress],
]);

/** `raw` has names and values in turn. */
export function headersFrom(raw: string[]): Headers {
  const headers = new Headers();
  for (let at = 0; at < raw.length; at += 2) headers.append(raw[at] ?? "", raw[at + 1] ?? "");
  return headers;
}

/** A reply to a request of `method`, as `fetch` would give it. `explain` words the error of a body that breaks off. */
export function toResponse(
  method: string,
  head: ReplyHead,
  body: Uint8Array<ArrayBuffer> | Readable,
  explain: (error: unknown) => unknown,
): Response {
  const { status, headers } = head;
  if (method === "HEAD" || [204, 205, 304].includes(status) || headers.get("content-length") === "0") {
    if (body instanceof Readable) body.on("error", () => {}).resume();
    return new Response(null, head);
  }
  const decompressor = decompressors.get(headers.get("content-encoding")?.toLowerCase());
  if (!decompressor) {
    return body instanceof Readable ? new Response(toWebStream(body, explain), head) : new WholeResponse(body, head);
  }
  headers.delete("content-encoding");
  headers.delete("content-length");
  const source = pipeline(body instanceof Readable ? body : [body], decompressor(), () => {});
  return new Response(toWebStream(source, explain), head);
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
