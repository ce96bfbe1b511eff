import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const appNames = ["claude-desktop", "claude-code", "cursor", "vscode"] as const;

type AppName = (typeof appNames)[number];

/** An MCP client, and the way it keeps its servers. */
interface App {
  title: string;
  /** The key of its config that maps names to servers. */
  section: string;
  /** Whether an entry states its transport. */
  typed: boolean;
  /** The config that holds for all of a user's projects. */
  configFile(computer: Computer): string;
}

interface Computer {
  platform: NodeJS.Platform;
  home: string;
  env: Record<string, string | undefined>;
}

export const apps: Record<AppName, App> = {
  "claude-desktop": {
    title: "Claude Desktop",
    section: "mcpServers",
    typed: false,
    configFile: (computer) =>
      join(packagedClaudeFolder(computer) ?? join(settingsFolder(computer), "Claude"), "claude_desktop_config.json"),
  },
  "claude-code": {
    title: "Claude Code",
    section: "mcpServers",
    typed: true,
    configFile: ({ home, env }) => join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
  },
  cursor: {
    title: "Cursor",
    section: "mcpServers",
    typed: true,
    configFile: ({ home }) => join(home, ".cursor", "mcp.json"),
  },
  vscode: {
    title: "VS Code",
    section: "servers",
    typed: true,
    configFile: (computer) => join(settingsFolder(computer), "Code", "User", "mcp.json"),
  },
};

export function thisComputer(): Computer {
  return { platform: process.platform, home: homedir(), env: process.env };
}

function settingsFolder({ platform, home, env }: Computer): string {
  if (platform === "darwin") return join(home, "Library", "Application Support");
  if (platform === "win32") return env.APPDATA || join(home, "AppData", "Roaming");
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
