import { expect, test } from "bun:test";
import * as v from "valibot";
import { slug, slugify, validate } from "../../src/api/schema.ts";
import { serverTypes } from "../../src/api/server-types/index.ts";

test.each([
  ["Invoice MCP", "invoice-mcp"],
  ["  Café — déjà vu! ", "cafe-deja-vu"],
  [`${"a".repeat(49)} b`, "a".repeat(49)],
])("%s has the slug %s", (name, expected) => expect(slugify(name)).toBe(expected));

test("a slug has 3 to 50 letters and digits, with hyphens only inside", () => {
  expect(["abc", "My--Server9", "a".repeat(50)].every((text) => v.is(slug, text))).toBe(true);
  expect(
    ["ab", "-abc", "abc-", "a b c", "a_b", "a".repeat(51), `${"a".repeat(40)}!`].some((text) => v.is(slug, text)),
  ).toBe(false);
});

test("one failure names every bad field, the nearest known name, and no value", () => {
  const payload = { name: "Docs", url: "https://a.test", useRelay: "hunter2", description: null };
  expect(() => validate(serverTypes.remote.create.body, payload)).toThrow(
    "url: unknown field. Did you mean 'uri'? uri: is required. useRelay: must be true or false.",
  );
});
