import { expect, test } from "bun:test";
import { join } from "node:path";
import { apps } from "../../../src/client/desktop/apps.ts";
import { Machine } from "../../support/uip.ts";

test.each([
  ["claude-desktop", "darwin", {}, "/h/Library/Application Support/Claude/claude_desktop_config.json"],
  ["claude-desktop", "win32", { APPDATA: "/roaming" }, "/roaming/Claude/claude_desktop_config.json"],
  ["claude-desktop", "linux", {}, "/h/.config/Claude/claude_desktop_config.json"],
  ["claude-code", "darwin", {}, "/h/.claude.json"],
  ["claude-code", "linux", { CLAUDE_CONFIG_DIR: "/work" }, "/work/.claude.json"],
  ["cursor", "win32", {}, "/h/.cursor/mcp.json"],
  ["vscode", "darwin", {}, "/h/Library/Application Support/Code/User/mcp.json"],
  ["vscode", "win32", {}, "/h/AppData/Roaming/Code/User/mcp.json"],
  ["vscode", "linux", { XDG_CONFIG_HOME: "/xdg" }, "/xdg/Code/User/mcp.json"],
  ["codex", "linux", { CODEX_HOME: "/c" }, "/c/config.toml"],
  ["gemini", "linux", { GEMINI_CLI_HOME: "/g" }, "/g/.gemini/settings.json"],
  ["copilot", "darwin", {}, "/h/.copilot/mcp-config.json"],
  ["opencode", "darwin", {}, "/h/.config/opencode/opencode.json"],
  ["windsurf", "win32", {}, "/h/.codeium/windsurf/mcp_config.json"],
  ["zed", "darwin", { XDG_CONFIG_HOME: "/xdg" }, "/h/.config/zed/settings.json"],
  ["zed", "win32", { APPDATA: "/roaming" }, "/roaming/Zed/settings.json"],
])("%s on %s with %j keeps its servers in %s", (app, platform, env, path) => {
  expect(apps[app].configFile({ platform, home: "/h", env })).toBe(path);
});

test("Claude Desktop installed as a Windows package has its config inside the package", async () => {
  await using machine = new Machine();
  const folder = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude";
  await machine.write(`${folder}/config.json`, "{}");
  expect(apps["claude-desktop"].configFile({ platform: "win32", home: machine.directory, env: {} })).toBe(
    join(machine.directory, folder, "claude_desktop_config.json"),
  );
});
