import { expect, test } from "bun:test";
import { argumentsJson, fieldName, parametersOf } from "../../src/console/tools/parameters.ts";

const typed = (...texts: string[]) => Object.fromEntries(texts.map((text, position) => [fieldName(position), text]));

function problemsWith(parameters, values) {
  try {
    return argumentsJson(parameters, values);
  } catch (failure) {
    return failure.details.fields;
  }
}

test.each([
  [{ type: "string" }, "text"],
  [{ type: ["integer", "null"] }, "number"],
  [{ anyOf: [{ type: "string" }, { type: "null" }] }, "text"],
  [{ anyOf: [{ $ref: "#/$defs/Colour" }, { type: "null" }] }, "choice"],
  [{ type: "boolean" }, "choice"],
  [{ type: ["string", "number"] }, "json"],
  [{ $ref: "#/nowhere/at-all" }, "json"],
  [true, "json"],
])("%j is typed as %s", (schema, kind) => {
  const [parameter] = parametersOf({ properties: { one: schema }, $defs: { Colour: { enum: ["red"] } } });
  expect(parameter.kind).toBe(kind);
});

const parameters = parametersOf({
  required: ['say "it"'],
  properties: { 'say "it"': { type: "string" }, id: { type: "integer" }, tags: { type: "array" } },
});

test("text stays text, digits stay digits, and a blank is left out", () => {
  expect(argumentsJson(parameters, typed(' 007","x":"', " 9007199254740993 ", ""))).toBe(
    '{"say \\"it\\"":" 007\\",\\"x\\":\\"","id":9007199254740993}',
  );
});

test("every field that cannot be sent is named", () => {
  expect(problemsWith(parameters, typed("", "1,5", '1,"other":2'))).toEqual({
    argument0: ["is required."],
    argument1: ["must be a number, such as 3 or 2.5."],
    argument2: ["must be JSON, with text in double quotes."],
  });
});
