import { expect, test } from "bun:test";
import fc from "fast-check";
import { readLines } from "../../src/mcp/lines.ts";
import { readEvents } from "../../src/mcp/transports/events.ts";
import { chunked, chunkSizes } from "../support/chunks.ts";

const seeded = { seed: 4, numRuns: 200 };
const lines = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "😀", "{", '"'), minLength: 1, maxLength: 40 }));
const breaks = fc.constantFrom("\n", "\r\n");

async function read(text: string, sizes: number[], maxBytes: number) {
  const seen: (string | { oversized: string })[] = [];
  await readLines(ReadableStream.from(chunked(text, sizes)), {
    maxBytes: () => maxBytes,
    line: (line) => seen.push(line),
    oversized: (ends) => seen.push({ oversized: ends }),
  });
  return seen;
}

test("any chunking gives the same lines", async () => {
  await fc.assert(
    fc.asyncProperty(lines, breaks, chunkSizes, async (sent, end, sizes) => {
      expect(await read(sent.join(end), sizes, 1000)).toEqual(sent);
    }),
    seeded,
  );
});

test("of a line past the limit only the ends are kept, and its neighbours are whole", async () => {
  await fc.assert(
    fc.asyncProperty(chunkSizes, async (sizes) => {
      const ends = { oversized: `<${"x".repeat(254)}>` };
      expect(await read(`before\n<${"x".repeat(2000)}>\nafter\n`, sizes, 500)).toEqual(["before", ends, "after"]);
    }),
    { ...seeded, numRuns: 30 },
  );
});

test("any chunking gives the same events", async () => {
  await fc.assert(
    fc.asyncProperty(lines, breaks, chunkSizes, async (sent, end, sizes) => {
      const text = sent.map((data) => `: alive${end}id: 1${end}data: ${data}${end}${end}`).join("");
      const seen: string[] = [];
      const limits = { messageBytes: 1000, nesting: 256, silenceMs: 1000 };
      await readEvents(new Response(ReadableStream.from(chunked(text, sizes))), { limits }, ({ data }) =>
        seen.push(data),
      );
      expect(seen).toEqual(sent);
    }),
    seeded,
  );
});
