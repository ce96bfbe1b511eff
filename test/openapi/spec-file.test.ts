import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "../../src/openapi/parse.ts";
import { readSpecFile } from "../../src/openapi/spec-file.ts";
import { toolsOf } from "../../src/openapi/tools.ts";
import { Machine } from "../support/uip.ts";
import { inputOf, object, posting, string, v3 } from "./documents.ts";

const yaml = "swagger: 2.0\ninfo:\n  title: Café\n";
const json = '{\n"swagger": 2.0, // the version\n"info": {"title": "Café",},\n}';

describe("a document", () => {
  test.each([
    ["YAML", yaml],
    ["YAML between markers", `---\n${yaml}---\n`],
    ["YAML with a BOM and CRLF", `\uFEFF${yaml.replaceAll("\n", "\r\n")}`],
    ["JSON with comments and trailing commas", `/* API */\n${json}`],
    ["UTF-16", Buffer.from(`\uFEFF${json}`, "utf16le")],
  ])("may be %s", async (_, content) => {
    await using machine = new Machine();
    expect(await readSpecFile(await machine.write("api.txt", content))).toEqual({
      swagger: 2,
      info: { title: "Café" },
    });
  });

  const aliases = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  test.each([
    ["is empty", "", "it is empty"],
    ["is a web page", "<!doctype html>", "is HTML or XML"],
    ["is something else", '{"name": "x"}', "no 'openapi' or 'swagger' field"],
    ["is too old", '{"swagger": "1.2"}', "OpenAPI 1.2, which is not supported"],
    ["lacks a comma", '{\n"a": 1\n"b": 2}', "not valid JSON: comma expected at line 3, column 1"],
    ["is indented with a tab", "openapi: 3.0.0\ninfo:\n\ttitle: x", "Tabs are not allowed as indentation at line 3"],
    ["was copied with its fence", `\`\`\`yaml\n${yaml}\`\`\``, "Markdown code fence"],
    ["has a no-break space", "swagger:\u00a02.0\ninfo: {}", "a no-break space at line 1"],
    ["repeats a path", "swagger: 2.0\npaths:\n  /a:\n    get: {}\n  /a:\n    put: {}", "/a twice, at lines 3 and 5"],
    ["is too large", `# ${"x".repeat(2 ** 25)}`, "limit of 32 MiB"],
    ["is deep JSON", `{"a":${"[".repeat(300)}${"]".repeat(300)}}`, "limit of 256 levels"],
    ["is endlessly deep JSON", `{"a":${"[".repeat(200_000)}`, "limit of 256 levels"],
    ["is endlessly deep YAML", `a: ${"[".repeat(200_000)}`, "limit of 256 levels"],
    ["contains itself", "a: &a\n  b: *a", "limit of 256 levels"],
    ["multiplies lists by alias", ["a0: &a0 x", ...aliases].join("\n"), "aliases expanded"],
    ["multiplies text by alias", `a: &a ${"x".repeat(100_000)}\nb: [${Array(1000).fill("*a")}]`, "aliases expanded"],
  ])("that %s is refused", async (_, text, message) => {
    await expect(parseDocument(text, "api")).rejects.toThrow(message);
  });
});

describe("references to other files", () => {
  test("are followed through folders, circles and back to the document, and only their parts are copied", async () => {
    await using machine = new Machine();
    const pet = object({ tag: { $ref: "../my tags.yaml#/Tag" }, id: { $ref: "../api.json#/components/schemas/Id" } });
    const document = v3({ "/things": { $ref: "paths/things.json" } }, { components: { schemas: { Id: string } } });
    await machine.write(
      "paths/things.json",
      JSON.stringify((posting({ $ref: "../models/Pet.json" }).paths as any)["/things"]),
    );
    await machine.write("models/Pet.json", JSON.stringify(pet));
    await machine.write(
      "my tags.yaml",
      "Tag: {properties: {pet: {$ref: models/Pet.json}, n: {$ref: '#/N'}}}\nN: {type: integer}\nUnused: 1",
    );
    const bundled = await readSpecFile(await machine.write("api.json", JSON.stringify(document)));
    expect(JSON.stringify(bundled)).not.toContain("Unused");
    expect(inputOf(bundled).properties).toEqual({
      tag: object({ pet: { type: "object", description: "The same shape as above." }, n: { type: "integer" } }),
      id: string,
    });
  });

  test.each([
    ["../private.json", "outside the document's folder"],
    ["%2e%2e/private.json", "outside the document's folder"],
    ["link.json", "outside the document's folder"],
    [".hidden/private.json", "Hidden files are not read"],
    ["https://api.invalid/private.json", "only to files beside it"],
    ["missing.json", "There is no such file"],
  ])("do not reach %s", async ($ref, reason) => {
    await using machine = new Machine();
    await machine.write("spec/.hidden/private.json", '{"description": "hunter2"}');
    symlinkSync(
      await machine.write("private.json", '{"description": "hunter2"}'),
      join(machine.directory, "spec/link.json"),
    );
    const bundled = await readSpecFile(await machine.write("spec/api.json", JSON.stringify(posting({ $ref }))));
    expect(JSON.stringify(bundled)).not.toContain("hunter2");
    expect(toolsOf(bundled).skipped).toEqual([{ operation: "POST /things", reason: expect.stringContaining(reason) }]);
  });

  test("reach as far as the root that the user names", async () => {
    await using machine = new Machine();
    await machine.write("common/Name.json", JSON.stringify(string));
    const path = await machine.write("spec/api.json", JSON.stringify(posting({ $ref: "../common/Name.json" })));
    expect(inputOf(await readSpecFile(path, machine.directory)).properties).toEqual({ body: string });
    await expect(readSpecFile(path, join(machine.directory, "common"))).rejects.toThrow("is not under");
  });
});
