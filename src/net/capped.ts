import { Failure } from "../diagnostics/failure.ts";

/** Reads a whole body, and gives up as soon as it is known to be too large. `what` starts a sentence: "The document". */
export async function readCapped(
  { headers, body }: Request | Response,
  maxBytes: number,
  what: string,
): Promise<Uint8Array<ArrayBuffer>> {
  const tooLarge = (): Failure => new Failure("too_large", `${what} is larger than the limit of ${sizeOf(maxBytes)}.`);
  if (Number(headers.get("content-length")) > maxBytes) {
    await body?.cancel();
    throw tooLarge();
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}

export function sizeOf(bytes: number): string {
  return bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MiB` : `${bytes} bytes`;
}
