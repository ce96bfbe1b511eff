import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { matchesPattern } from "../../api/tool-filter.ts";
import { isRecord, listIn, recordIn } from "../../formats/json.ts";
import { type AppName, apps, thisComputer } from "./apps.ts";
import { type Config, readConfig } from "./config-file.ts";

// What a client turns off outside a server's own entry: elsewhere in its config, or in its other files.

export interface Limits {
  /** The setting that disables the server. */
  disabledBy?: string;
  /** In order: a later one overrides an earlier one. */
  toolRules: ToolRule[];
}

/** `tool` may hold `*`. */
type ToolRule = [tool: string, enabled: boolean];

type Settings = Record<string, unknown>;

interface LimitsReader {
  /** The client's other files that apply to a server, least specific first. */
  files(userConfig: string, workspace: string | undefined): string[];
  read(settings: Settings, server: string, workspace: string | undefined): Limits;
}

const readers: Partial<Record<AppName, LimitsReader>> = {
  "claude-code": {
    files: (userConfig, workspace) => [
      userConfig,
      join(process.env.CLAUDE_CONFIG_DIR || join(dirname(userConfig), ".claude"), "settings.json"),
      ...(workspace ? ["settings.json", "settings.local.json"].map((name) => join(workspace, ".claude", name)) : []),
    ],
    read(settings, server, workspace) {
      const project = recordIn(recordIn(settings.projects)[workspace ?? ""]);
      const prefix = `mcp__${identifier(server)}`;
      // A plugin's tools also carry the plugin's name.
      const denied = namesIn(recordIn(settings.permissions).deny).map((rule) =>
        rule.replace(/^mcp__plugin_[^_]+_/, "mcp__"),
      );
      return {
        disabledBy: firstListing(server, {
          disabledMcpServers: project.disabledMcpServers,
          disabledMcpjsonServers: [settings, project].flatMap((scope) => listIn(scope.disabledMcpjsonServers)),
          deniedMcpServers: listIn(settings.deniedMcpServers).map((denial) => recordIn(denial).serverName),
        }),
        toolRules: denied.flatMap((rule) => rulesFor(`${prefix}__`, rule === prefix ? "*" : rule, false)),
      };
    },
  },
  gemini: {
    files: (userConfig) => [userConfig, join(dirname(userConfig), "mcp-server-enablement.json")],
    read(settings, server) {
      const { allowed = settings.allowMCPServers, excluded = settings.excludeMCPServers } = recordIn(settings.mcp);
      const id = server.toLowerCase().trim();
      const has = (list: unknown): boolean => namesIn(list).some((name) => name.toLowerCase().trim() === id);
      // A rule with brackets is about a shell command.
      const tools = namesIn(recordIn(settings.tools).exclude ?? settings.excludeTools).filter(
        (rule) => !rule.includes("("),
      );
      const toolRules = tools.flatMap((tool): ToolRule[] =>
        /^mcp_|__/.test(tool)
          ? [`mcp_${server}_`, `${server}__`].flatMap((prefix) => rulesFor(prefix, tool, false))
          : [[tool, false]],
      );
      if (has(excluded)) return { disabledBy: "mcp.excluded", toolRules };
      if (Array.isArray(allowed) && !has(allowed)) return { disabledBy: "mcp.allowed", toolRules };
      return { disabledBy: recordIn(settings[id]).enabled === false ? `${id}.enabled` : undefined, toolRules };
    },
  },
  copilot: {
    files: (userConfig) => ["config.json", "settings.json"].map((name) => join(dirname(userConfig), name)),
    read: ({ disabledMcpServers, disabled_mcp_servers }, server) => ({
      disabledBy: firstListing(server, { disabledMcpServers, disabled_mcp_servers }),
      toolRules: [],
    }),
  },
  opencode: {
    files: (userConfig) => [userConfig],
    read({ tools, permission, permissions }, server) {
      const rules: [unknown, unknown][] = [
        ...Object.entries(recordIn(tools)),
        ...Object.entries(typeof permission === "string" ? { "*": permission } : recordIn(permission)),
        ...listIn(permissions)
          .map(recordIn)
          .filter(({ resource = "*" }) => resource === "*")
          .map(({ action, effect }): [unknown, unknown] => [action, effect]),
      ];
      const toolRules = rules.flatMap(([pattern, written]) => {
        const effect = isRecord(written) ? written["*"] : written;
        const enabled = effect !== false && effect !== "deny";
        // A hub's patterns have no `?`. Widening is safe only for a rule that denies.
        const glob = enabled ? String(pattern) : String(pattern).replaceAll("?", "*");
        return effect === undefined ? [] : rulesFor(`${identifier(server)}_`, glob, enabled);
      });
      return { toolRules };
    },
  },
  zed: {
    files: (userConfig) => [userConfig],
    read(settings, server) {
      const { profiles, default_profile = "write", tool_permissions } = recordIn(settings.agent);
      const profile = recordIn(recordIn(profiles)[String(default_profile)]);
      const chosen = Object.entries(recordIn(recordIn(recordIn(profile.context_servers)[server]).tools));
      const denied = Object.entries(recordIn(recordIn(tool_permissions).tools)).filter(
        ([, rule]) => recordIn(rule).default === "deny",
      );
      const toolRules: ToolRule[] = [
        ...chosen.map(([tool, enabled]): ToolRule => [tool, enabled === true]),
        ...denied.flatMap(([key]) => rulesFor(`mcp:${server}:`, key, false)),
      ];
      if (profile.enable_all_context_servers === false) toolRules.unshift(["*", false]);
      return { toolRules };
    },
  },
};

/** Finds the limits on the servers of one config, and reads each of the client's other files once. */
export class LimitsFinder {
  readonly #files = new Map<string, Config>();

  constructor(
    private readonly client: AppName | undefined,
    private readonly config: Config,
  ) {}

  async find(server: string, workspace: string | undefined): Promise<Limits> {
    const found: Limits = { toolRules: [] };
    const reader = this.client && readers[this.client];
    if (!this.client || !reader) return found;
    const others = reader.files(apps[this.client].configFile(thisComputer()), workspace).filter(existsSync);
    for (const path of others) if (!this.#files.has(path)) this.#files.set(path, await readConfig(path));
    for (const { path, value } of [...others.flatMap((other) => this.#files.get(other) ?? []), this.config]) {
      const { disabledBy, toolRules } = reader.read(value, server, workspace);
      found.disabledBy ??= disabledBy && `${disabledBy} in ${path}`;
      found.toolRules.push(...toolRules);
    }
    return found;
  }
}

/** Clients name a tool `<prefix><name>`. Turns a pattern over such names into rules over `<name>` alone. */
function rulesFor(prefix: string, pattern: string, enabled: boolean): ToolRule[] {
  // Some first part of the pattern must match the prefix. If that part ends in `*`, the star goes on into the name.
  return pattern.split("").flatMap((last, index): ToolRule[] => {
    const rest = pattern.slice(last === "*" ? index : index + 1);
    return rest && matchesPattern(pattern.slice(0, index + 1), prefix) ? [[rest, enabled]] : [];
  });
}

function firstListing(server: string, lists: Settings): string | undefined {
  return Object.keys(lists).find((setting) => listIn(lists[setting]).includes(server));
}

function namesIn(list: unknown): string[] {
  return listIn(list).filter((name) => typeof name === "string");
}

/** A server's name as clients spell it in the names of its tools. */
function identifier(server: string): string {
  return server.replace(/[^\w-]/g, "_");
}
