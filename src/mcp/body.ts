import { Failure } from "../diagnostics/failure.ts";
import { type Limits, tooLarge } from "./message.ts";

/** The text of an HTTP body. Throws a Failure as soon as it is known to be past the limit. */
export async function readBody(source: Request | Response, limits: Limits): Promise<string> {
  const declared = source.headers.get("content-length");
  if (Number(declared) > limits.messageBytes) throw tooLarge(limits);
  // A reply may have been decompressed, so only a request's declared length can be trusted.
  if (declared !== null && source instanceof Request) return source.text();
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of source.body ?? []) {
    length += chunk.length;
    if (length > limits.messageBytes) throw tooLarge(limits);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** The same for a caller's request, but a Failure is returned: the endpoint words it as a JSON-RPC error. */
export function readRequest(request: Request, limits: Limits): Promise<string | Failure> {
  return readBody(request, limits).catch((error) =>
    error instanceof Failure ? error : new Failure("invalid_argument", "The request's body broke off."),
  );
}
