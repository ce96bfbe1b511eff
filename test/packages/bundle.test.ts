import { expect, test } from "bun:test";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { zipSync } from "fflate";
import { filesOf, inspectBundle } from "../../src/packages/bundle.ts";
import { bundleLimits } from "../../src/packages/limits.ts";
import { commandLineOf, parseManifest } from "../../src/packages/manifest.ts";
import { unpack } from "../../src/packages/unpack.ts";
import { bundleOf, manifestOf, placeholder } from "../support/packages.ts";

const text = (content: string) => Buffer.from(content);

test.each(["../a", "a/../../b", "/etc/a", "..\\a", "C:\\a", "a/.. /b"])("the path %s is refused", (path) => {
  expect(() => inspectBundle(bundleOf(manifestOf(), { [path]: text("") }))).toThrow("a path outside itself");
});

test("a link, a repeated path, a nested manifest and a cut-off file are each named", () => {
  const link = { os: 3, attrs: 0o120777 << 16 };
  expect(() => inspectBundle(bundleOf(manifestOf(), { a: [text("/"), link] }))).toThrow("symbolic link");
  expect(() => inspectBundle(bundleOf(manifestOf(), { "./index.js": text("") }))).toThrow("index.js twice");
  expect(() => inspectBundle(bundleOf(manifestOf(), { "index.js/a/b": text("") }))).toThrow("index.js both as a file");
  expect(() => inspectBundle(zipSync({ "tiny/manifest.json": text("{}") }))).toThrow("only tiny/manifest.json");
  expect(() => inspectBundle(bundleOf().subarray(0, 300))).toThrow("cut off");
});

test("a damaged file fails its checksum, and a signature after the zip does no harm", () => {
  const zip = Buffer.from(bundleOf(manifestOf(), { "lib\\a.txt": [text("original"), { level: 0 }] }));
  expect(filesOf(Buffer.concat([zip, text("MCPB_SIG_V1")])).map(({ path }) => path)).toContain("lib/a.txt");
  zip.write("0", zip.indexOf("original"));
  expect(() => filesOf(zip)).toThrow("lib/a.txt does not match its checksum");
});

test.each([
  [0, "misstates the size of big"],
  [6, "big does not match its checksum"],
] as const)("a file that understates its size is refused at level %d", (level, message) => {
  const zip = Buffer.from(bundleOf(manifestOf(), { big: [Buffer.alloc(5000, "x"), { level }] }));
  zip.writeUInt32LE(1, zip.lastIndexOf("PK\x01\x02") + 24);
  expect(() => filesOf(zip)).toThrow(message);
});

test("too many files, or too many bytes, are refused from the table of contents", () => {
  const usual = { ...bundleLimits };
  try {
    Object.assign(bundleLimits, { files: 2, unpackedBytes: 5000 });
    expect(() => inspectBundle(bundleOf(manifestOf(), { a: text("") }))).toThrow("more files than the limit of 2");
    expect(() => inspectBundle(bundleOf(manifestOf(), { a: Buffer.alloc(5000) }))).toThrow("limit of 5000 bytes");
  } finally {
    Object.assign(bundleLimits, usual);
  }
});

test("another version replaces what the last one shipped, and keeps what the server wrote or changed", async () => {
  const root = mkdtempSync(join(tmpdir(), "uip-"));
  using _removal = { [Symbol.dispose]: () => rmSync(root, { recursive: true }) };
  const directory = join(root, "files");
  const switchTo = (files: Record<string, string>) => {
    const zipped = Object.fromEntries(Object.entries(files).map(([path, content]) => [path, text(content)]));
    return unpack(bundleOf(manifestOf(), zipped), directory, join(root, "record"));
  };
  await switchTo({ code: "1", seed: "1", "old/gone": "1" });
  for (const name of ["seed", "data"]) writeFileSync(join(directory, name), "mine");
  await switchTo({ code: "2", seed: "2", data: "2", old: "2" });
  const read = (name: string) => readFileSync(join(directory, name), "utf8");
  expect(["code", "seed", "data", "old"].map(read)).toEqual(["2", "mine", "mine", "2"]);
  await switchTo({});
  expect(readdirSync(directory).sort()).toEqual(["data", "index.js", "manifest.json", "seed"]);
});

test("a manifest's command line takes this platform's overrides, defaults and lists", () => {
  const setting = (key: string) => placeholder(`user_config.${key}`);
  const user_config = {
    roots: { type: "directory", multiple: true, default: [`${placeholder("HOME")}/a`, "/b"] },
    name: { type: "string" },
    unset: { type: "string" },
  };
  const override = { command: "bin/server", env: { NAME: setting("name"), UNSET: setting("unset") } };
  const config = {
    args: ["--label", setting("unset"), setting("roots")],
    env: { REPLACED: "1" },
    platform_overrides: { [process.platform]: override },
  };
  const manifest = parseManifest(JSON.stringify(manifestOf({ user_config }, config)));
  expect(commandLineOf(manifest, "tiny", "/files", { name: placeholder("HOME") })).toEqual({
    command: "/files/bin/server",
    args: ["--label", "", `${homedir()}/a`, "/b"],
    env: { NAME: placeholder("HOME") },
  });
});
