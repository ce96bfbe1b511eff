import { expect, test } from "bun:test";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { parse } from "jsonc-parser";
import { executable, Machine } from "../support/uip.ts";

/** Starts an entry as a desktop app does: from elsewhere, without the shell's variables. */
async function callThrough({ command, args, env }, name, toolArguments) {
  const client = new Client({ name: "desktop", version: "1" });
  const bare = { HOME: "/nonexistent", PATH: "/nonexistent" };
  await client.connect(new StdioClientTransport({ command, args, cwd: "/", env: { ...bare, ...env } }));
  try {
    return (await client.callTool({ name, arguments: toolArguments })).content[0].text;
  } finally {
    await client.close();
  }
}

test.each([
  ["claude-desktop", "mcpServers"],
  ["claude-code", "mcpServers"],
  ["cursor", "mcpServers"],
  ["vscode", "servers"],
])("mcp install creates the config of %s", async (client, section) => {
  await using machine = new Machine();
  const { configFile, status } = await machine.data(`mcp install --client ${client}`);
  expect(status).toBe("added");
  expect(configFile).toStartWith(machine.directory);
  expect(await Bun.file(configFile).json()).toMatchObject({
    [section]: {
      uip: {
        command: realpathSync(executable),
        args: ["mcp", "serve", "--profile", "default"],
        env: { UIP_HOME: machine.home },
      },
    },
  });
});

test("the installed entry starts under an MCP client, with the profile and folder of the shell", async () => {
  await using machine = new Machine();
  await machine.data("login --local --profile work");
  const { configFile } = await machine.data("mcp install --client cursor --profile work --read-only", {
    env: { UIPATH_FOLDER_PATH: "Shared" },
  });
  const { uip } = (await Bun.file(configFile).json()).mcpServers;
  expect(await callThrough(uip, "run_command", { command: "agenthub mcp list" })).toContain("AgentHubMcpList");
  expect(await callThrough(uip, "run_command", { command: "logout" })).toContain("read-only");
});

test("an installed server starts under an MCP client, and its secret stays out of the config", async () => {
  await using machine = await Machine.withHub();
  const server = join(import.meta.dir, "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const launch = ["--command", process.execPath, "--arg", server, "--env", "API_TOKEN=hunter2"];
  await machine.data(["agenthub", "mcp", "create", "command", "--name", "everything", ...launch]);
  const path = await machine.write("mcp.json", '{\n\t// Mine.\n\t"servers": {},\n}\n');

  await machine.data("agenthub mcp install everything --client vscode --config-file mcp.json");
  const text = readFileSync(path, "utf8");
  expect(text).toStartWith('{\n\t// Mine.\n\t"servers": {\n\t\t"everything": {');
  expect(text).not.toContain("hunter2");
  expect(await callThrough(parse(text).servers.everything, "echo", { message: "hello" })).toBe("Echo: hello");

  const missing = await machine.run("agenthub mcp install nothing --client vscode --config-file mcp.json");
  expect(missing.exitCode).toBe(1);
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("replacing an entry needs --force, and installing the same one again does not", async () => {
  await using machine = new Machine();
  const before = '{"mcpServers": {"uip": {"command": "other"}}}';
  const path = await machine.write(".cursor/mcp.json", before);

  expect((await machine.run("mcp install --client cursor")).envelope.Instructions).toContain("--force");
  expect(readFileSync(path, "utf8")).toBe(before);
  expect((await machine.data("mcp install --client cursor --name second")).status).toBe("added");
  expect((await machine.data("mcp install --client cursor --force")).status).toBe("replaced");
  expect((await machine.data("mcp install --client cursor")).status).toBe("unchanged");
  expect(Object.keys((await Bun.file(path).json()).mcpServers)).toEqual(["uip", "second"]);
});

test("--print shows a config that can be pasted, whatever the key case, and writes nothing", async () => {
  await using machine = new Machine();
  const { Config, ConfigFile } = await machine.data("mcp install --client claude-desktop --print --key-case pascal");
  expect(Config.mcpServers.uip.env).toEqual({ UIP_HOME: machine.home });
  expect(existsSync(ConfigFile)).toBe(false);
});

test("--force keeps what the user put in an entry, and lists first what it cannot keep", async () => {
  await using machine = new Machine();
  const before = `{"mcpServers": {"uip": {
  "url": "http://127.0.0.1:1",
  // Never these.
  "disabledTools": ["erase"],
  "env": {"DEBUG": "1"},
  "headers": {"X-Key": "k"}
}}}`;
  const path = await machine.write(".cursor/mcp.json", before);
  expect((await machine.run("mcp install --client cursor --force")).envelope.Message).toContain("removes headers");
  expect(readFileSync(path, "utf8")).toBe(before);

  const { kept, removed, config } = await machine.data("mcp install --client cursor --force --yes");
  expect({ kept, removed }).toEqual({ kept: ["env.DEBUG", "disabledTools"], removed: ["headers"] });
  const after = readFileSync(path, "utf8");
  expect(after).toContain('{\n  // Never these.\n  "disabledTools": ["erase"],\n');
  expect(JSON.parse(after.replace("// Never these.", "")).mcpServers.uip).toEqual({
    ...config.mcpServers.uip,
    disabledTools: ["erase"],
    env: { DEBUG: "1", UIP_HOME: machine.home },
  });
  expect((await machine.data("mcp install --client cursor")).status).toBe("unchanged");
});

test.each([
  ["vscode", ".mcp.json", "{}", "mcpServers.uip"],
  ["claude-code", ".mcp.json", '{"db": {"command": "db"}}', "uip"],
  ["opencode", "opencode.json", '{"mcp": {"servers": {}}}', "mcp.servers.uip"],
])("%s in %s with %s gets %s", async (client, file, before, place) => {
  await using machine = new Machine();
  const path = await machine.write(file, before);
  await machine.data(`mcp install --client ${client} --config-file ${file}`);
  expect(await Bun.file(path).json()).toHaveProperty(`${place}.command`);
});
