import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { fixture } from "../../support/gateway.ts";
import { Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

const node = Bun.which("node")!;
const real = (name: string) => Bun.resolveSync(`@modelcontextprotocol/server-${name}/dist/index.js`, import.meta.dir);
const secret = "sk-0123456789abcdefghijklmnop";
const rough = { command: process.execPath, args: [fixture("rough")], env: { API_KEY: secret } };

test("a desktop's servers move to one entry, through which its client uses them all", async () => {
  await using machine = await Machine.withHub();
  const note = await machine.write("notes/a.txt", "remember the milk");
  const off = { command: "unused", disabled: true };
  const mcpServers = {
    everything: { command: node, args: [real("everything")], env: { API_KEY: secret } },
    files: { command: node, args: [real("filesystem"), `${machine.directory}/notes`] },
    memory: { command: node, args: [real("memory")], env: { MEMORY_FILE_PATH: `${machine.directory}/memory.json` } },
    broken: { ...rough, args: [...rough.args, "--fails"] },
    off,
  };
  const original = JSON.stringify({ theme: "dark", mcpServers }, null, 2);
  const path = await machine.write("claude_desktop_config.json", original);
  await machine.data(`agenthub mcp import ${path} --replace --dry-run`);
  expect(await Bun.file(path).text()).toBe(original);

  const { Data, Instructions } = (await machine.run(`agenthub mcp import ${path} --replace`)).envelope;
  expect(Instructions).toContain("did not start, and list no tools until they do: broken.");
  expect(await Bun.file(Data.backupFile).text()).toBe(original);
  expect(statSync(Data.backupFile).mode & 0o777).toBe(0o600);
  const rewritten = await Bun.file(path).json();
  expect(rewritten).toEqual({ theme: "dark", mcpServers: { off, hub: expect.anything() } });
  expect(JSON.stringify([rewritten, Data])).not.toContain(secret);

  const client = new Client({ name: "desktop", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Ada Lovelace" } }));
  let changes = 0;
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => void changes++);
  const { command, args, env } = rewritten.mcpServers.hub;
  const bare = Object.entries(env).map((pair) => pair.join("="));
  await client.connect(new StdioClientTransport({ command: "env", args: ["-i", ...bare, command, ...args], cwd: "/" }));
  await using _ = { [Symbol.asyncDispose]: () => client.close() };
  const servers = async () => [...new Set((await client.listTools()).tools.map(({ name }) => name.split("_")[0]))];
  const text = async (name: string, given = {}) =>
    JSON.stringify((await client.callTool({ name, arguments: given })).content);

  expect(await servers()).toEqual(["everything", "files", "memory"]);
  expect(await text("everything_echo", { message: "hi" })).toContain("Echo: hi");
  expect(await text("files_read_text_file", { path: note })).toContain("remember the milk");
  expect(await text("memory_read_graph")).toContain("entities");
  expect(await text("broken_echo").catch(String)).toContain("cannot open the database with ****");
  expect(await text("everything_trigger-elicitation-request")).toContain("Ada Lovelace");

  changes = 0;
  const later = await machine.write("later.json", JSON.stringify({ mcpServers: { later: rough } }));
  expect((await machine.run(`agenthub mcp import ${later}`)).envelope.Instructions).toMatch(
    /refresh-tools .* for later/,
  );
  expect((await machine.run("agenthub mcp connect --all")).stderr).toContain(
    "No tools are stored yet for broken, later",
  );
  await machine.data("agenthub mcp refresh-tools later --wait");
  await until(() => changes > 0);
  expect(await servers()).toContain("later");
  expect(await text("later_echo", { a: 1 })).toContain('\\"a\\":1');
});

test("no copy of a moved server's secret stays in a config, and uninstall removes only its entry", async () => {
  await using machine = await Machine.withHub();
  const project = machine.directory;
  const claude = {
    mcpServers: { rough },
    servers: { rough },
    projects: { [project]: { history: [1], mcpServers: { rough } } },
  };
  const path = await machine.write(".claude.json", JSON.stringify(claude));
  await machine.data("agenthub mcp import --client claude-code --replace");
  expect(await Bun.file(path).json()).toEqual({
    mcpServers: { hub: expect.objectContaining({ type: "stdio" }) },
    servers: {},
    projects: { [project]: { history: [1], mcpServers: {} } },
  });
  expect((await machine.data("agenthub mcp install --all --client claude-code")).status).toBe("unchanged");

  const table = `command = "${rough.command}"\nargs = ["${rough.args[0]}"]\n[mcp_servers.second.env]\nAPI_KEY = "${secret}"\n`;
  const own = '# mine\n[mcp_servers.hub]\ncommand = "theirs"\nenabled = false\n';
  const toml = await machine.write("work/.codex/config.toml", `${own}\n[mcp_servers.second]\n${table}`);
  expect((await machine.run(`agenthub mcp import ${toml} --replace`)).envelope.ErrorCode).toBe("conflict");
  expect(await Bun.file(toml).text()).toContain(secret);
  const { backupFile } = await machine.data(`agenthub mcp import ${toml} --replace --name all`);
  expect(backupFile).toStartWith(machine.home);
  expect(await Bun.file(toml).text()).not.toContain(secret);

  const from = `--client codex --config-file ${toml}`;
  await machine.data(`mcp install ${from}`);
  expect((await machine.data(`mcp uninstall ${from}`)).status).toBe("removed");
  expect((await machine.data(`mcp uninstall ${from}`)).status).toBe("unchanged");
  await machine.data(`agenthub mcp uninstall --name all ${from}`);
  expect((await machine.run(`agenthub mcp uninstall --all ${from}`)).envelope.ErrorCode).toBe("confirmation_required");
  expect((await Bun.file(toml).text()).trim()).toBe(own.trim());
});

test("an agent gets a result once, an image as an image, and a short list of tools", async () => {
  await using machine = await Machine.withHub();
  // So that all the commands share one child.
  await machine.serve();
  const content = "A line of the file.\n".repeat(350);
  const [file, image] = [
    await machine.write("notes/a.txt", content),
    await machine.write("notes/a.png", new Uint8Array(300_000)),
  ];
  const { envelope } = await machine.run(
    `agenthub mcp create command --name files --command ${node} --arg ${real("filesystem")} --arg ${machine.directory}/notes`,
  );
  expect(envelope.Instructions).toContain("the folder's URL and searches leave it out");
  await machine.data("agenthub mcp refresh-tools files --wait");
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: machine.program[0]!, args: ["mcp", "serve"], env: machine.env }),
  );
  await using _ = { [Symbol.asyncDispose]: () => client.close() };
  const run = async (command: string) =>
    (await client.callTool({ name: "run_command", arguments: { command } })).content as any[];

  const read = `agenthub mcp call files read_text_file path=${file}`;
  expect(JSON.parse((await run(read))[0].text).Data).toEqual({ content: [{ type: "text", text: content }] });
  expect((await machine.data(read)).structuredContent).toEqual({ content });

  const [text, ...attached] = await run(`agenthub mcp call files read_media_file path=${image}`);
  expect(attached).toEqual([{ type: "image", mimeType: "image/png", data: "A".repeat(400_000) }]);
  expect(text.text.length).toBeLessThan(500);

  const list = "agenthub mcp-tools list --mcp files";
  expect((await run(list))[0].text.length).toBeLessThan(2500);
  expect((await run(`${list} --output-filter items[0].inputSchema`))[0].text).toContain("properties");
});
