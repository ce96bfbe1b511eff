import { expect, test } from "bun:test";
import fc from "fast-check";
import { checkArguments } from "../../src/mcp/arguments.ts";
import { toolsOf } from "../../src/openapi/tools.ts";
import { inputOf, object, posting, ref, string, tools, v3 } from "./documents.ts";

test("a recursive schema is cut where it repeats, and still takes a deep value", async () => {
  const input = inputOf(posting(ref("Node"), { Node: object({ children: { type: "array", items: ref("Node") } }) }));
  expect(input.properties.children.items).toEqual({ type: "object", description: "The same shape as above." });
  expect(await checkArguments(input, { children: [{ children: [{ children: [] }] }] })).toEqual([]);
});

test("the cut in a recursive union or nullable schema allows what the source allows", async () => {
  const schemas = {
    Value: { oneOf: [string, { type: "array", items: ref("Value") }] },
    Link: object({ next: ref("Link") }, { nullable: true }),
  };
  const input = inputOf(posting(object({ value: ref("Value"), link: ref("Link") }), schemas));
  expect(await checkArguments(input, { value: ["a", ["b"]], link: { next: null } })).toEqual([]);
});

test.each([
  ["properties", (next: object) => object(Object.fromEntries([..."abcdefghij"].map((name) => [name, next])))],
  ["allOf", (next: object) => ({ allOf: [next, { ...next }] })],
  ["oneOf", (next: object) => ({ oneOf: [next, { ...next }] })],
])("a schema that doubles through %s at each of 1,000 levels stays small", (_, level) => {
  const schemas = Object.fromEntries(
    Array.from({ length: 1000 }, (_, n) => [`S${n}`, level(ref(`S${(n + 1) % 1000}`))]),
  );
  expect(JSON.stringify(inputOf(posting(ref("S0"), schemas))).length).toBeLessThan(20_000);
});

test("references are inlined through every step", () => {
  const schemas = {
    List: { type: "array", items: ref("Person") },
    Person: object({ name: ref("Name") }),
    Name: string,
  };
  expect(inputOf(posting(ref("List"), schemas)).properties.body).toEqual({
    type: "array",
    items: object({ name: string }),
  });
});

test("a dangling reference costs its operation alone, and is named", () => {
  const document: any = posting(ref("Missing"));
  document.paths["/ok"] = { get: { responses: { 200: { $ref: "#/missing/too" } } } };
  const { tools, skipped } = toolsOf(document);
  expect(tools.map(({ definition }) => definition.name)).toEqual(["get_ok"]);
  expect(skipped).toEqual([
    { operation: "POST /things", reason: "it refers to '#/components/schemas/Missing', which does not exist" },
  ]);
});

test("3.0's keywords become 2020-12's, and there is no output schema", () => {
  const document = posting(
    object({
      note: { type: "string", nullable: true, enum: ["a"] },
      owner: { nullable: true, allOf: [ref("Owner")] },
      share: { type: "number", minimum: 0, exclusiveMinimum: true, maximum: 1, exclusiveMaximum: false },
    }),
    { Owner: object({ name: string }) },
  );
  expect(tools(document)[0].definition).not.toHaveProperty("outputSchema");
  expect(inputOf(document).properties).toEqual({
    note: { type: ["string", "null"], enum: ["a", null] },
    owner: { type: ["object", "null"], properties: { name: string } },
    share: { type: "number", exclusiveMinimum: 0, maximum: 1 },
  });
});

test("allOf is merged at the root without its read-only fields, and a union goes under an argument", async () => {
  const schemas = { Base: object({ id: { ...string, readOnly: true }, name: string }), Dog: object({ bark: string }) };
  expect(inputOf(posting({ allOf: [ref("Base"), ref("Dog"), { required: ["id", "name"] }] }, schemas))).toEqual({
    ...object({ name: string, bark: string }),
    required: ["name"],
    additionalProperties: false,
  });

  const discriminator = { propertyName: "kind", mapping: { dog: ref("Dog").$ref } };
  const input = inputOf(posting({ oneOf: [ref("Base"), ref("Dog")], discriminator }, schemas));
  expect(input.properties.body.anyOf.map((one: any) => one.description)).toEqual([
    'With kind "Base".',
    'With kind "dog".',
  ]);
  expect(await checkArguments(input, { body: { kind: "dog", bark: "loud" } })).toEqual([]);
});

test("an array always has items, and what a validator would choke on is dropped", () => {
  const input = inputOf(
    posting(
      object({
        list: { type: "array" },
        code: {
          type: "string",
          pattern: "(?i)\\p{Alnum}++",
          required: true,
          maxLength: "9",
          minLength: "some",
          enum: [1, 2],
        },
        id: { type: "long", enum: [2 ** 60], default: 2 ** 60 },
      }),
    ),
  );
  expect(input.properties).toEqual({
    list: { type: "array", items: {} },
    code: { ...string, maxLength: 9, enum: ["1", "2"] },
    id: {},
  });
});

test("however malformed an operation is, it gives a tool that clients accept or a reason", () => {
  const keys = fc.constantFrom(
    ...["type", "properties", "items", "allOf", "oneOf", "$ref", "required", "enum", "name", "in", "schema", "content"],
    ...["application/json", "multipart/form-data", "additionalProperties", "nullable", "__proto__", "toString"],
  );
  const leaf = fc.constantFrom<unknown>(null, true, 1, "", "array", "object", "query", "path", "$a b", "#", "#/paths");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 5 }, leaf, fc.array(tie("value"), { maxLength: 3 }), fc.dictionary(keys, tie("value"))),
  }));
  fc.assert(
    fc.property(value, value, value, (schema, parameter, requestBody) => {
      const parameters = [parameter, { name: "q", in: "query", schema }];
      const paths = { "/a/{b}": { put: { parameters, requestBody } }, ...posting(schema as object).paths };
      expect(tools(v3(paths)).length + toolsOf(v3(paths)).skipped.length).toBe(2);
    }),
    { seed: 5, numRuns: 500 },
  );
});
