import { afterAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import fc from "fast-check";
import { quote } from "shlex";
import { splitWords } from "../../src/cli/mcp-server/policy.ts";
import { connectAgent, testCli } from "../support/cli.ts";
import { Machine } from "../support/uip.ts";
import { until } from "../support/until.ts";

const machine = new Machine();
const serve = (...flags) => connectAgent(machine, [...testCli, "mcp", "serve", ...flags]);
const agent = await serve("--profile", "work");
afterAll(async () => {
  await agent[Symbol.asyncDispose]();
  await machine[Symbol.asyncDispose]();
});

/** Starts a call that never ends, and gives a way to see that its child and grandchild have. */
async function hang(caller, name, signal) {
  const file = join(machine.directory, name);
  caller.run(`wait ${file}`, signal).catch(() => {});
  await until(() => existsSync(file) && readFileSync(file, "utf8") !== "");
  const pids = JSON.parse(readFileSync(file, "utf8"));
  const living = () => pids.filter((pid) => /^[^Z]/.test(Bun.spawnSync(["ps", "-o", "stat=", "-p", `${pid}`]).stdout));
  expect(living()).toHaveLength(2);
  return () => living().length === 0;
}

test.each([
  [`a "b c" 'd "e"' ""`, ["a", "b c", 'd "e"', ""]],
  [String.raw`--args "{\"a\":\"x\\ny\"}"`, ["--args", String.raw`{"a":"x\ny"}`]],
  [
    String.raw`C:\new\x.json \\host\share "C:\Program Files\x"`,
    ["C:\\new\\x.json", "\\\\host\\share", "C:\\Program Files\\x"],
  ],
  [String.raw`a\ b 'it'\''s' k="v w"`, ["a b", "it's", "k=v w"]],
  ["a \\\n  b \\\r\n c\n", ["a", "b", "c"]],
])("splits %s", (line, words) => {
  expect(splitWords(line)).toEqual(words);
});

test("whatever is quoted for a shell comes back", () => {
  fc.assert(
    fc.property(fc.array(fc.string()), (words) => {
      expect(splitWords(words.map(quote).join(" "))).toEqual(words);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test("there is no shell, a leading uip is dropped, and the profile is the server's", async () => {
  const { isError, envelope } = await agent.run("uip words $(id) ; | * ~ > 'a b'");
  expect(isError).toBe(false);
  expect(envelope.Data).toEqual({ words: ["$(id)", ";", "|", "*", "~", ">", "a b"], profile: "work" });
});

test.each([["words 'open"], [42], [undefined], ["words \0"], ["load -"], ["nonsense"]])(
  "%p is exit 3",
  async (line) => {
    const { isError, text, envelope } = await agent.run(line);
    expect([isError, envelope.Result]).toEqual([true, "ValidationError"]);
    expect(text).toStartWith("Error (exit code 3):\n");
  },
);

test("a command that would block fails at once, but not its help or its quick form", async () => {
  expect((await agent.run("daemon")).envelope.Instructions).toContain("in a terminal");
  expect((await agent.run("daemon --help")).text).toContain("USAGE");
  expect((await agent.run("daemon --no-wait")).isError).toBe(false);
});

test("a nested server just ends", async () => {
  expect(await agent.run("mcp serve").then(({ isError, text }) => [isError, text])).toEqual([false, ""]);
});

test("long output is cut, with stderr kept and a way to narrow it", async () => {
  const { text } = await agent.run("flood");
  expect(text.length).toBeWithin(100_000, 100_200);
  expect(text.isWellFormed()).toBe(true);
  expect(text).toMatch(/mind the gap\s+\[Cut at 100000 of 2500\d{3} characters\. .*--output-filter.*\]$/);
});

test("calls run side by side, and cancelling one ends its whole tree", async () => {
  const cancel = new AbortController();
  const gone = await hang(agent, "cancelled", cancel.signal);
  expect((await agent.run("words meanwhile")).isError).toBe(false);
  cancel.abort();
  await until(gone);
});

test("hanging up ends the calls that are left", async () => {
  await using leaving = await serve();
  const gone = await hang(leaving, "abandoned");
  await leaving.client.close();
  await until(gone);
});

test("a call that outlasts the limit is exit 4", async () => {
  await using impatient = await connectAgent(machine, [...testCli, "impatient"]);
  expect((await impatient.run("wait")).text).toStartWith("Error (exit code 4):");
});

test("--read-only offers and runs only what reads, however the line is written", async () => {
  await using reader = await serve("--read-only");
  const [tool] = (await reader.client.listTools()).tools;
  expect(tool.annotations.readOnlyHint).toBe(true);
  expect(tool.description).toContain("words");
  expect(tool.description).not.toMatch(/mint|create|daemon/);

  for (const line of [
    "mint",
    "--output-filter words mint",
    "srv create a --arg --help",
    "srv create a --version 1",
    "srv create a -- -h",
    "mint --help=false",
    "mcp serve",
    "words --log-file=written",
    "words --profile admin",
  ]) {
    expect([line, (await reader.run(line)).envelope.Message]).toEqual([line, expect.stringContaining("read-only")]);
  }
  expect(existsSync(join(machine.directory, "written"))).toBe(false);
  expect((await reader.run("words mint")).envelope.Data.words).toEqual(["mint"]);
  expect((await reader.run("mint --help")).text).toContain("USAGE");
});

test("a client that speaks only 2026-07-28 is served", async () => {
  const [command, ...args] = [...testCli, "mcp", "serve"];
  const client = new Client({ name: "modern", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(new StdioClientTransport({ command, args, env: machine.env }));
  try {
    expect(client.getServerVersion()?.name).toBe("uip");
    expect((await client.listTools()).tools).toMatchObject([{ name: "run_command" }]);
    expect(await client.callTool({ name: "run_command", arguments: { command: "--help" } })).toMatchObject({
      isError: false,
    });
    const subscription = await client.listen({ toolsListChanged: true });
    expect(subscription.honoredFilter).toEqual({});
    await subscription.close();
  } finally {
    await client.close();
  }
});

test("an unknown revision is refused with the known ones", async () => {
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
  const error = await agent.client.listTools({ _meta }).catch((error) => error);
  expect(error).toMatchObject({ code: -32022, data: { supported: expect.arrayContaining(["2026-07-28"]) } });
});
