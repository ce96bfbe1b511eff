import { afterAll, describe, expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { onTerminal } from "../support/cli.ts";
import { executable, Machine } from "../support/uip.ts";

const machine = new Machine();
afterAll(() => machine[Symbol.asyncDispose]());
mkdirSync(machine.env.PATH);
symlinkSync(executable, join(machine.env.PATH, "uip"));
const env = { ...machine.env, PATH: `${machine.env.PATH}:${process.env.PATH}` };
await machine.write("notes.log", "");

const has = (shell: string) => Bun.which(shell) !== null;

const cases = [
  ["uip conf", "uip config"],
  ["uip --output table config se", "uip --output table config set"],
  ["uip config set keyC", "uip config set keyCase"],
  ["uip mcp serve --read", "uip mcp serve --read-only"],
  ["uip user --output mar", "uip user --output markdown"],
  ["uip user --output=mar", "uip user --output=markdown"],
  [`uip user --log-file ${machine.directory}/not`, `uip user --log-file ${machine.directory}/notes.log`],
];

describe.each([
  ["bash", ["--norc"], 'eval "$(uip completion bash)"'],
  ["zsh", ["-f"], "bindkey -e; autoload compinit; compinit -uD; source <(uip completion zsh)"],
])("%s", (shell, flags, setUp) => {
  test.if(has(shell))("completes at a press of Tab", async () => {
    await using terminal = onTerminal([Bun.which(shell), ...flags, "-i"], env, 300);
    terminal.type(`${setUp}; PS1='step$((++n))>'; setopt prompt_subst 2>/dev/null\n`);
    await terminal.shows("step1>");
    for (const [typed, completed] of cases) {
      // Ctrl-A and Ctrl-E wrap the completed line in an echo.
      terminal.type(`${typed}\t\x01echo line: \x05 :$((6*7))\n`);
      expect(await terminal.shows(`line: ${completed} :42`)).toContain(completed);
    }
  });
});

test.if(has("fish")).each(cases)("fish completes %s", async (typed, completed) => {
  const script = "uip completion fish | source; complete -C $argv[1]";
  const { stdout } = Bun.spawn([Bun.which("fish"), "--no-config", "-c", script, typed], { env });
  expect((await stdout.text()).replace(/\t.*/g, "")).toBe(`${completed.split(" ").at(-1)}\n`);
});

test("the script is for the name that the executable goes by", async () => {
  const renamed = join(machine.env.PATH, "uipx");
  symlinkSync(executable, renamed);
  expect(await Bun.spawn([renamed, "completion", "powershell"], { env }).stdout.text()).toContain(
    "-CommandName 'uipx'",
  );
});

test("with no shell named, it is the user's own", async () => {
  expect((await machine.run("completion", { env: { SHELL: "/bin/zsh" } })).stdout).toStartWith("#compdef uip\n");
  expect((await machine.run("completion", { env: { SHELL: "/bin/tcsh" } })).exitCode).toBe(3);
});
