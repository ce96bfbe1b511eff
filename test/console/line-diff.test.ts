import { expect, test } from "bun:test";
import fc from "fast-check";
import { diffLines, folded } from "../../src/console/tools/line-diff.ts";

const without = (lines, change) => lines.filter((line) => line.change !== change).map(({ text }) => text);

test("a diff holds both texts whole", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "c", ""), { maxLength: 12 });
  const holdsBoth = fc.property(lines, lines, (before, after) => {
    const diff = diffLines(before, after);
    expect(without(diff, "added")).toEqual(before);
    expect(without(diff, "removed")).toEqual(after);
  });
  fc.assert(holdsBoth, { seed: 7, numRuns: 500 });
});

test("what lies between two changes stays as it is", () => {
  const diff = diffLines([..."xabcy"], [..."1abc2"]);
  expect(diff.map(({ change, text }) => ({ same: "", added: "+", removed: "-" })[change] + text).join(" ")).toBe(
    "-x +1 a b c -y +2",
  );
});

test("only three lines around each change are kept", () => {
  const shown = folded(diffLines([..."abcdeXfghijklmnYo"], [..."abcdefghijklmno"]));
  expect(shown.map((line) => (typeof line === "number" ? line : line.text)).join("")).toBe("2cdeXfgh3lmnYo");
});

test("two huge definitions are shown as replaced", () => {
  const lines = (prefix) => Array.from({ length: 50_000 }, (_, index) => prefix + index);
  expect(diffLines(lines("a"), lines("b"))).toHaveLength(100_000);
});
