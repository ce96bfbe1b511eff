import type { Server } from "../../api/server.ts";

/** A server, a toolset or a whole folder. For a folder, `slug` only names its entry. */
export type Served = Pick<Server, "slug" | "folderKey" | "mcpUrl"> & { isFolder?: boolean };

/** How to set up one MCP client by hand. */
interface Snippet {
  title: string;
  /** Where the config goes or, if there is none, why not. */
  note: string;
  config?(server: Served): string;
}

/** With a placeholder that the client fills in, so that no token is written into its config. */
const bearer = (placeholder: string): object => ({ Authorization: `Bearer ${placeholder}` });
const dollar = (name: string): string => `\${${name}}`;
const json = (config: object): string => JSON.stringify(config, null, 2);

function httpConfig(variable: string, more?: object): Snippet["config"] {
  return ({ slug, mcpUrl }) =>
    json({ mcpServers: { [slug]: { type: "http", url: mcpUrl, headers: bearer(dollar(variable)), ...more } } });
}

/** By the client's name in `mcp install --client`. */
export const snippets: Record<string, Snippet> = {
  "claude-desktop": {
    title: "Claude Desktop",
    note: "Claude Desktop starts uip by its full path, which only your machine knows. To paste the config yourself, add --print.",
  },
  "claude-code": {
    title: "Claude Code",
    note: "In a project's .mcp.json, with a token in UIP_TOKEN:",
    config: httpConfig("UIP_TOKEN"),
  },
  cursor: {
    title: "Cursor",
    note: "In ~/.cursor/mcp.json, with a token in UIP_TOKEN:",
    config: httpConfig("env:UIP_TOKEN"),
  },
  vscode: {
    title: "VS Code",
    note: "In .vscode/mcp.json; VS Code asks for a token on first use:",
    config: ({ slug, mcpUrl }) =>
      json({
        inputs: [{ id: "uip-token", type: "promptString", description: "uip token", password: true }],
        servers: { [slug]: { type: "http", url: mcpUrl, headers: bearer(dollar("input:uip-token")) } },
      }),
  },
  codex: {
    title: "Codex",
    note: "In ~/.codex/config.toml, with a token in UIP_TOKEN:",
    config: ({ slug, mcpUrl }) =>
      `[mcp_servers.${JSON.stringify(slug)}]\nurl = ${JSON.stringify(mcpUrl)}\nbearer_token_env_var = "UIP_TOKEN"`,
  },
  gemini: {
    title: "Gemini CLI",
    note: "In ~/.gemini/settings.json, with a token in UIP_TOKEN:",
    config: httpConfig("UIP_TOKEN"),
  },
  copilot: {
    title: "Copilot CLI",
    note: "In ~/.copilot/mcp-config.json, with a token in UIP_TOKEN:",
    config: httpConfig("UIP_TOKEN", { tools: ["*"] }),
  },
  opencode: {
    title: "opencode",
    note: "In opencode.json (for opencode 2, one level down, in mcp.servers), with a token in UIP_TOKEN:",
    config: ({ slug, mcpUrl }) =>
      json({ mcp: { [slug]: { type: "remote", url: mcpUrl, oauth: false, headers: bearer("{env:UIP_TOKEN}") } } }),
  },
  windsurf: {
    title: "Windsurf",
    note: "In mcp_config.json, with a token in UIP_TOKEN:",
    config: ({ slug, mcpUrl }) =>
      json({ mcpServers: { [slug]: { serverUrl: mcpUrl, headers: bearer(dollar("env:UIP_TOKEN")) } } }),
  },
  zed: {
    title: "Zed",
    note: "A Zed config with the URL would hold your token. To paste one that does not, add --print.",
  },
};

export function installCommand({ slug, folderKey, isFolder }: Served, client: string): string {
  return `uip agenthub mcp install ${isFolder ? "--all" : slug} --client ${client} --folder-key ${folderKey}`;
}

/** For a machine that has no login to this hub. A profile of its own leaves the default login as it is. */
export function loginAndInstallCommands(server: Served, client: string): string {
  // Strips /<organization>/<tenant>/agenthub_/mcp/<folder>/<slug>.
  const authority = server.mcpUrl
    .split("/")
    .slice(0, server.isFolder ? -5 : -6)
    .join("/");
  return [
    `uip login --authority ${authority} --token env.UIP_TOKEN --profile hub`,
    `${installCommand(server, client)} --profile hub`,
  ].join("\n");
}
