import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isRecord } from "../../formats/json.ts";

export const appNames = [
  "claude-desktop",
  "claude-code",
  "cursor",
  "vscode",
  "codex",
  "gemini",
  "copilot",
  "opencode",
  "windsurf",
  "zed",
] as const;

export type AppName = (typeof appNames)[number];

type Fields = Record<string, unknown>;

interface Launch {
  command: string;
  args: string[];
  env: Record<string, string | undefined>;
}

/** An MCP client, and the way it keeps its servers. */
export interface App {
  title: string;
  /** The config that holds for all of a user's projects. */
  configFile(computer: Computer): string;
  /** The keys that lead to its servers, in a file of this name and content. */
  section(fileName: string, config: Fields): string[];
  /** The entry of a server on stdio. */
  entry(launch: Launch, fileName: string): Fields;
  /** The entry of a server at a URL. Absent if its config cannot hold one. */
  remoteEntry?(url: string): Fields;
  /** Fields that an entry needs, and that are the user's to change. */
  defaults?: Fields;
}

interface Computer {
  platform: NodeJS.Platform;
  home: string;
  env: Record<string, string | undefined>;
}

const mcpServers: App["section"] = (_, config) => (isBareSection(config) ? [] : ["mcpServers"]);
const untyped: App["entry"] = (launch) => ({ ...launch });
const typed: App["entry"] = (launch) => ({ type: "stdio", ...launch });
const typedUrl: App["remoteEntry"] = (url) => ({ type: "http", url });
const bareUrl: App["remoteEntry"] = (url) => ({ url });

export const apps: Record<AppName, App> = {
  "claude-desktop": {
    title: "Claude Desktop",
    section: mcpServers,
    entry: untyped,
    configFile: (computer) =>
      join(packagedClaudeFolder(computer) ?? join(settingsFolder(computer), "Claude"), "claude_desktop_config.json"),
  },
  "claude-code": {
    title: "Claude Code",
    remoteEntry: typedUrl,
    section: mcpServers,
    entry: typed,
    configFile: ({ home, env }) => join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
  },
  cursor: {
    title: "Cursor",
    remoteEntry: bareUrl,
    section: mcpServers,
    entry: typed,
    configFile: ({ home }) => join(home, ".cursor", "mcp.json"),
  },
  vscode: {
    title: "VS Code",
    remoteEntry: typedUrl,
    section(fileName, config) {
      // VS Code shares these two with other clients.
      if (fileName === ".mcp.json" || fileName === "mcp-config.json") return mcpServers(fileName, config);
      return fileName === "settings.json" ? ["mcp", "servers"] : ["servers"];
    },
    entry: typed,
    configFile: (computer) => join(settingsFolder(computer), "Code", "User", "mcp.json"),
  },
  codex: {
    title: "Codex",
    remoteEntry: bareUrl,
    section: () => ["mcp_servers"],
    entry: untyped,
    configFile: ({ home, env }) => join(env.CODEX_HOME || join(home, ".codex"), "config.toml"),
  },
  gemini: {
    title: "Gemini CLI",
    remoteEntry: typedUrl,
    section: () => ["mcpServers"],
    entry: untyped,
    configFile: ({ home, env }) => join(env.GEMINI_CLI_HOME || home, ".gemini", "settings.json"),
  },
  copilot: {
    title: "Copilot CLI",
    remoteEntry: typedUrl,
    section: mcpServers,
    // Claude Code also reads .mcp.json, and knows only "stdio".
    entry: (launch, fileName) => ({ type: fileName === ".mcp.json" ? "stdio" : "local", ...launch }),
    defaults: { tools: ["*"] },
    configFile: ({ home, env }) => join(env.COPILOT_HOME || join(home, ".copilot"), "mcp-config.json"),
  },
  opencode: {
    title: "opencode",
    remoteEntry: (url) => ({ type: "remote", url }),
    // Version 2 has a level more.
    section: (_, { mcp }) => (isRecord(mcp) && mcp.servers && !isEntry(mcp.servers) ? ["mcp", "servers"] : ["mcp"]),
    entry: ({ command, args, env }) => ({ type: "local", command: [command, ...args], environment: env }),
    configFile(computer) {
      const file = join(xdgFolder(computer), "opencode", "opencode.json");
      return existsSync(`${file}c`) ? `${file}c` : file;
    },
  },
  windsurf: {
    title: "Windsurf",
    remoteEntry: (serverUrl) => ({ serverUrl }),
    section: mcpServers,
    entry: untyped,
    configFile(computer) {
      // Renamed Devin Desktop, it has a new file.
      const folder = computer.platform === "win32" ? settingsFolder(computer) : xdgFolder(computer);
      const devin = join(folder, "devin", "mcp_config.json");
      return existsSync(devin) ? devin : join(computer.home, ".codeium", "windsurf", "mcp_config.json");
    },
  },
  zed: {
    title: "Zed",
    remoteEntry: bareUrl,
    section: () => ["context_servers"],
    entry: untyped,
    configFile(computer) {
      const { platform, home } = computer;
      const folder = platform === "darwin" ? join(home, ".config") : settingsFolder(computer);
      return join(folder, platform === "win32" ? "Zed" : "zed", "settings.json");
    },
  },
};

/** Whether a value is one server, rather than a section of them or some other setting. */
export function isEntry(value: unknown): boolean {
  if (!isRecord(value)) return false;
  return ["command", "url", "enabled"].some((field) => field in value && !isRecord(value[field]));
}

/** A plugin's `.mcp.json` may have its servers at the top, with no key around them. */
export function isBareSection(config: Fields): boolean {
  const isServer = (value: unknown): boolean =>
    isRecord(value) && typeof (value.command ?? value.url ?? value.httpUrl ?? value.serverUrl) === "string";
  const { $schema: _, ...members } = config;
  const values = Object.values(members);
  return !("mcpServers" in config) && values.every(isRecord) && values.some(isServer);
}

export function thisComputer(): Computer {
  return { platform: process.platform, home: homedir(), env: process.env };
}

function settingsFolder({ platform, home, env }: Computer): string {
  if (platform === "darwin") return join(home, "Library", "Application Support");
  if (platform === "win32") return env.APPDATA || join(home, "AppData", "Roaming");
  return xdgFolder({ platform, home, env });
}

function xdgFolder({ home, env }: Computer): string {
  return env.XDG_CONFIG_HOME || join(home, ".config");
}

/** Installed as a Windows package, Claude Desktop has a private %APPDATA%, and its copy there hides the usual one. */
function packagedClaudeFolder({ platform, home, env }: Computer): string | undefined {
  const packages = join(env.LOCALAPPDATA || join(home, "AppData", "Local"), "Packages");
  if (platform !== "win32" || !existsSync(packages)) return undefined;
  return readdirSync(packages)
    .filter((name) => name.startsWith("Claude_"))
    .map((name) => join(packages, name, "LocalCache", "Roaming", "Claude"))
    .find(existsSync);
}
