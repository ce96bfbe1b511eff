import { expect, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json";
import { connectAgent } from "../support/cli.ts";
import { executable, Machine } from "../support/uip.ts";

test("an agent with no login is told how to log in", async () => {
  await using machine = new Machine();
  await using agent = await connectAgent(machine);

  const { tools } = await agent.client.listTools();
  expect(tools.map((tool) => tool.name)).toEqual(["run_command"]);
  expect(tools[0].description).toContain("\nconfig get|set|clear");
  expect(tools[0].description).not.toMatch(/^mcp |\|help\b/m);

  const { isError, text, envelope } = await agent.run("user");
  expect(isError).toBe(true);
  expect(text).toStartWith("Error (exit code 2):");
  expect(envelope).toMatchObject({ Result: "AuthenticationError", Instructions: expect.stringContaining("--local") });
  expect((await agent.run("help config set")).text).toContain("uip config set <key> <value>");
});

test("mcp serve writes only JSON-RPC to stdout, and ends with its input", async () => {
  await using machine = new Machine();
  const ping = '{"jsonrpc":"2.0","id":1,"method":"ping"}';
  const served = await machine.run("mcp serve --log-level debug", { stdin: `not json\n${ping}\n` });
  expect(served).toMatchObject({ exitCode: 0, envelope: { id: 1, result: {} } });
  expect(await machine.run("mcp serve --bogus")).toMatchObject({ exitCode: 3, stdout: "" });
});

test("a .env or bunfig.toml in the working directory changes nothing", async () => {
  await using machine = new Machine();
  await machine.write(".env", "UIP_DEFAULT_OUTPUT=yaml\nUIP_KEY_CASE=pascal\n");
  await machine.write("bunfig.toml", 'preload = ["./preload.js"]\n');
  await machine.write("preload.js", 'require("fs").writeFileSync("preloaded", "")');
  expect(await machine.data("config get output")).toEqual({ output: "json" });
  expect(existsSync(join(machine.directory, "preloaded"))).toBe(false);
});

async function fiveMegabytes(redirection) {
  await using machine = new Machine();
  const script = `{ "$0" config get --output-filter 'pad_left(output, \`5000000\`)'; echo "exit $?" >&2; } ${redirection}`;
  const child = Bun.spawn(["/bin/sh", "-c", script, executable], {
    env: { ...machine.env, PATH: "/usr/bin:/bin" },
    stderr: "pipe",
  });
  return await Promise.all([child.stdout.text(), child.stderr.text()]);
}

test("5 MB reaches a slow pipe whole", async () => {
  const [stdout, stderr] = await fiveMegabytes("| (sleep 0.3; cat)");
  expect([JSON.parse(stdout).Data.length, stderr]).toEqual([5_000_000, "exit 0\n"]);
});

test("| head prints no trace", async () => {
  expect(await fiveMegabytes("| head -n 1")).toEqual(["{\n", "exit 0\n"]);
});

test.if(existsSync("/dev/full"))("a full disk is a failure", async () => {
  expect((await fiveMegabytes("> /dev/full"))[1]).toMatch(/Cannot write the output.*exit 1\n$/s);
});

test("help and the version are text, and touch nothing", async () => {
  await using machine = new Machine();
  expect((await machine.run("-v")).stdout).toBe(`${manifest.version}\n`);
  const help = await machine.run("config --help");
  expect((await machine.run("help config")).stdout).toBe(help.stdout);
  expect((await machine.run("config")).stdout).toBe(help.stdout);
  expect((await machine.run("--help")).stdout).not.toContain("__complete");
  expect((await machine.run("help confg")).envelope.Instructions).toContain("Did you mean 'config'?");
  expect(existsSync(machine.home)).toBe(false);
});

test("a flag outranks a variable, which outranks a saved default", async () => {
  await using machine = new Machine();
  const shown = async (flags, env) => (await machine.run(`config get logLevel ${flags}`, { env })).stdout;
  await Promise.all([machine.data("config set output plain --output json"), machine.run("config set keyCase pascal")]);
  expect(statSync(join(machine.home, "config.json")).mode & 0o777).toBe(0o600);

  expect(await shown("")).toBe("LogLevel=warn\n");
  expect(await shown("", { UIP_DEFAULT_OUTPUT: "table", UIP_KEY_CASE: "camel" })).toBe("logLevel  warn\n");
  expect(await shown("--output plain", { UIP_DEFAULT_OUTPUT: "table" })).toBe("LogLevel=warn\n");
  await machine.run("config clear output");
  expect(await machine.data("config get")).toEqual({
    Output: "json",
    LogLevel: "warn",
    KeyCase: "pascal",
    Folder: null,
  });
});

test("a bad setting is named, and can be mended", async () => {
  await using machine = new Machine();
  expect((await machine.run("config set output xml")).exitCode).toBe(3);
  expect((await machine.run("config set folder Shared")).exitCode).toBe(2);
  const { envelope } = await machine.run("user", { env: { UIP_KEY_CASE: "snake" } });
  expect(envelope).toMatchObject({ Result: "ConfigError", Message: 'UIP_KEY_CASE is "snake".' });

  await machine.write(".uip/config.json", '\ufeff{"output": "xml", /* mine */}');
  expect((await machine.run("user")).envelope.Message).toContain("'output' in ");
  expect((await machine.run("config clear output --output json")).exitCode).toBe(0);
  await machine.write(".uip/config.json", "{oops");
  expect((await machine.run("user")).envelope.Instructions).toContain("delete it");
});

test("the default folder belongs to one login", async () => {
  await using machine = new Machine();
  await machine.data("login --local");
  await machine.data("login --local --profile other");
  await machine.data("config set folder Shared");

  await machine.data("or assets create Region north");
  expect(await machine.data("config get folder")).toEqual({ folder: "Shared" });
  expect(await machine.data("config get folder --profile other")).toEqual({ folder: null });
  const overridden = await machine.run("config get folder", { env: { UIPATH_FOLDER_PATH: "Finance" } });
  expect(overridden.envelope.Instructions).toBe("UIPATH_FOLDER_PATH is set, and outranks the saved folder.");

  await machine.data("config clear folder");
  expect((await machine.run("or assets create Zone east")).envelope.Reason).toBe("MissingInput");
});
