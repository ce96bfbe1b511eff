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

test("fitting arguments have no problems, and the schema is left as it was", async () => {
  const before = JSON.stringify(schema);
  expect(await checkArguments(schema, { count: 1, when: "tomorrow" })).toEqual([]);
  expect(JSON.stringify(schema)).toBe(before);
});

test("each problem names its place", async () => {
  expect(await checkArguments(schema, { colour: "blue", format: 1, owner: { "a/b é": 1 }, cuont: 1 })).toEqual([
    "count: is required.",
    'colour: must be one of ["red","green"].',
    'format: must be of type "string", not number.',
    "owner.name: is required.",
    'owner.a/b é: must be of type "string", not number.',
    "cuont: is not an argument of this tool. Did you mean 'count'?",
  ]);
});

test("a number kept as written counts as a number", async () => {
  expect(await checkArguments(schema, { count: JSON.rawJSON("9007199254740993") })).toEqual([]);
  expect(await checkArguments(schema, { count: JSON.rawJSON("-9007199254740993") })).toHaveLength(1);
});

test("many problems are cut short", async () => {
  const problems = await checkArguments(
    { properties: { a: { items: { type: "string" } } } },
    { a: Array(500).fill(1) },
  );
  expect(problems).toHaveLength(11);
  expect(problems.at(-1)).toBe("…and 490 more.");
});

test("repeats are found in a short list, and a long one is not compared pair by pair", async () => {
  expect(await checkArguments(schema, { count: 1, ids: [1, 1] })).toHaveLength(1);
  expect(await checkArguments(schema, { count: 1, ids: Array.from({ length: 200_000 }, (_, n) => n) })).toEqual([]);
});

test("a schema that is exponential, endless or points elsewhere is a problem, not a hang", async () => {
  const $defs: any = { d40: {} };
  for (let n = 0; n < 40; n++) $defs[`d${n}`] = { allOf: [0, 1].map(() => ({ $ref: `#/$defs/d${n + 1}` })) };
  for (const bad of [{ $ref: "#/$defs/d0", $defs }, { $ref: "#" }, { $ref: "other.json" }]) {
    expect(await checkArguments(bad, {})).toEqual([expect.stringContaining("cannot be checked")]);
  }
});

const long = "a".repeat(50);

test.each([
  ["^[a-z]+$", "abc", "abC"],
  ["^(a+)+$", long, `${long}!`],
  ["[a-z]+@x", `${"a".repeat(300_000)}@x`, "a".repeat(300_000)],
  ["^(?=.*\\d)(\\w)+$", "a1", "ab"],
  ["^(?!-)([a-z0-9]+-?)+$", long, `${long}!`],
  ["^(?!-)([a-z0-9-]+-?)+$", "a-b", "-ab"],
  ["^a*a*a*a*a*a*a*a*a*a*b$", `${long}b`, long],
  [`^${"a?".repeat(40)}a{40}$`, "a".repeat(40), "a".repeat(39)],
  ["^(\\S+\\s?)+\\.$", "a\u00a0b.", "a\u00a0\u00a0b."],
  ["^(\\w)+-\\1$", "ab-b", "ab-a"],
])("the pattern %s holds for values and for names", async (pattern, fitting, other) => {
  const check = (text: string) => checkArguments({ properties: { text: { pattern } } }, { text });
  expect([await check(fitting), await check(other)]).toEqual([[], [`text: must match the pattern ${pattern}`]]);
  for (const names of [
    { propertyNames: { pattern } },
    { patternProperties: { [pattern]: {} }, additionalProperties: false },
  ]) {
    expect(await checkArguments(names, { [fitting]: 1 })).toEqual([]);
    const problems = await checkArguments(names, { [other]: 1 });
    expect(problems).not.toEqual([]);
    expect(problems.join()).not.toContain("cannot be checked");
  }
});

test("a pattern that needs backtracking is not tried on a long text", async () => {
  const schema = { properties: { text: { pattern: "(?=a)a+@" } } };
  const problems = await checkArguments(schema, { text: "a".repeat(300_000) });
  expect(problems).toEqual([expect.stringContaining("at most 10000 characters")]);
});

test("one user's slow checks are passed by another's", async () => {
  const schema = { properties: { text: { pattern: "^([a-z]+-?)+(?<!-)$" } } };
  const ended: string[] = [];
  const check = (user: string, text: string) =>
    checkArguments(schema, { text }, user).then((problems) => ended.push(`${user} ${problems.length}`));
  await Promise.all([...[1, 2, 3, 4].map(() => check("ana", `${"a".repeat(23)}!`)), check("ben", "a-b")]);
  expect(ended.toSorted()).toEqual([...Array(4).fill("ana 1"), "ben 0"]);
  expect(ended.at(-1)).toBe("ana 1");
});
