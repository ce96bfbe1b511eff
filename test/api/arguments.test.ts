import { expect, test } from "bun:test";
import fc from "fast-check";
import { joinArguments, splitArguments } from "../../src/api/arguments.ts";

test("any arguments come back exactly as they were joined", () => {
  const argument = fc.string({ unit: fc.constantFrom("a", " ", "\t", "\n", '"', "'", "\\", "$", "é", "-") });
  fc.assert(
    fc.property(fc.array(argument), (args) => {
      expect(splitArguments(joinArguments(args))).toEqual(args);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  [["-y", "@some/server"], "-y @some/server"],
  [["C:\\Program Files\\app\\", "x"], '"C:\\Program Files\\app\\" x'],
  [['{"a": 1}'], `'{"a": 1}'`],
  [[""], '""'],
])("%j is written %s", (args, line) => expect(joinArguments(args)).toBe(line));

test("a Windows path keeps its backslashes, and an open quote is refused", () => {
  expect(splitArguments("C:\\tools\\new  --dir='My Files'")).toEqual(["C:\\tools\\new", "--dir=My Files"]);
  expect(splitArguments('say "hello')).toBeUndefined();
});
