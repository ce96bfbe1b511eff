const newline = 0x0a;

/** How much of each end of an oversized line is kept: enough to find the id of a message. */
const endBytes = 128;

interface LineReader {
  maxBytes(): number;
  line(text: string): void;
  /** A line past the limit, with its middle left out. */
  oversized(ends: string): void;
}

/** Splits a byte stream into lines, holding no more than the limit however long a line is. */
export async function readLines(stream: AsyncIterable<Uint8Array>, reader: LineReader): Promise<void> {
  let parts: Buffer[] = [];
  let length = 0;

  const add = (part: Buffer): void => {
    parts.push(part);
    length += part.length;
    if (length <= reader.maxBytes()) return;
    const kept = Buffer.concat(parts);
    if (kept.length > 2 * endBytes) parts = [Buffer.concat([kept.subarray(0, endBytes), kept.subarray(-endBytes)])];
  };

  const endLine = (): void => {
    const text = (parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts)).toString().trim();
    const fits = length <= reader.maxBytes();
    parts = [];
    length = 0;
    if (!fits) reader.oversized(text);
    else if (text) reader.line(text);
  };

  for await (const bytes of stream) {
    const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    let start = 0;
    for (let end = chunk.indexOf(newline); end !== -1; end = chunk.indexOf(newline, start)) {
      add(chunk.subarray(start, end));
      endLine();
      start = end + 1;
    }
    if (start < chunk.length) add(chunk.subarray(start));
  }
  endLine();
}
