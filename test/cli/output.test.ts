import { expect, test } from "bun:test";
import fc from "fast-check";
import { failureEnvelope, successEnvelope } from "../../src/cli/envelope.ts";
import { render } from "../../src/cli/output/index.ts";
import { screen } from "../../src/cli/terminal.ts";
import { Failure } from "../../src/diagnostics/failure.ts";
import { rawNumber } from "../../src/formats/json.ts";
import { parseYaml } from "../../src/formats/parse-yaml.ts";

const show = (format, data, { width, columns, ...outcome } = {}) =>
  render(successEnvelope("Done", { data, ...outcome }), format, { screen: screen(width), columns });
const lines = (...all) => `${all.join("\n")}\n`;

const list = {
  items: [
    { slug: "invoices", toolCount: 12, description: "Reads and files the invoices", tags: ["a", "b"] },
    { slug: "請求書", toolCount: 4, description: null, tags: [] },
  ],
  total: 2,
};

test("a table lines up wide characters and shows the chosen columns", async () => {
  const pagination = { Returned: 2, Limit: 2, Offset: 4, HasMore: true };
  expect(await show("table", list, { columns: ["slug", "toolCount", "tags"], pagination })).toBe(
    lines(
      "SLUG      TOOL COUNT  TAGS",
      "invoices  12          a, b",
      "請求書    4",
      "",
      "total  2",
      "",
      "There are more: add --offset 6.",
    ),
  );
});

test("a terminal gets cells cut to fit and relative times; a pipe gets them whole", async () => {
  const at = new Date(Date.now() - 3 * 3_600_000);
  const rows = [{ description: "Reads and files the invoices", at }];
  expect(await show("table", rows, { width: 30 })).toBe(
    lines("DESCRIPTION        AT", "Reads and files …  3 hours ago"),
  );
  expect(await show("table", rows)).toContain(`Reads and files the invoices  ${at.toISOString()}`);
});

test("rows that columns would hide go one under another", async () => {
  expect(await show("table", { content: [{ type: "text", text: "one\r\ntwo" }], isError: false })).toBe(
    lines("isError  false", "", "content:", "  type  text", "  text  one", "        two"),
  );
  expect(await show("table", list.items, { width: 20 })).toContain("description  Reads and files the invoices");
});

test("nothing to show is said in words", async () => {
  expect(await show("table", [])).toBe("No results.\n");
  expect(await show("table", { items: [], total: 0 })).toBe(lines("No results.", "", "total  0"));
  expect(await show("table", {})).toBe("✓ Done\n");
});

test("plain is paths and values, and a lone value is exact in a pipe", async () => {
  expect(await show("plain", { a: { b: [1, { c: "x\ny=z" }] }, none: null, empty: [] })).toBe(
    lines("a.b[0]=1", "a.b[1].c=x\\ny=z", "none=", "empty="),
  );
  expect(await show("plain", ["a", "b"])).toBe("a\nb\n");
  expect(await show("plain", [])).toBe("");
  expect(await show("plain", "C:\\new\r\nline")).toBe("C:\\new\r\nline\n");
});

test("markdown keeps data as text", async () => {
  expect(await show("markdown", [{ tool_name: "a|b", note: "<img> [x](y) ****\n_z_" }])).toBe(
    lines("| tool_name | note |", "| --- | --- |", "| a\\|b | \\<img> \\[x](y) \\*\\*\\*\\*<br>\\_z\\_ |"),
  );
});

test("yaml reads back as the same envelope", async () => {
  const tricky = fc.constantFrom("no", "Null", "1e3", "a: b", "a #b", "a:", "- a", "2026-01-01", "~", " a", "");
  const text = fc.oneof(tricky, fc.string(), fc.string({ unit: "grapheme" }));
  const value = fc.oneof(fc.jsonValue(), fc.dictionary(text, fc.array(text)));
  await fc.assert(
    fc.asyncProperty(value, async (data) => {
      const expected = JSON.stringify({ Result: "Success", Code: "Done", Data: data });
      expect(JSON.stringify(Bun.YAML.parse(await show("yaml", data)))).toBe(expected);
    }),
    { seed: 2, numRuns: 500 },
  );
  expect(await show("yaml", { a: [{ b: "no", c: "http://h/p" }] })).toContain('    - b: "no"\n      c: http://h/p\n');
});

test("yaml keeps exact numbers, and quotes text that any YAML version would read as something else", async () => {
  const numbers = ["9007199254740993", "3.10", "1e400", "-0"].map(rawNumber);
  const lookalikes = ["3.10", "007", "0o7", "0b1", "1_000", "12:30", "2026-01-01", "on", "N", ".inf", "<<", "****"];
  const data = { numbers, lookalikes, "<<": { a: 1 }, "\u00a0key": "two\r\nlines \u2028\ufeff", last: "end\u00a0" };
  const text = await show("yaml", data);
  for (const word of lookalikes) expect(text).toContain(`- "${word}"\n`);
  expect(JSON.stringify(parseYaml(text, "output").value.Data)).toBe(JSON.stringify(data));
});

test.each(["table", "plain", "markdown", "yaml"])(
  "%s keeps big integers and lets no control through",
  async (format) => {
    const hostile = "\x1b]0;title\x07\x9b2J\r\u202e";
    const data = { id: rawNumber("9007199254740993"), [hostile]: hostile, rows: [{ [hostile]: [hostile] }] };
    const failure = failureEnvelope(new Failure("conflict", hostile, { instructions: hostile, nextCommand: hostile }));
    const parts = await Promise.all([
      show(format, data, { width: 200, instructions: hostile }),
      show(format, hostile, { width: 200 }),
      render(failure, format, { screen: screen(200) }),
    ]);
    const shown = parts.join("");
    expect(shown).toContain("9007199254740993");
    expect(shown).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
  },
);

test("a failure says what happened and what to do, in each format", async () => {
  const details = { instructions: "Pick another.", nextCommand: "uip list", fields: { slug: ["is taken"] } };
  const envelope = failureEnvelope(new Failure("conflict", "It exists.", details));
  const shown = (format) => render(envelope, format, { screen: screen() });
  expect(await shown("table")).toBe(lines("X It exists.", "  slug: is taken", "", "Pick another.", "  uip list"));
  expect(await shown("markdown")).toStartWith(lines("**Failure:** It exists.", "", "> Pick another."));
  expect(await shown("plain")).toContain(lines("Message=It exists.", "Instructions=Pick another."));
  expect(Bun.YAML.parse(await shown("yaml"))).toEqual(envelope);
});
