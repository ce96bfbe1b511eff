import { expect, test } from "bun:test";
import { compileFilter } from "../../src/cli/filter.ts";
import { pascalKeys } from "../../src/cli/key-case.ts";

const data = {
  items: [
    { slug: "a", type: "remote", status: 0, headers: { "x-key": "1" } },
    { slug: "b", type: "command", status: 1, headers: {} },
  ],
};
const pascal = pascalKeys(data, ["headers"]);

test.each([
  ["items[].slug", ["a", "b"]],
  ["Data.items[].slug", ["a", "b"]],
  ["length(Data.items)", 2],
  ["{Data: items[0].slug}", { Data: "a" }],
  ["items[?type==`remote`].slug | [0]", "a"],
  ["items[0].status", 0],
  ["items[].{Slug: slug} | [0].Slug", "a"],
  ["items[?slug=='z']", []],
  ["nothing", []],
  ["constructor", []],
])("%s", (source, expected) => {
  expect(compileFilter(source, "camel")(data)).toEqual(expected);
});

test("a key of the data that is called Data is the data's", () => {
  expect(compileFilter("Data", "camel")({ Data: 1 })).toBe(1);
  expect(compileFilter("[].Data", "camel")([{ Data: 1 }])).toEqual([1]);
});

test.each([
  "Items[].Slug",
  "Data.Items[0].Status",
  "length(Items)",
  "items[].{slug: slug, kind: Type}",
  "length(items[?Type=='remote'])",
])("%s fails only by key case, and is told so", async (source) => {
  const failure = { code: "invalid_argument", details: { instructions: expect.stringContaining("--key-case pascal") } };
  await expect(Promise.try(compileFilter(source, "camel"), data)).rejects.toMatchObject(failure);
});

test("in Pascal case, keys match as printed and new keys follow suit", () => {
  expect(compileFilter("Items[].{name: Slug} | sort_by(@, &name)[0]", "pascal")(pascal)).toEqual({ Name: "a" });
  expect(() => compileFilter("items", "pascal")(pascal)).toThrow("key case");
});

test("a bad filter is refused before there is data; a type error, after", () => {
  expect(() => compileFilter("items[", "camel")).toThrow("not valid JMESPath");
  expect(() => compileFilter("abs(items)", "camel")(data)).toThrow("does not fit the data");
});

test("Pascal case leaves the user's keys alone and loses no value", () => {
  expect(pascal.Items[0]).toEqual({ Slug: "a", Type: "remote", Status: 0, Headers: { "x-key": "1" } });
  expect(pascalKeys({ mcpUrl: 1, "Expiration Date": 2, "feedback-enabled": 3, $ref: 4, _meta: 5 })).toEqual({
    McpUrl: 1,
    ExpirationDate: 2,
    FeedbackEnabled: 3,
    $ref: 4,
    _meta: 5,
  });
  expect(pascalKeys({ id: 1, Id: 2, "a-b": 3, a_b: 4 })).toEqual({ id: 1, Id: 2, AB: 3, a_b: 4 });
});
