import { afterAll, beforeAll, expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { appNames } from "../../../src/client/desktop/apps.ts";
import { loginAndInstallCommands, snippets } from "../../../src/console/servers/snippets.ts";
import { threeToolsFlags } from "../../fixtures/three-tools.ts";
import { startGateway } from "../../support/gateway.ts";
import { Machine } from "../../support/uip.ts";

let gateway: Awaited<ReturnType<typeof startGateway>>;
let server: any;
const laptop = new Machine();
beforeAll(async () => {
  gateway = await startGateway();
  server = await gateway.machine.data(`agenthub mcp create command --name three ${threeToolsFlags}`);
});
afterAll(() => Promise.all([gateway[Symbol.asyncDispose](), laptop[Symbol.asyncDispose]()]));

/** Each client's section, its field for a URL, and its way to write a token that it fills in. */
const formats = {
  "claude-desktop": ["mcpServers"],
  "claude-code": ["mcpServers", "url", /\$\{UIP_TOKEN\}/],
  cursor: ["mcpServers", "url", /\$\{env:UIP_TOKEN\}/],
  vscode: ["servers", "url", /\$\{input:uip-token\}/],
  codex: ["mcp_servers", "url", /UIP_TOKEN/],
  gemini: ["mcpServers", "url", /\$\{UIP_TOKEN\}/],
  copilot: ["mcpServers", "url", /\$\{UIP_TOKEN\}/],
  opencode: ["mcp", "url", /\{env:UIP_TOKEN\}/],
  windsurf: ["mcpServers", "serverUrl", /\$\{env:UIP_TOKEN\}/],
  zed: ["context_servers"],
} as const;

async function callOne(transport) {
  const client = new Client({ name: "desktop", version: "1" });
  await client.connect(transport);
  try {
    return (await client.callTool({ name: "one" })).content[0].text;
  } finally {
    await client.close();
  }
}

test.each([...appNames])("all that the console offers for %s works in a bare environment", async (name) => {
  const [section, urlField, placeholder] = formats[name];
  const entryIn = (text) => (name === "codex" ? Bun.TOML : JSON).parse(text)[section].three;
  let installed: any;
  for (const line of loginAndInstallCommands(server, name).split("\n")) {
    installed = await laptop.data(line.replace("uip ", ""), { env: { UIP_TOKEN: gateway.token } });
  }
  const entry = entryIn(await Bun.file(installed.configFile).text());
  const [command, ...args] = name === "opencode" ? entry.command : [entry.command, ...entry.args];
  const env = { HOME: "/nonexistent", PATH: "/nonexistent", ...(name === "opencode" ? entry.environment : entry.env) };
  expect(await callOne(new StdioClientTransport({ command, args, env, cwd: "/" }))).toBe("one");

  const { config } = snippets[name];
  expect(!!config).toBe(!!urlField);
  if (!config) return;
  const pasted = entryIn(config(server));
  const written = name === "codex" ? `Bearer ${pasted.bearer_token_env_var}` : pasted.headers.Authorization;
  const requestInit = { headers: { authorization: written.replace(placeholder, gateway.token) } };
  expect(await callOne(new StreamableHTTPClientTransport(new URL(pasted[urlField]), { requestInit }))).toBe("one");
});

test("an entry that finds no login is not told to make a new hub", async () => {
  const { envelope, stderr } = await laptop.run("agenthub mcp connect three --folder-path Shared");
  const said = JSON.stringify(envelope) + stderr;
  expect(said).toContain("agenthub mcp install three");
  expect(said).not.toContain("--local");
});
