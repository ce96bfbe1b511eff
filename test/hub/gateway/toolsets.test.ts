import { expect, test } from "bun:test";
import { ToolSchema } from "@modelcontextprotocol/sdk/types.js";
import fc from "fast-check";
import { chooser } from "../../../src/api/toolset.ts";
import { withTicks } from "../../../src/console/toolsets/choice.ts";
import { listableTool } from "../../../src/hub/gateway/toolsets/listable.ts";
import { servedName } from "../../../src/hub/gateway/toolsets/names.ts";
import { Json } from "../../../src/mcp/json.ts";

test("names are the same in every release", () => {
  expect(servedName("github", "create_issue")).toBe("github_create_issue");
  expect(servedName("files", "fs.read")).toBe(`files_fs_read_${Bun.SHA256.hash("files_fs.read", "hex").slice(0, 8)}`);
});

test.each([
  ["search", "tools"],
  ["call", "tool"],
  ["call", "read_only_tool"],
])("%s/%s does not take the name of a toolset's own tool", (slug, tool) => {
  expect(servedName(slug, tool)).toMatch(new RegExp(`^${slug}_${tool}_[\\da-f]{8}$`));
});

test("every client takes a name, and no two tools share one", () => {
  const slug = fc.constantFrom("abc", "abc-d", "s".repeat(50), `${"s".repeat(49)}t`);
  const tool = fc.tuple(fc.constantFrom("", "x".repeat(60)), fc.string({ unit: "grapheme", maxLength: 3 }));
  const pairs = fc.uniqueArray(
    fc.tuple(
      slug,
      tool.map((parts) => parts.join("")),
    ),
    { selector: (pair) => pair.join("/") },
  );
  fc.assert(
    fc.property(pairs, (all) => {
      const names = all.map((pair) => servedName(...pair));
      for (const name of names) expect(name).toMatch(/^[\w-]{1,48}$/);
      expect(new Set(names).size).toBe(all.length);
    }),
    { seed: 1 },
  );
});

test.each([
  [[], [], true],
  [["github"], [], true],
  [["GITHUB/get_*"], [], true],
  [["git*"], [], true],
  [["*/get_issue"], ["gitlab"], true],
  [["git/*"], [], false],
  [["github/GET_*"], [], false],
  [["github/*"], ["*_issue"], false],
  [[], ["github/GET_*"], false],
])("include %j less %j chooses GitHub/get_issue: %p", (include, exclude, isChosen) => {
  expect(chooser({ include, exclude }, "GitHub")("get_issue")).toBe(isChosen);
});

test("no definition makes the SDK's client refuse a list, and a sound one is left as it is", () => {
  const listed = (fields) => listableTool(Json.of({ name: "a", inputSchema: { type: "object" }, ...fields }))?.toData();
  const outputSchema = { type: "object", properties: { a: { $ref: "#/$defs/a" } } };
  const sound = { outputSchema: { ...outputSchema, $defs: { a: {} } }, unheardOf: [null] };
  expect(listed(sound)).toMatchObject(sound);
  const mended = listed({
    description: null,
    inputSchema: { properties: { any: true }, required: null },
    outputSchema,
  });
  expect(mended).toEqual({ name: "a", inputSchema: { type: "object", properties: { any: {} } } });
  expect(ToolSchema.safeParse(mended).success).toBe(true);
  for (const fields of [
    { inputSchema: { type: "string" } },
    { description: 7 },
    { annotations: { readOnlyHint: "yes" } },
  ])
    expect(listed(fields)).toBeUndefined();
});

test("the console's ticks choose just what was ticked, and leave other servers alone", () => {
  const tools = ["get_a", "get_b", "put_a"];
  const include = fc.subarray(["*", "one/*", "one/get_*", "*_a", "one/put_a", "two/*"]);
  const exclude = fc.subarray(["one/*", "one/get_b", "two/get_a"]);
  const chosen = (globs, server) => (globs.include.length > 0 ? tools.filter(chooser(globs, server)) : []);
  fc.assert(
    fc.property(fc.record({ include, exclude }), fc.subarray(tools), (before, ticked) => {
      const after = withTicks(before, "one", tools, ticked);
      expect([chosen(after, "one"), chosen(after, "two")]).toEqual([ticked, chosen(before, "two")]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
