import { expect, test } from "bun:test";
import * as v from "valibot";
import { headersSchema, variablesSchema } from "../../src/api/pairs.ts";
import { parseExactly } from "../../src/formats/json.ts";

test.each([
  ['{"X-Url": "https://a.test/?b=c", "X-Count": 2}'],
  ["X-Url:https://a.test/?b=c\nX-Count:2"],
  ["X-Url: https://a.test/?b=c\r\n\r\nX-Count: 2\r\n"],
  [{ "X-Url": "https://a.test/?b=c", "X-Count": 2 }],
])("headers may be written %j", (written) => {
  expect(v.parse(headersSchema, written)).toEqual({ "X-Url": "https://a.test/?b=c", "X-Count": "2" });
});

test("a variable keeps its spaces and its later equals signs", () => {
  expect(v.parse(variablesSchema, "OPTS= a=b \nEMPTY=")).toEqual({ OPTS: " a=b ", EMPTY: "" });
});

test.each([
  ["A:1\na:hunter2", "a is given twice."],
  ["A:1\nhunter2", "line 2 is not Name:Value."],
  ['{"A": "hunter2', "is not a JSON object of text values."],
  [{ A: "hunter2\r\nB: 2" }, "the value of A holds a line break or a character that HTTP cannot carry."],
  [{ "Bearer hunter2": "" }, "header 1 has no valid name."],
])("%j is refused without showing a value", (written, message) => {
  expect(v.safeParse(headersSchema, written).issues?.map((issue) => issue.message)).toEqual([message]);
});

test("no name is dropped, and a number is sent as it was written", () => {
  const json = '{"constructor":"a","__proto__":"b","PYTHON":3.10,"ID":12345678901234567890}';
  for (const written of [json, parseExactly(json)]) {
    expect(JSON.stringify(v.parse(variablesSchema, written))).toBe(
      '{"constructor":"a","__proto__":"b","PYTHON":"3.10","ID":"12345678901234567890"}',
    );
  }
});
