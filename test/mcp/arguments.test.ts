import { expect, test } from "bun:test";
import { checkArguments } from "../../src/mcp/arguments.ts";

const schema = {
  type: "object",
  properties: {
    count: { type: "integer", minimum: 1 },
    colour: { enum: ["red", "green"] },
    when: { type: "string", format: "date-time" },
    format: { type: "string" },
    owner: { $ref: "#/$defs/owner" },
    ids: { type: "array", uniqueItems: true },
  },
  required: ["count"],
  additionalProperties: false,
  $defs: { owner: { type: "object", properties: { "a/b é": { type: "string" } }, required: ["name"] } },
};

test("fitting arguments have no problems, and the schema is left as it was", () => {
  const before = JSON.stringify(schema);
  expect(checkArguments(schema, { count: 1, when: "tomorrow" })).toEqual([]);
  expect(JSON.stringify(schema)).toBe(before);
});

test("each problem names its place", () => {
  expect(checkArguments(schema, { colour: "blue", format: 1, owner: { "a/b é": 1 }, cuont: 1 })).toEqual([
    "count: is required.",
    'colour: must be one of ["red","green"].',
    'format: must be of type "string", not number.',
    "owner.name: is required.",
    'owner.a/b é: must be of type "string", not number.',
    "cuont: is not an argument of this tool. Did you mean 'count'?",
  ]);
});

test("a number kept as written counts as a number", () => {
  expect(checkArguments(schema, { count: JSON.rawJSON("9007199254740993") })).toEqual([]);
  expect(checkArguments(schema, { count: JSON.rawJSON("-9007199254740993") })).toHaveLength(1);
});

test("many problems are cut short", () => {
  const problems = checkArguments({ properties: { a: { items: { type: "string" } } } }, { a: Array(500).fill(1) });
  expect(problems).toHaveLength(11);
  expect(problems.at(-1)).toBe("…and 490 more.");
});

test("repeats are found in a short list, and a long one is not compared pair by pair", () => {
  expect(checkArguments(schema, { count: 1, ids: [1, 1] })).toHaveLength(1);
  expect(checkArguments(schema, { count: 1, ids: Array.from({ length: 200_000 }, (_, n) => n) })).toEqual([]);
});

test("a schema that is exponential, endless or points elsewhere is a problem, not a hang", () => {
  const $defs: any = { d40: {} };
  for (let n = 0; n < 40; n++) $defs[`d${n}`] = { allOf: [0, 1].map(() => ({ $ref: `#/$defs/d${n + 1}` })) };
  for (const bad of [{ $ref: "#/$defs/d0", $defs }, { $ref: "#" }, { $ref: "other.json" }]) {
    expect(checkArguments(bad, {})).toEqual([expect.stringContaining("cannot be checked")]);
  }
});

test.each([
  ["^[a-z]+$", "abc", "abC"],
  ["^(a+)+$", "a".repeat(50), `${"a".repeat(50)}!`],
  ["[a-z]+@x", `${"a".repeat(300_000)}@x`, "a".repeat(300_000)],
  ["^(?=.*\\d)(\\w)+$", "a1", "ab"],
])("the pattern %s is held, where backtracking would take minutes too", (pattern, fitting, other) => {
  const check = (text: string) => checkArguments({ properties: { text: { pattern } } }, { text });
  expect([check(fitting), check(other)]).toEqual([[], [`text: must match the pattern ${pattern}`]]);
});

test("a pattern that needs backtracking is not tried on a long text", () => {
  const problems = checkArguments({ properties: { text: { pattern: "(?=a)a+@" } } }, { text: "a".repeat(300_000) });
  expect(problems).toEqual([expect.stringContaining("at most 10000 characters")]);
});
