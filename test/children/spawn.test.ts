import { afterEach, expect, test } from "bun:test";
import { join } from "node:path";
import { spawnChild } from "../../src/children/spawn.ts";
import { isRunning, untilGone } from "../support/processes.ts";

const sh = (script: string, more = {}) => spawnChild({ command: "sh", args: ["-c", script], env: {}, ...more });
const text = (stream: ReadableStream) => new Response(stream).text();

async function pidsFrom(stream: ReadableStream<Uint8Array>) {
  const { value } = await stream.getReader().read();
  return Buffer.from(value!).toString().trim().split(" ").map(Number);
}

/** Prints its own pid and a grandchild's. Neither heeds SIGTERM or a closed stdin. */
const stubborn = "trap '' TERM; sleep 60 & echo $$ $!; wait";

const environment = { ...process.env };
afterEach(() => {
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
});

test("arguments arrive exactly as given", async () => {
  const args = ["a b", "$HOME", "*", '"', "", "é"];
  const child = spawnChild({ command: "printf", args: ["[%s]", ...args], env: {} });
  expect(await text(child.output)).toBe(args.map((arg) => `[${arg}]`).join(""));
});

test("input arrives whole and in order, however much of it has to wait", async () => {
  const child = sh("cat");
  const lines = Array.from({ length: 300 }, (_, index) => `${index}${"é".repeat(index * 50)}\n`);
  for (const [index, line] of lines.entries()) child.write(index % 2 ? line : Buffer.from(line));
  child.endInput();
  expect(await text(child.output)).toBe(lines.join(""));
  expect(await child.ended).toEqual({ exitCode: 0, summary: "exited with code 0", stderr: "" });
});

test("a child gets its own variables and a short base", async () => {
  Object.assign(process.env, { UIP_HUB_KEY: "k", BUN_BE_BUN: "1", BUN_OPTIONS: "x", AWS_SECRET: "s", LC_PAPER: "C" });
  const printed = await text(spawnChild({ command: "env", args: [], env: { OWN: "mine" } }).output);
  expect(printed.split("\n")).toEqual(expect.arrayContaining(["OWN=mine", "LC_PAPER=C", `PATH=${process.env.PATH}`]));
  expect(printed).not.toMatch(/^(UIP_|BUN_|AWS_)/m);
});

test.each([
  [{ command: "npx", env: { PATH: "/nowhere" } }, "no 'npx' on PATH (/nowhere)"],
  [{ command: "./server", cwd: "/" }, "/server does not exist"],
  [{ command: import.meta.path }, `${import.meta.path} is not executable`],
  [{ command: "sh", cwd: "/nowhere" }, "its working directory /nowhere does not exist"],
])("a command that cannot start says why: %j", async (launch, cause) => {
  const child = spawnChild({ args: [], env: {}, ...launch });
  child.write("ignored");
  expect(await child.ended).toEqual({ exitCode: null, summary: `could not start: ${cause}`, stderr: "" });
  expect(await text(child.output)).toBe("");
});

test("an ending has the exit code and the last lines of stderr, scrubbed", async () => {
  const child = sh("seq 100000 >&2; printf '\\033[31mbad key hunter22\\n' >&2; exit 3", { secrets: ["hunter22"] });
  const { summary, stderr } = await child.ended;
  expect(summary).toBe("exited with code 3");
  expect(stderr).toEndWith("100000\nbad key ****");
  expect(stderr.split("\n")).toHaveLength(20);
});

test("writing to a child that closed its stdin is harmless", async () => {
  const child = sh("exec <&-; echo 1; sleep 60");
  await pidsFrom(child.output);
  child.write("x".repeat(1e6));
  child.write("more");
  await child.stop();
  expect((await child.ended).summary).toBe("was ended by SIGTERM");
});

test("a child that does not read cannot queue without bound", async () => {
  const child = sh("sleep 60");
  const mebibyte = new Uint8Array(2 ** 20);
  for (let count = 0; count < 70; count++) child.write(mebibyte);
  expect((await child.ended).summary).toBe("stopped reading its input");
});

test("stop lets a child leave by itself when its stdin closes", async () => {
  const child = sh("echo 1; cat; echo bye >&2");
  await pidsFrom(child.output);
  await child.stop();
  expect(await child.ended).toMatchObject({ exitCode: 0, stderr: "bye" });
});

test("stop ends a tree that ignores stdin and SIGTERM", async () => {
  const child = sh(stubborn);
  const pids = await pidsFrom(child.output);
  expect(pids.map(isRunning)).toEqual([true, true]);
  await child.stop();
  expect(await untilGone(pids)).toEqual([]);
});

test("a leader that exits takes its tree along", async () => {
  const child = sh("sleep 60 & echo $!");
  expect(await untilGone(await pidsFrom(child.output))).toEqual([]);
});

function parentOf(script: string, then: string) {
  const source = `
    import { spawnChild } from ${JSON.stringify(join(import.meta.dir, "../../src/children/spawn.ts"))};
    await spawnChild({ command: "true", args: [], env: {} }).stop();
    const child = spawnChild({ command: "sh", args: ["-c", ${JSON.stringify(script)}], env: {} });
    await Bun.write(Bun.stdout, (await child.output.getReader().read()).value);
    ${then}`;
  return Bun.spawn([process.execPath, "-e", source], { stderr: "inherit" });
}

test("no child or grandchild outlives a parent that gets SIGKILL", async () => {
  const parent = parentOf(stubborn, "await child.ended");
  const pids = await pidsFrom(parent.stdout);
  expect(pids.map(isRunning)).toEqual([true, true]);
  parent.kill("SIGKILL");
  expect(await untilGone(pids)).toEqual([]);
});

test("the watcher does not keep a parent from exiting", async () => {
  const parent = parentOf("echo 1; cat", "await child.stop()");
  expect(await text(parent.stdout)).toBe("1\n");
  expect(await parent.exited).toBe(0);
});
