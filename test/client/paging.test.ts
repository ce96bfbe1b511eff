import { expect, test } from "bun:test";
import fc from "fast-check";
import { readAllPages } from "../../src/client/paging.ts";

test("every item is read once, whatever the page size, and with a total also from a server that sends short pages", async () => {
  const size = fc.integer({ min: 1, max: 12 });
  const property = fc.asyncProperty(
    fc.nat(50),
    size,
    fc.option(size, { nil: undefined }),
    async (length, pageSize, cap) => {
      const all = Array.from({ length }, (_, index) => index);
      const read = async (skip, take) => ({
        items: all.slice(skip, skip + Math.min(take, cap ?? take)),
        total: cap && length,
      });
      expect(await readAllPages(read, pageSize)).toEqual(all);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test("a server that ignores skip is not read for ever", async () => {
  expect(await readAllPages(async () => ({ items: [1, 2] }), 2)).toEqual([1, 2]);
});
