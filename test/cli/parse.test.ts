import { expect, test } from "bun:test";
import fc from "fast-check";
import { split } from "shlex";
import { parseCommandLine } from "../../src/cli/parse.ts";
import { tree } from "../fixtures/cli.ts";

const parse = (line) => parseCommandLine(tree, split(line));

test.each([
  ["a", { slug: "a" }],
  ["a --arg -y --arg --help --arg=--no-wait --arg ''", { slug: "a", arg: ["-y", "--help", "--no-wait", ""] }],
  ["a -- npx --help -v", { slug: "a", rest: ["npx", "--help", "-v"] }],
  ["a -12 -3.5", { slug: "a", rest: ["-12", "-3.5"] }],
  ["a --version 2.0", { slug: "a", version: "2.0" }],
  ["a -yf -", { slug: "a", yes: true, file: "-" }],
  ["a -f x.json -y", { slug: "a", yes: true, file: "x.json" }],
  ["a --no-wait --yes=false", { slug: "a", wait: false, yes: false }],
  ["--limit 9 --name=--yes a --secret", { slug: "a", limit: 9, name: "--yes", secret: true }],
])("server create %s", async (rest, args) => {
  const line = await parse(`server create ${rest}`);
  expect(line.error).toBeUndefined();
  expect(line.args).toEqual({ limit: 5, ...args });
  expect(line.globals).toEqual({});
});

test("global options count in any position, and an alias leads to the real name", async () => {
  const line = await parse("--output table srv --profile=work create a --log-level debug -v");
  expect(line.words).toEqual(["server", "create"]);
  expect(line.globals).toEqual({ output: "table", profile: "work", "log-level": "debug", version: true });
});

test.each([
  ["sevrer", "unknown command 'sevrer'", "Did you mean 'server'?"],
  ["mpc", "unknown command 'mpc'", "Did you mean 'mcp'?"],
  ["create", "unknown command 'create'", "Did you mean 'uip server create'?"],
  ["constructor", "unknown command 'constructor'", "The commands here are echo, "],
  ["server host --help", "unknown command 'host'", "Run 'uip daemon'."],
  ["server --name x create a", "unknown option '--name'", "own options go after its name"],
  ["server create a --nmae=hunter2", "unknown option '--nmae'", "Did you mean '--name'?"],
  ["server create a --format json", "unknown option '--format'", "Did you mean '--output'?"],
  ["server create a --no-yes", "unknown option '--no-yes'", "'uip server create --help'"],
  ["server create a --__proto__ x", "unknown option '--__proto__'", "--help"],
  ["server create", "missing required argument '<slug>'", "--help"],
  ["server create a --name", "option '--name' needs a value", "--help"],
  ["server create a --name --yes", "option '--name' needs a value", "--help"],
  ["server create a --name --limit=2", "option '--name' needs a value", "--help"],
  ["server create a --name -y", "option '--name' needs a value", "--help"],
  ["server create a --name x --name y", "option '--name' was given twice, with different values", "--help"],
  ["server create a --limit 1.5", "option '--limit' must be a whole number from 1 up to 9, not '1.5'", "--help"],
  ["server create a --limit 10", "option '--limit' must be a whole number from 1 up to 9, not '10'", "--help"],
  ["server create a --yes=no", "option '--yes' must be one of true, false, not 'no'", "--help"],
  ["server create a --type Remote", "option '--type' must be one of remote, command, not 'Remote'", "'remote'?"],
  ["echo my hunter2", "too many arguments: expected 1, got 2", "Put quotes around"],
])("%s is refused", async (written, message, hint) => {
  const { error } = await parse(written);
  expect(error.message).toBe(`error: ${message}`);
  expect(error.details.instructions).toContain(hint);
});

test("a mistake does not hide the format that was asked for", async () => {
  expect((await parse("server create --bogus --output table")).globals.output).toBe("table");
});

test("any word survives as a repeatable flag's value and after --", async () => {
  const word = fc.oneof(fc.string(), fc.constantFrom("--", "-", "-h", "--output", "--arg", "-5", "--a=b"));
  await fc.assert(
    fc.asyncProperty(fc.array(word, { minLength: 1 }), async (words) => {
      const flags = words.flatMap((value) => ["--arg", value]);
      const { args } = await parseCommandLine(tree, ["server", "create", "a", ...flags, "--", ...words]);
      expect(args).toMatchObject({ arg: words, rest: words });
    }),
    { seed: 1, numRuns: 300 },
  );
});
