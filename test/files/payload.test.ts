import { afterAll, expect, test } from "bun:test";
import fc from "fast-check";
import { Failure, invalidField } from "../../src/diagnostics/failure.ts";
import { openPayload, openPayloadFile } from "../../src/files/payload.ts";
import { Machine } from "../support/uip.ts";

const machine = new Machine();
afterAll(() => machine[Symbol.asyncDispose]());
const parsePayload = (json, source) => openPayload(json, source).value;
const readPayloadFile = async (path) => (await openPayloadFile(path)).value;
const openYaml = async (content) => openPayloadFile(await machine.write("a.yml", content));
const read = async (content) => readPayloadFile(await machine.write("payload.json", content));

const value = { name: "Café 😀", args: ["//x", 1] };
const text = JSON.stringify(value, null, 2);

test.each([
  ["a BOM and CRLF", `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16LE", Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ["comments and trailing commas", '// mine\n{"name": "Café 😀", /* two */ "args": ["//x", 1,],}'],
  ["an envelope saved as YAML", Bun.YAML.stringify({ Result: "Success", Code: "Template", Data: value }, null, 2)],
  ["a saved envelope", JSON.stringify({ Result: "Success", Code: "Template", Data: value })],
])("a file with %s reads as the clean one", async (_, content) => {
  expect(await read(content)).toEqual(value);
});

test("any JSON reads as JSON.parse reads it", () => {
  fc.assert(
    fc.property(fc.json(), (json) => {
      expect(JSON.stringify(parsePayload(json, "--body"))).toBe(JSON.stringify(JSON.parse(json)));
    }),
    { seed: 4, numRuns: 300 },
  );
});

test("numbers that a double cannot hold, and __proto__, survive", () => {
  const json =
    '{"id":9007199254740993,"float":9007199254740993.0,"huge":1e999,"python":3.10,"__proto__":{"admin":true}}';
  expect(JSON.stringify(parsePayload(json, "--body"))).toBe(json);
});

test.each([
  ['{\n  "a": 1,\n  "a": 2\n}', ", line 3, column 3: the key 'a' appears twice."],
  ['{\r\n  "a": 1\r\n  "b": 2}', ", line 3, column 3: not valid JSON: comma expected."],
  ['{"a": hunter2}', ", line 1, column 7: not valid JSON: unexpected text."],
  ["{“a”: 1}", ", line 1, column 2: not valid JSON: the wrong kind of quote."],
  ['{"a": "C:\\Users"}', ", line 1, column 7: not valid JSON: a backslash that starts no escape."],
  ['{"a": [1', ", line 1, column 9: not valid JSON: it ends too early."],
  ["```json\n{}\n```", ", line 1, column 1: not valid JSON: a Markdown code fence."],
  ["[-Infinity]", ", line 1, column 2: not valid JSON: NaN and Infinity are not JSON numbers."],
  ["{} {}", ", line 1, column 4: not valid JSON: more follows the first value."],
  ["[".repeat(100_000), ", line 1, column 257: nested deeper than 256 levels."],
  [" \n", " is empty."],
  ['{"Result":"Failure","ErrorCode":"x","Message":"y"}', " holds the output of a command that failed."],
])("mistake %#", (json, message) => {
  expect(() => parsePayload(json, "--body")).toThrow(new Error(`--body${message}`));
});

test("a file that cannot be used says why", async () => {
  await expect(read(Buffer.from('"café"', "latin1"))).rejects.toThrow("is not UTF-8 text");
  await expect(read(" ".repeat(8 * 2 ** 20 + 1))).rejects.toThrow("larger than the limit of 8 MiB");
  await expect(readPayloadFile(machine.directory)).rejects.toThrow("it is a directory");
  await expect(readPayloadFile(`${machine.directory}/none`)).rejects.toThrow("there is no such file");
});

test.each([
  ["name", ", line 2, column 3"],
  ["env.a.b", ", line 3, column 11"],
  ["tools.1.missing", ", line 4, column 17"],
  ["absent", ""],
])("a failure about %s gets its place", (field, place) => {
  const json = '{\n  "name": "x",\n  "env": {"a.b": 1},\n  "tools": [{}, {"name": 1}]\n}';
  const located = openPayload(json, "a.json").locate(invalidField(field, "is wrong."));
  expect(located.message).toBe(`a.json${place}: ${field}: is wrong.`);
  expect(located.details.fields).toEqual({ [field]: ["is wrong."] });
});

test("places count from the saved envelope, and other failures pass untouched", () => {
  const payload = openPayload('{"Result": "Success", "Code": "T", "Data": {\n"name": 1}}', "a.json");
  expect(payload.locate(invalidField("name", "is wrong.")).message).toStartWith("a.json, line 2, column 1:");
  const other = new Failure("not_found", "Gone.");
  expect(payload.locate(other)).toBe(other);
});

test("YAML keeps numbers as written, and expands anchors", async () => {
  const { value } = await openYaml(
    "a: &a {id: 9007199254740993, python: 3.10, pin: 007, n: 2, on: no}\nb: *a\n__proto__: x",
  );
  const a = '{"id":9007199254740993,"python":3.10,"pin":"007","n":2,"on":"no"}';
  expect(JSON.stringify(value)).toBe(`{"a":${a},"b":${a},"__proto__":"x"}`);
});

test.each([
  ["a: 1\na: hunter2", ", line 2, column 1: not valid YAML: duplicate key."],
  ["a: 1\n---\nb: 2", ", line 2, column 1: not valid YAML: multiple docs."],
  ["a: !hunter2", ", line 1, column 4: not valid YAML: tag resolve failed."],
  ["```yaml\na: 1\n```", ", line 1, column 1: it starts with a Markdown code fence."],
  ["a:\n\u00a0\u00a0b: 1", ", line 2, column 1: a no-break space."],
  ["a: 1\rb: 2", ", line 1, column 5: a line ends with CR alone."],
  ["key: ****", ", line 1, column 6: * names no earlier value."],
  ["a: &a [*a]", ", line 1, column 8: * names no earlier value."],
  ["[".repeat(257) + "]".repeat(257), ", line 1, column 257: nested deeper than 256 levels."],
])("YAML mistake %#", async (yaml, message) => {
  await expect(openYaml(yaml)).rejects.toThrow(new Error(`${machine.directory}/a.yml${message}`));
});

test("a failure about a field of a YAML file gets its place", async () => {
  const payload = await openYaml("name: x\ntools:\n  - name: a\n  - size: 1\n    name: b");
  const place = (field) => /, line.*?(?=:)/.exec(payload.locate(invalidField(field, "is wrong.")).message)?.[0];
  expect(["tools.1.name", "tools.0.missing", "absent"].map(place)).toEqual([
    ", line 5, column 5",
    ", line 3, column 5",
    undefined,
  ]);
});
