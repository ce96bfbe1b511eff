import { afterAll, expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { onTerminal, testCli } from "../support/cli.ts";
import { Machine } from "../support/uip.ts";

const machine = new Machine(testCli);
afterAll(() => machine[Symbol.asyncDispose]());

test.each([
  ["not_found", 1, "Failure"],
  ["configuration_error", 1, "ConfigError"],
  ["unauthenticated", 2, "AuthenticationError"],
  ["permission_denied", 2, "AuthenticationError"],
  ["invalid_argument", 3, "ValidationError"],
  ["timeout", 4, "TimeoutError"],
])("%s is exit %d", async (code, exitCode, result) => {
  const ran = await machine.run(`fail ${code} --output-filter nothing`);
  expect(ran).toMatchObject({ exitCode, stderr: "" });
  expect(ran.envelope).toEqual({
    Result: result,
    Code: "Done",
    ErrorCode: code,
    Message: "It \x1b[2Jbroke.",
    Instructions: expect.stringMatching(/\w\S*\.$/),
    NextCommand: "uip mend",
    Errors: { slug: ["is taken"] },
    Context: { HttpStatus: 400, TraceId: "t-1" },
    Retry: code === "timeout" ? "RetryLater" : "RetryWillNotFix",
  });
});

test.each(["now", "rejection", "timer"])("an unexpected error (%s) is an envelope with no stack", async (how) => {
  const ran = await machine.run(`crash ${how}`);
  expect(ran).toMatchObject({ exitCode: 1, stderr: "", envelope: { ErrorCode: "unknown_error" } });
  expect(ran.stdout).not.toContain("cli.ts");
});

test("big integers and the user's keys pass through key case and a filter", async () => {
  const outcome = '{"data":{"id":9007199254740993,"env":{"my_key":"\\u009b"}},"verbatim":["env"]}';
  const { stdout } = await machine.run(["echo", outcome, "--output-filter", "[Id, Env]"], {
    env: { UIP_KEY_CASE: "pascal" },
  });
  expect(stdout.replace(/\s/g, "")).toContain('"Data":[9007199254740993,{"my_key":"\\u009b"}]');
  expect(await machine.data(["echo", '{"data":{"a":1},"verbatim":true}', "--key-case=pascal"])).toEqual({ a: 1 });
});

test("a filter that fails after a write does not lose the result", async () => {
  const { exitCode, envelope } = await machine.run("mint --output-filter Token");
  expect(exitCode).toBe(3);
  expect(envelope).toMatchObject({ Message: expect.stringContaining("succeeded"), Data: { token: "shown-once" } });
});

test("logs go to stderr from the chosen level up, or to a private file", async () => {
  const quiet = await machine.run("log");
  expect(quiet.envelope.Result).toBe("Success");
  expect(quiet.stderr).toBe("[warn] warn \\u001b[2J100%s\n[error] error \\u001b[2J100%s\n");
  expect((await machine.run("log --log-level debug")).stderr).toContain("[debug]");

  const path = join(machine.directory, "uip.log");
  expect((await machine.run(["log", "--log-level=info", "--log-file", path])).stderr).toBe("");
  expect(Bun.JSONL.parse(readFileSync(path, "utf8")).map(({ level }) => level)).toEqual(["info", "warn", "error"]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await machine.run("log --log-file no/such/dir")).exitCode).toBe(3);
});

async function interrupt(command, signal) {
  const child = machine.spawn(command);
  let stderr = "";
  for await (const chunk of child.stderr) {
    const wasReady = stderr.includes("ready");
    stderr += Buffer.from(chunk);
    if (!wasReady && stderr.includes("ready")) child.kill(signal);
  }
  return { exitCode: await child.exited, stderr, envelope: await child.stdout.json() };
}

test("Ctrl-C is exit 130, and every clean-up runs, last first", async () => {
  const { exitCode, stderr, envelope } = await interrupt("wait", "SIGINT");
  expect([exitCode, envelope.ErrorCode]).toEqual([130, "cancelled"]);
  expect(stderr).toMatch(/saved.*first.*second/s);
  expect(stderr).toContain("stuck");
  expect(stderr).not.toContain("Waiting for the server");
});

test("a command that ignores the signal is cut short", async () => {
  const { exitCode, stderr } = await interrupt("wait --deaf", "SIGINT");
  expect(exitCode).toBe(130);
  expect(stderr).toMatch(/^ready\nfirst/);
});

test.each([
  ["SIGTERM", 0],
  ["SIGINT", 130],
])("a service outlives a stray error, and winds down on %s", async (signal, expected) => {
  const { exitCode, stderr, envelope } = await interrupt("daemon", signal);
  expect([exitCode, envelope.Data]).toEqual([expected, { listening: true }]);
  expect(stderr).toContain("drained");
  expect(stderr).toContain("one request failed");
});

test("a terminal shows progress, erased before the result", async () => {
  await using terminal = onTerminal([...testCli, "wait", "--output=table"], machine.env);
  await terminal.shows("Waiting for the server");
  terminal.child.kill("SIGINT");
  expect(await terminal.shows("Cancelled")).toMatch(/\[Ksaved\r\n(?:.*\[K)?.\[31mX.\[0m Cancelled/s);
});

test("NO_COLOR is honoured", async () => {
  await using terminal = onTerminal([...testCli, "--help"], { ...machine.env, NO_COLOR: "1" });
  expect(await terminal.shows("Show the version")).not.toContain("\x1b");
});

test("a slow pipe gets everything even after a log line has touched the streams", async () => {
  const child = Bun.spawn(["/bin/sh", "-c", '"$@" 2>&1 | (sleep 0.3; cat)', "sh", ...testCli, "flood"]);
  expect((await child.stdout.text()).match(/😀/gu)).toHaveLength(1_250_000);
});

test("help is text, or data on request", async () => {
  expect(
    (await machine.run("server create --help", { env: { UIP_DEFAULT_OUTPUT: "json" } })).stdout,
  ).toBe(`Do it (uip server create)

USAGE uip server create <slug> [rest]... [options]

ARGUMENTS

  SLUG    A word (Required)
  REST    A word (Repeatable)

OPTIONS

      --name=<value>    Its name
       --arg=<value>    An argument (Repeatable)
   --version=<value>    Its version
         --limit=<n>    How many (Default: 5)
      --type=<value>    Its type (remote, command)
  -f, --file=<value>    A file
           -y, --yes    Go ahead
              --wait    Wait
           --no-wait    The opposite of --wait

GLOBAL OPTIONS

  --output, --output-filter, --key-case, --profile, --log-level, --log-file, --help

Use uip --help for more information about the global options.

EXAMPLES

  $ uip server create files --arg -y
`);
  expect((await machine.run("srv --help --output json")).envelope).toMatchObject({
    Code: "Help",
    Data: { Command: "server", Aliases: ["srv"], Subcommands: [{ Name: "create", Description: "Do it" }] },
  });
});

test("on a terminal, help has bold headings and wraps a description under itself", async () => {
  await using terminal = onTerminal([...testCli, "--help"], machine.env);
  const shown = await terminal.shows("Show the version");
  expect(shown).toContain("\x1b[1mCOMMANDS");
  expect(shown).toMatch(/--output=<format> {4}How to print the result \(json, table, yaml,\r\n {32}plain/);
});
