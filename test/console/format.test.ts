import { expect, test } from "bun:test";
import { spellInvisibles } from "../../src/console/ui/format.ts";

test.each([
  ["a change of direction", "202e"],
  ["a tag", "e0041"],
  ["a variation selector", "e0100"],
  ["a Hangul filler", "3164"],
  ["an annotation mark", "fff9"],
])("%s is spelled out, and ordinary text is not", (_, hex) => {
  expect(spellInvisibles(`é 日${String.fromCodePoint(Number.parseInt(hex, 16))}`)).toBe(`é 日\\u{${hex}}`);
});
