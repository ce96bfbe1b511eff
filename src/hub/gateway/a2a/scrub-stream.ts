import { nextTurn, Pace } from "../../../children/turns.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { pieceLength } from "../../../mcp/downstream/unsent.ts";
import { shortLength } from "../../../mcp/long-json.ts";
import type { Hold } from "../../../mcp/shares.ts";

interface LineRules {
  scrub(line: string): Promise<string>;
  maxBytes: number;
  /** Counts a long line from its arrival until the caller has read it. */
  hold: Hold;
}

/**
 * Scrubs a body a line at a time, since a secret may span two chunks but a JSON string never spans two lines. Lines
 * with no secret pass byte for byte. A chunk with no line end yields an empty one, which resets the silence timer.
 */
export async function* scrubStream(body: AsyncIterable<Uint8Array>, rules: LineRules): AsyncGenerator<Uint8Array> {
  using hold = rules.hold;
  const pace = new Pace();
  let held: Uint8Array[] = [];
  let heldBytes = 0;

  async function* release(): AsyncGenerator<Uint8Array> {
    const bytes = Buffer.concat(held);
    [held, heldBytes] = [[], 0];
    const text = bytes.toString();
    let scrubbed = "";
    for (const part of text.split(/([\r\n]+)/)) {
      const since = performance.now();
      const scrubbing = rules.scrub(part);
      if (pace.isSpent(since)) await Promise.all([scrubbing, nextTurn()]);
      scrubbed += await scrubbing;
    }
    const sent = scrubbed === text ? bytes : Buffer.from(scrubbed);
    for (let at = 0; at < sent.length; at += pieceLength) yield sent.subarray(at, at + pieceLength);
    hold.release();
  }

  for await (const chunk of body) {
    const afterLines = Math.max(chunk.lastIndexOf(0x0a), chunk.lastIndexOf(0x0d)) + 1;
    if (afterLines > 0) {
      held.push(chunk.subarray(0, afterLines));
      yield* release();
    } else {
      yield new Uint8Array();
    }
    held.push(chunk.subarray(afterLines));
    heldBytes += chunk.length - afterLines;
    if (heldBytes > rules.maxBytes) {
      throw new Failure("too_large", `The agent sent a line of over ${rules.maxBytes} bytes (maxMessageBytes).`);
    }
    if (heldBytes > shortLength) hold.take(chunk.length - afterLines);
  }
  yield* release();
}
