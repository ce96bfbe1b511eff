import { Failure } from "../diagnostics/failure.ts";

/** A response whose whole body arrived with its head, so that `chunksOf` needs no stream. */
export class WholeResponse extends Response {
  constructor(
    readonly arrived: Uint8Array<ArrayBuffer>,
    head: ResponseInit,
  ) {
    super(arrived, head);
  }
}

/** A body's bytes as they come. Making a stream of a short reply would take longer than the request did. */
export function chunksOf(source: Request | Response): Iterable<Uint8Array> | AsyncIterable<Uint8Array> {
  return source instanceof WholeResponse ? [source.arrived] : (source.body ?? []);
}

/** Reads a whole body, and gives up as soon as it is known to be too large. `what` starts a sentence: "The document". */
export async function readCapped(
  source: Request | Response,
  maxBytes: number,
  what: string,
  /** Counts the bytes against a user's share, and throws if they do not fit. */
  hold?: { take(bytes: number): void },
): Promise<Uint8Array<ArrayBuffer>> {
  if (Number(source.headers.get("content-length")) > maxBytes) {
    await source.body?.cancel();
    throw largerThan(maxBytes, what);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunksOf(source)) {
    size += chunk.length;
    if (size > maxBytes) throw largerThan(maxBytes, what);
    hold?.take(chunk.length);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}

export function largerThan(maxBytes: number, what: string): Failure {
  return new Failure("too_large", `${what} is larger than the limit of ${sizeOf(maxBytes)}.`);
}

export function sizeOf(bytes: number): string {
  return bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MiB` : `${bytes} bytes`;
}
