import { nextTurn, Pace } from "../children/turns.ts";
import { Arrival, type Intake } from "./intake.ts";
import { longBytes, takeText } from "./long-text.ts";

const newline = 0x0a;

/** How much of each end of an oversized line is kept: enough to find the id of a message. */
const endBytes = 128;

interface LineReader {
  maxBytes(): number;
  intake?: Intake;
  /** If it returns a promise, the next line waits for it. */
  line(text: string): unknown;
  /** A line past the limit, with its middle left out. */
  oversized(ends: string): void;
}

/** Splits a byte stream into lines, holding no more than the limit however long a line is. */
export async function readLines(stream: AsyncIterable<Uint8Array>, reader: LineReader): Promise<void> {
  const pace = new Pace();
  using arrival = new Arrival(reader.intake);
  let parts: Buffer[] = [];
  let length = 0;

  const add = (part: Buffer): void => {
    parts.push(part);
    length += part.length;
    if (length <= reader.maxBytes()) return;
    const kept = Buffer.concat(parts);
    if (kept.length > 2 * endBytes) parts = [Buffer.concat([kept.subarray(0, endBytes), kept.subarray(-endBytes)])];
  };

  const deliver = (text: string, size: number): unknown =>
    size <= reader.maxBytes() ? text && reader.line(text) : reader.oversized(text);

  const endLine = (): unknown => {
    const [line, size] = [parts, length];
    parts = [];
    length = 0;
    if (size > longBytes) return takeText(line).then((text) => deliver(text.trim(), size));
    return deliver((line.length === 1 && line[0] ? line[0] : Buffer.concat(line)).toString().trim(), size);
  };

  for await (const bytes of stream) {
    const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    for (let start = 0; start < chunk.length; ) {
      const since = performance.now();
      const end = chunk.indexOf(newline, start);
      add(chunk.subarray(start, end < 0 ? undefined : end));
      const pending = end < 0 ? arrival.grew(chunk.length - start) : endLine();
      const isSpent = pace.isSpent(since);
      if (pending instanceof Promise) await pending;
      if (end >= 0) arrival.ended();
      if (isSpent) await nextTurn();
      start = end < 0 ? chunk.length : end + 1;
    }
  }
  await endLine();
}
