import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { commandLineFor, resolveExecutable } from "../../src/children/executable.ts";
import { Machine } from "../support/uip.ts";

test("a name is found on PATH, a path from the working directory, and links are kept", async () => {
  await using machine = new Machine();
  const bin = join(machine.directory, "my bin");
  const tool = join(bin, "tool");
  mkdirSync(bin);
  symlinkSync("/bin/sh", tool);
  expect(resolveExecutable("tool", `/nowhere:${bin}`, "/")).toBe(tool);
  expect(resolveExecutable("./my bin/tool", "", machine.directory)).toBe(tool);
  expect(resolveExecutable("tool", "/nowhere", bin)).toBeUndefined();
  expect(resolveExecutable("sh", "", bin)).toBeUndefined();
  expect(resolveExecutable(bin, "", "/")).toBeUndefined();
});

test("on Windows a batch file runs through cmd.exe with its arguments kept as text", () => {
  const args = ["-y", "C:\\My Files\\", "a&b", 'say "hi"', "%PATH%", ""];
  const { cmd, windowsVerbatimArguments } = commandLineFor("C:\\Program Files\\npx.cmd", args, "win32");
  expect(windowsVerbatimArguments).toBe(true);
  expect(cmd.at(-1)).toBe(
    '""C:\\Program Files\\npx.cmd" -y "C:\\My Files\\\\" "a&b" "say ""hi""" "%%cd:~,%PATH%%cd:~,%" """',
  );
  expect(() => commandLineFor("npx.cmd", ["a\nb"], "win32")).toThrow("line break");
  expect(commandLineFor("node.exe", ["a b"], "win32")).toEqual({ cmd: ["node.exe", "a b"] });
});
