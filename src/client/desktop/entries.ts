import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { Failure } from "../../diagnostics/failure.ts";
import { sourceName } from "../../files/read.ts";
import { isRecord, listIn, recordIn } from "../../formats/json.ts";
import { type AppName, isBareSection, isEntry } from "./apps.ts";
import { readConfig, valueAt } from "./config-file.ts";
import { type Limits, LimitsFinder } from "./limits.ts";

/** A server as a client's config has it, with what its placeholders and relative paths refer to. */
export interface ConfigEntry {
  name: string;
  written: unknown;
  /** The keys that lead to the object that holds it. */
  section: string[];
  /** Whose config it is, if that is known. */
  client?: AppName;
  /** The project whose section of Claude Code's config holds it. */
  project?: string;
  /** The folder in which the client would start it. A user-wide config has none. */
  workspace?: string;
  /** The config's own folder. */
  folder: string;
  /** What VS Code would prompt for. */
  inputs: Record<string, unknown>[];
  limits: Limits;
}

const projectFolders = [".vscode", ".cursor", ".codex", ".gemini", ".github", ".zed", ".devin", ".opencode"];

const clientsByPath: [RegExp, AppName][] = [
  [/\.toml$/i, "codex"],
  [/\/claude_desktop_config\.json$/i, "claude-desktop"],
  [/\/\.(claude|mcp)\.json$/i, "claude-code"],
  [/\/\.gemini\/settings\.json$|\/gemini-extension\.json$/i, "gemini"],
  [/\/mcp-config\.json$|\/\.github\/mcp\.json$/i, "copilot"],
  [/\/opencode\.jsonc?$/i, "opencode"],
  [/\/mcp_config\.json$/i, "windsurf"],
  [/\/\.cursor\/mcp\.json$/i, "cursor"],
  [/\/(\.vscode|User)\/mcp\.json$/i, "vscode"],
];

/** The servers of any client's config, in the order written, user-wide ones first. */
export async function readEntries(path: string, named?: AppName): Promise<ConfigEntry[]> {
  const config = await readConfig(path, named === "codex" ? "toml" : undefined);
  const { value } = config;
  const file = resolve(path);
  const client = named ?? clientOf(file, value);
  const inputs = [value, recordIn(value.mcp)].flatMap((holder) => listIn(holder.inputs)).filter(isRecord);
  const finder = new LimitsFinder(client, config);
  const sections = [
    ...sectionsOf(value).map((section) => ({ ...section, project: undefined })),
    ...Object.entries(recordIn(value.projects)).map(([project, own]) => ({
      section: ["projects", project, "mcpServers"],
      servers: recordIn(own).mcpServers,
      project,
    })),
  ];
  const entries: ConfigEntry[] = [];
  for (const { section, servers, project } of sections) {
    const workspace = project ?? workspaceOf(file);
    for (const [name, written] of Object.entries(recordIn(servers))) {
      const limits = await finder.find(name, workspace);
      entries.push({ name, written, section, client, project, workspace, folder: dirname(file), inputs, limits });
    }
  }
  if (entries.length > 0) return entries;
  throw new Failure("invalid_argument", `${sourceName(path)} has no MCP servers.`, {
    instructions: `A client's config has them by name, as in {"mcpServers": {"<name>": {…}}} or [mcp_servers.<name>].`,
  });
}

function sectionsOf(config: Record<string, unknown>): { section: string[]; servers: unknown }[] {
  if (isBareSection(config)) return [{ section: [], servers: config }];
  // Under "mcp", VS Code and opencode 2 have "servers", opencode 1 has the servers themselves, and Gemini has settings.
  const mcp = recordIn(config.mcp);
  const direct = Object.entries(mcp).filter(([, entry]) => isEntry(entry));
  const nested = isEntry(mcp.servers) ? [] : [["mcp", "servers"]];
  const sections = [
    ["mcpServers"],
    ["servers"],
    ["mcp_servers"],
    ["context_servers"],
    ["mcp", "mcpServers"],
    ...nested,
  ];
  return [
    ...sections.map((section) => ({ section, servers: valueAt({ value: config }, section) })),
    { section: ["mcp"], servers: Object.fromEntries(direct) },
  ];
}

/** By its path or, for a copy, by fields that only one client has. */
function clientOf(file: string, config: Record<string, unknown>): AppName | undefined {
  const byPath = clientsByPath.find(([pattern]) => pattern.test(file.replaceAll("\\", "/")));
  if (byPath) return byPath[1];
  if (config.mcp_servers) return "codex";
  if (config.context_servers) return "zed";
  if (config.projects) return "claude-code";
  const entries = sectionsOf(config).flatMap(({ servers }) => Object.values(recordIn(servers)).map(recordIn));
  const some = (...fields: string[]): boolean => entries.some((entry) => fields.some((field) => field in entry));
  if (entries.some(({ command, type }) => Array.isArray(command) || type === "remote")) return "opencode";
  const { allowed, excluded } = recordIn(config.mcp);
  if (allowed || excluded || some("httpUrl", "includeTools", "excludeTools", "trust")) return "gemini";
  if (entries.some(({ type }) => type === "local")) return "copilot";
  return some("serverUrl") ? "windsurf" : undefined;
}

function workspaceOf(file: string): string | undefined {
  const folder = dirname(file);
  if (projectFolders.includes(basename(folder))) return dirname(folder) === homedir() ? undefined : dirname(folder);
  const isOpencodeProject = /^opencode\.jsonc?$/i.test(basename(file)) && basename(folder) !== "opencode";
  return basename(file).toLowerCase() === ".mcp.json" || isOpencodeProject ? folder : undefined;
}
