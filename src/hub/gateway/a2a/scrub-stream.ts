import { Failure } from "../../../diagnostics/failure.ts";
import type { Scrubber } from "../../../mcp/scrubber.ts";

/**
 * Scrubs a body a line at a time, since a secret may span two chunks but a JSON string never spans two lines. Lines
 * with no secret pass byte for byte.
 */
export function scrubStream(
  body: ReadableStream<Uint8Array>,
  scrubber: Scrubber,
  maxLineBytes: number,
): ReadableStream<Uint8Array> {
  if (scrubber.isEmpty) return body;
  let held: Uint8Array[] = [];
  let heldBytes = 0;
  const release = (controller: TransformStreamDefaultController<Uint8Array>): void => {
    const bytes = Buffer.concat(held);
    [held, heldBytes] = [[], 0];
    const text = bytes.toString();
    const scrubbed = text.replace(/[^\r\n]+/g, (line) => scrubber.text(line));
    if (bytes.length > 0) controller.enqueue(scrubbed === text ? bytes : Buffer.from(scrubbed));
  };
  return body.pipeThrough(
    new TransformStream({
      transform(chunk, controller) {
        const afterLines = Math.max(chunk.lastIndexOf(0x0a), chunk.lastIndexOf(0x0d)) + 1;
        if (afterLines > 0) {
          held.push(chunk.subarray(0, afterLines));
          release(controller);
        }
        held.push(chunk.subarray(afterLines));
        heldBytes += chunk.length - afterLines;
        if (heldBytes <= maxLineBytes) return;
        throw new Failure("too_large", `The agent sent a line of over ${maxLineBytes} bytes (maxMessageBytes).`);
      },
      flush: release,
    }),
  );
}
