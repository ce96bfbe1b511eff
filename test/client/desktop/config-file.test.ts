import { afterEach, beforeEach, expect, test } from "bun:test";
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { putEntry } from "../../../src/client/desktop/put-entry.ts";
import { Machine } from "../../support/uip.ts";

let machine: Machine;
beforeEach(() => {
  machine = new Machine();
});
afterEach(() => machine[Symbol.asyncDispose]());

const put = (path: string) => putEntry({ path, section: ["servers"], name: "uip", entry: { a: 1 }, force: true });
const withEntry = (others = "") => `{\n${others}  "servers": {\n    "uip": {\n      "a": 1\n    }\n  }\n}\n`;

test.each([
  ["UTF-8 with a byte order mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("%s is saved as plain UTF-8", async (_, encode) => {
  const path = await machine.write("mcp.json", encode('{\n  "café": 12345678901234567890\n}\n'));
  await put(path);
  expect(readFileSync(path, "utf8")).toBe(withEntry('  "café": 12345678901234567890,\n'));
});

test("an empty file counts as an empty config", async () => {
  const path = await machine.write("mcp.json", "\n");
  await put(path);
  expect(readFileSync(path, "utf8")).toBe(withEntry());
});

test.each([
  ['{"servers": {"a": {}', "line 1, column 21: not valid JSON: it ends too early"],
  ['{"servers": {}, "servers": {}}', "the key 'servers' appears twice"],
  ['{"servers": []}', "'servers' is not an object"],
  ['{"servers": null}', "'servers' is not an object"],
  ["[]", "does not hold a JSON object"],
  [Buffer.from('{"caf\xe9": 1}', "latin1"), "is not UTF-8 text"],
])("%s is refused and left alone", async (content, message) => {
  const path = await machine.write("mcp.json", content);
  await expect(put(path)).rejects.toThrow(message);
  expect(readFileSync(path)).toEqual(Buffer.from(content));
  expect(readdirSync(machine.directory)).toEqual(["mcp.json"]);
});

test("a link stays a link, and its file keeps its mode", async () => {
  const file = await machine.write("dotfiles/mcp.json", "{}\n");
  chmodSync(file, 0o664);
  const link = join(machine.directory, "mcp.json");
  symlinkSync("dotfiles/mcp.json", link);
  await put(link);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(readFileSync(file, "utf8")).toBe(withEntry());
  expect(statSync(file).mode & 0o777).toBe(0o664);
});

test("a link to a file that is not there yet gets that file, private to its owner", async () => {
  const link = join(machine.directory, "mcp.json");
  symlinkSync("dotfiles/mcp.json", link);
  await put(link);
  expect(statSync(join(machine.directory, "dotfiles/mcp.json")).mode & 0o777).toBe(0o600);
  expect(readFileSync(link, "utf8")).toBe(withEntry());
});
