import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { Machine } from "../support/uip.ts";

const preload = join(import.meta.dir, "../fixtures/odd-commands.ts");
const machine = new Machine([process.execPath, "--preload", preload, join(import.meta.dir, "../../src/main.ts")]);
afterAll(() => machine[Symbol.asyncDispose]());

test("a command that waits on an unref'd timer runs to its end", async () => {
  expect(await machine.data("wait-unreferenced")).toBe("woke");
});

test("an error that cannot be printed as an envelope still fails the command", async () => {
  const { exitCode, stderr } = await machine.run("fail-unprintably");
  expect(exitCode).toBe(1);
  expect(stderr).toContain("error: The printer broke.");
});
