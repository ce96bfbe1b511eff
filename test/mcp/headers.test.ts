import { expect, test } from "bun:test";
import { annotationProblem } from "../../src/mcp/headers.ts";
import { Json } from "../../src/mcp/json.ts";

const marked = { type: "string", "x-mcp-header": "Region" };

test.each([
  [{ properties: { a: { properties: { b: marked } } } }, undefined],
  [{ properties: { a: { ...marked, type: ["integer", "null"] } } }, undefined],
  [{ properties: { a: { "x-mcp-header": "A", anyOf: [{ type: "string" }, { type: "null" }] } } }, undefined],
  [{ properties: { "x-mcp-header": { type: "object", default: { "x-mcp-header": 1 } } } }, undefined],
  [{ properties: { a: { type: "array", items: marked } } }, "is not on a"],
  [{ oneOf: [{ properties: { a: marked } }] }, "is not on a"],
  [{ $defs: { default: marked } }, "is not on a"],
  [{ properties: { a: { "x-mcp-header": "A" } } }, "is not on a"],
  [{ properties: { a: { ...marked, "x-mcp-header": 1 } } }, "is not a header name"],
  [{ properties: { a: marked, b: { properties: { c: { ...marked, "x-mcp-header": "REGION" } } } } }, "is used twice"],
])("the header annotations of %j have the problem: %s", (inputSchema, problem) => {
  expect(annotationProblem(Json.of({ inputSchema }))).toEqual(problem && expect.stringContaining(problem));
});
