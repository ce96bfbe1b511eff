// biome-ignore-all lint/suspicious/noTemplateCurlyInString: clients write their placeholders this way

import { afterEach, beforeEach, expect, test } from "bun:test";
import { join } from "node:path";
import { readEntries } from "../../../src/client/desktop/entries.ts";
import { readFields } from "../../../src/client/desktop/entry-fields.ts";
import { translate } from "../../../src/client/desktop/translate.ts";
import { Machine } from "../../support/uip.ts";

let machine: Machine;
let shell: Record<string, string>;
const original = { ...process.env };
beforeEach(() => {
  machine = new Machine();
  const home = machine.directory;
  const homes = { CLAUDE_CONFIG_DIR: home, GEMINI_CLI_HOME: home, COPILOT_HOME: home, XDG_CONFIG_HOME: home };
  shell = { ...homes, FORGE_TOKEN: "t0", FORGE_URL: "u", DOCKER_CONTEXT: "colima" };
  Object.assign(process.env, shell);
});
afterEach(async () => {
  for (const name of Object.keys(shell)) delete process.env[name];
  Object.assign(process.env, original);
  await machine[Symbol.asyncDispose]();
});

/** What the first of these files makes of its first server. */
async function translated(files: Record<string, string | object>) {
  const paths = await Promise.all(
    Object.entries(files).map(([name, content]) =>
      machine.write(name, typeof content === "string" ? content : JSON.stringify(content)),
    ),
  );
  const [entry] = await readEntries(paths[0]);
  return translate(entry, { given: new Map(), runsHere: true });
}
const run = { command: "server" };
const url = "http://127.0.0.1:1/mcp";
const one = (fields: object, rest = {}) => ({ mcpServers: { forge: fields }, ...rest });
const opencode = (rest: object) => ({ mcp: { forge: { type: "local", command: ["server"] } }, ...rest });
const zed = (agent: object) => ({ context_servers: { forge: run }, agent });

test.each([
  [{ "a.json": one({ ...run, enabled: false }) }],
  [{ "config.toml": '[mcp_servers.forge]\ncommand = "server"\nenabled = false' }],
  [{ "opencode.json": { mcp: { servers: { forge: { type: "local", command: ["server"], disabled: true } } } } }],
  [{ "app/.mcp.json": one(run), "app/.claude/settings.local.json": { disabledMcpjsonServers: ["forge"] } }],
  [{ "app/.mcp.json": { forge: run }, "settings.json": { deniedMcpServers: [{ serverName: "forge" }] } }],
  [{ "app/.mcp.JSON": one(run), "app/.claude/settings.json": { disabledMcpjsonServers: ["forge"] } }],
  [{ "a.json": one(run, { mcp: { excluded: ["Forge"] } }) }],
  [{ "app/.gemini/settings.json": one(run), ".gemini/settings.json": { mcp: { allowed: ["other"] } } }],
  [{ ".gemini/settings.json": one(run), ".gemini/mcp-server-enablement.json": { forge: { enabled: false } } }],
  [{ "mcp-config.json": one(run), "config.json": { disabledMcpServers: ["forge"] } }],
])("a server is disabled by %j", async (files) => {
  await expect(translated(files)).rejects.toThrow("It is disabled");
});

test.each([
  [{ "a.json": one({ ...run, disabledTools: ["rm"] }) }, { deny: ["rm"] }],
  [{ "a.json": one({ ...run, disabledTools: [] }) }, undefined],
  [
    { "a.json": one({ ...run, includeTools: ["ls(a)", "rm"], excludeTools: ["rm"] }) },
    { allow: ["ls", "rm"], deny: ["rm"] },
  ],
  [{ "config.toml": '[mcp_servers.forge]\ncommand = "server"\nenabled_tools = []' }, { allow: [], deny: [] }],
  [{ "mcp-config.json": one({ ...run, tools: ["ls"] }) }, { allow: ["ls"], deny: [] }],
  [{ "mcp-config.json": one({ ...run, tools: ["*"] }) }, undefined],
  [{ ".gemini/settings.json": one(run, { tools: { exclude: ["mcp_forge_rm", "other__ls"] } }) }, { deny: ["rm"] }],
  [
    {
      "app/.mcp.json": one(run),
      "app/.claude/settings.json": {
        permissions: { deny: ["Bash", "mcp__forge__rm", "mcp__forge2", "mcp__plugin_kit_forge__mv"] },
      },
    },
    { deny: ["rm", "mv"] },
  ],
  [
    { "app/.mcp.json": one(run), "settings.json": { permissions: { deny: ["mcp__forge"] } } },
    { allow: [], deny: [] },
  ],
  [
    { "opencode.json": opencode({ tools: { "forge*": false, forge_ls: true, bash: false } }) },
    { allow: ["ls"], deny: [] },
  ],
  [{ "opencode.json": opencode({ permission: { "*_rm": "deny", forge_ls: "ask" } }) }, { deny: ["*_rm", "rm"] }],
  [
    { "opencode.json": opencode({ permissions: [{ action: "forge_rm*", resource: "*", effect: "deny" }] }) },
    { deny: ["rm*"] },
  ],
  [{ "a.json": zed({ tool_permissions: { tools: { "mcp:forge:rm": { default: "deny" } } } }) }, { deny: ["rm"] }],
  [
    {
      "a.json": zed({
        profiles: { write: { enable_all_context_servers: false, context_servers: { forge: { tools: { ls: true } } } } },
      }),
    },
    { allow: ["ls"], deny: [] },
  ],
])("the tools of %j are limited to %j", async (files, filter) => {
  expect((await translated(files)).settings.toolFilter).toEqual(filter);
});

test("a list of tools that cannot be read is refused, not ignored", async () => {
  await expect(translated({ "a.json": one({ ...run, disabledTools: "rm" }) })).rejects.toThrow("disabledTools");
});

test.each([
  [{ "a.json": one({ httpUrl: url, headers: { Authorization: "Bearer $FORGE_TOKEN" } }) }],
  [{ "a.json": one({ serverUrl: url, headers: { Authorization: "Bearer ${file:key}" } }), key: "t0\n" }],
  [{ ".mcp.json": { forge: { type: "http", url, headers: { Authorization: "Bearer ${FORGE_TOKEN}" } } } }],
  [{ "a.json": { mcp: { forge: { type: "remote", url, headers: { Authorization: "Bearer {env:FORGE_TOKEN}" } } } } }],
  [{ "config.toml": `[mcp_servers.forge]\nurl = "${url}"\nbearer_token_env_var = "FORGE_TOKEN"` }],
])("%j is a remote server with a secret token", async (files) => {
  const { settings, secrets, notes } = await translated(files);
  expect(settings).toEqual({ uri: url, headers: { Authorization: "Bearer t0" } });
  expect(secrets).toEqual(["t0"]);
  expect(notes).toEqual([expect.stringMatching(/^Filled in from (this shell|files): /)]);
});

test("what its client would not fill in stays text, and that is said", async () => {
  const command = { path: "sh", args: ["-c", "run ${FORGE_TOKEN}"], env: { A: "$FORGE_TOKEN" } };
  const { settings, notes } = await translated({ "a.json": { context_servers: { zed: { command } } } });
  expect(settings).toEqual({ command: "sh", arguments: command.args, environmentVariables: command.env });
  expect(notes.join()).toContain("looks like a placeholder: the value of A.");
});

test.each([
  [["docker", "run", "-e", "FORGE_TOKEN", "-e", "A=1", "--env", "FORGE_GONE", "image"]],
  [["sh", "-c", "docker run --env=FORGE_TOKEN -ie FORGE_GONE image"]],
])("%j gets the shell's variables that it reads, and the rest are named", async ([command, ...args]) => {
  const { settings, notes } = await translated({ "a.json": one({ command, args }) });
  expect(settings.environmentVariables).toMatchObject({ FORGE_TOKEN: "t0", DOCKER_CONTEXT: "colima" });
  expect(notes).toContain("It asks for FORGE_GONE, which this shell does not set.");
  expect(notes).toContain("It will not have this shell's FORGE_URL.");
});

test("a filesystem server with no directories gets its project, or is refused", async () => {
  const config = one({ command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem@latest"] });
  expect((await translated({ "app/.mcp.json": config })).settings.arguments.at(-1)).toBe(
    join(machine.directory, "app"),
  );
  await expect(translated({ "a.json": config })).rejects.toThrow("the client's roots");
});

test.each([
  [{ oauth: { clientId: "id", callbackPort: 8080 } }, "--client-id id --redirect-uri http://localhost:8080/callback"],
  [
    { auth: { CLIENT_ID: "id", CLIENT_SECRET: "${env:APP_KEY}", scopes: ["a", "b"] } },
    "--client-id id --client-secret env.APP_KEY --scope 'a b'",
  ],
  [
    { oauth: { clientId: " id ", callbackPort: "8080.0" } },
    "--client-id id --redirect-uri http://localhost:8080/callback",
  ],
  [{ scopes: ["a"], oauth_resource: "api://app" }, "--scope a --resource api://app"],
  [{ oauth: { clientId: "id", clientSecret: "hunter2" } }, "--client-id id --client-secret env.CLIENT_SECRET"],
])("%j signs in with %s", async (fields, flags) => {
  expect((await translated({ "a.json": one({ url, ...fields }) })).signInFlags.join(" ")).toBe(flags);
});

test("every list of an entry limits its tools", () => {
  const lists = { includeTools: ["read", "write"], tools: ["read"], enabledTools: ["*"], excludeTools: ["wipe(all)"] };
  expect(readFields({ command: "server", ...lists })).toMatchObject({ allowedTools: ["read"], deniedTools: ["wipe"] });
});
