import { Failure } from "../diagnostics/failure.ts";

/** Reads a whole body, and gives up as soon as it is known to be too large. `what` starts a sentence: "The document". */
export async function readCapped(
  { headers, body }: Request | Response,
  maxBytes: number,
  what: string,
  /** Counts the bytes against a user's share, and throws if they do not fit. */
  hold?: { take(bytes: number): void },
): Promise<Uint8Array<ArrayBuffer>> {
  if (Number(headers.get("content-length")) > maxBytes) {
    await body?.cancel();
    throw largerThan(maxBytes, what);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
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
