import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { Failure } from "../../diagnostics/failure.ts";
import { sourceName } from "../../files/read.ts";
import { isRecord } from "../../formats/json.ts";
import { readConfig } from "./config-file.ts";

/** A server as a client's config has it, with what its placeholders and relative paths refer to. */
export interface ConfigEntry {
  name: string;
  written: unknown;
  /** The project whose section of Claude Code's config holds it. */
  project?: string;
  /** The folder in which the client would start it. A user-wide config has none. */
  workspace?: string;
  /** The config's own folder. */
  folder: string;
  /** What VS Code would prompt for. */
  inputs: Record<string, unknown>[];
  /** Turned off by its project, rather than in the entry. */
  turnedOff?: boolean;
}

/** The servers of any client's config, in the order written, user-wide ones first. */
export async function readEntries(path: string): Promise<ConfigEntry[]> {
  const { value: config } = await readConfig(path);
  const file = resolve(path);
  const shared = { folder: dirname(file), workspace: workspaceOf(file) };
  const entries: ConfigEntry[] = [
    // VS Code's settings.json has under "mcp" what its mcp.json has at the top.
    ...[config, recordIn(config.mcp)].flatMap(({ mcpServers, servers, inputs }) =>
      [...serversIn(mcpServers), ...serversIn(servers)].map((server) => ({
        ...server,
        ...shared,
        inputs: listIn(inputs).filter(isRecord),
      })),
    ),
    ...Object.entries(recordIn(config.projects)).flatMap(([project, section]) => {
      const { mcpServers, disabledMcpServers } = recordIn(section);
      return serversIn(mcpServers).map((server) => ({
        ...server,
        ...shared,
        project,
        workspace: project,
        inputs: [],
        turnedOff: listIn(disabledMcpServers).includes(server.name),
      }));
    }),
  ];
  if (entries.length > 0) return entries;
  throw new Failure("invalid_argument", `${sourceName(path)} has no MCP servers.`, {
    instructions: `A client's config has them by name in an object: {"mcpServers": {"<name>": {…}}}, or under "servers".`,
  });
}

function workspaceOf(file: string): string | undefined {
  const folder = dirname(file);
  if (basename(file) === ".mcp.json") return folder;
  const inProject = [".vscode", ".cursor"].includes(basename(folder)) && dirname(folder) !== homedir();
  return inProject ? dirname(folder) : undefined;
}

function serversIn(section: unknown): Pick<ConfigEntry, "name" | "written">[] {
  return Object.entries(recordIn(section)).map(([name, written]) => ({ name, written }));
}

function recordIn(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

function listIn(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
