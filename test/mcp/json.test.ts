import { expect, test } from "bun:test";
import fc from "fast-check";
import { Json } from "../../src/mcp/json.ts";
import { nestsDeeperThan } from "../../src/mcp/json-scan.ts";

const seeded = { seed: 4, numRuns: 300 };
const awkward = fc.string({ unit: fc.constantFrom('"', "\\", "{", "]", ",", ":", " ", "\n", "é", "😀", "a") });
const objects = fc.dictionary(awkward, fc.jsonValue({ stringUnit: fc.constantFrom('"', "\\", "}", "[", "a") }));
const indents = fc.constantFrom("", " ", "\t", "\r\n");

function rebuilt(json: Json): unknown {
  if (json.isArray) return json.items.map(rebuilt);
  if (json.isObject) return Object.fromEntries([...json.members].map(([key, value]) => [key, rebuilt(value)]));
  return JSON.parse(json.text);
}

test("members and items are what JSON.parse finds, however the text is spaced", () => {
  fc.assert(
    fc.property(objects, indents, (value, indent) => {
      const text = `${indent}${JSON.stringify(value, null, indent)}${indent}`;
      const json = Json.parse(text);
      expect(rebuilt(json)).toEqual(JSON.parse(text));
      expect(json.text).not.toMatch(/[\r\n]/);
    }),
    seeded,
  );
});

test("changing one member changes no other", () => {
  fc.assert(
    fc.property(objects, awkward, fc.option(fc.integer(), { nil: undefined }), (value, key, replacement) => {
      const changed = Json.parse(JSON.stringify(value)).with({ [key]: replacement });
      expect(JSON.parse(changed.text)).toEqual(JSON.parse(JSON.stringify({ ...value, [key]: replacement })));
    }),
    seeded,
  );
});

test("what is not touched keeps its spelling", () => {
  const json = Json.parse('{"a":9007199254740993,"b":[1.0, 1E3, "\\u00e9"],"c":1}');
  expect(json.with({ c: 2 }).text).toBe('{"a":9007199254740993,"b":[1.0, 1E3, "\\u00e9"],"c":2}');
});

test("a member given twice, or under an escaped name, is rejoined once", () => {
  expect(Json.parse('{"id":1,"\\u0069d":2}').with({}).text).toBe('{"id":2}');
});

test("as data, only numbers that a double would change stay literals", () => {
  const data = Json.parse("[1.50,1e3,9007199254740993,0.1234567890123456789012,1e999]").toData() as unknown[];
  expect(data.slice(0, 2)).toEqual([1.5, 1000]);
  expect(JSON.stringify(data.slice(2))).toBe("[9007199254740993,0.1234567890123456789012,1e999]");
});

test("data with such literals becomes the same text again", () => {
  const text = '{"n":[9007199254740993,-1e999]}';
  expect(Json.of(Json.parse(text).toData()).text).toBe(text);
});

test("nesting counts brackets outside strings, even in text that is not JSON", () => {
  expect(nestsDeeperThan('[[["[[[["]]]', 3)).toBe(false);
  expect(nestsDeeperThan("[[[[]]]]", 3)).toBe(true);
  expect(nestsDeeperThan('[[[[ "never closed', 3)).toBe(true);
});
