import { homedir } from "node:os";
import { basename, resolve, sep } from "node:path";
import { isSecretName } from "../../api/secrets.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { readTextFile } from "../../files/read.ts";
import type { AppName } from "./apps.ts";
import type { ConfigEntry } from "./entries.ts";

/** Values that the user gave, by the text between the braces: `input:token`, `workspaceFolder`. */
export type GivenValues = Map<string, string>;

const braced = String.raw`\$\{(?<name>[^{}]+?)(?::-(?<fallback>[^{}]*))?\}`;
const bare = String.raw`\$(?<bare>[A-Za-z_]\w*)`;
const percent = String.raw`%(?<percent>[A-Za-z_]\w*)%`;

/** The forms that a client fills in, where that is not just `${…}`. */
const syntaxes: Partial<Record<AppName, string[]>> = {
  codex: [],
  zed: [],
  gemini: [braced, bare, ...(process.platform === "win32" ? [percent] : [])],
  copilot: [braced, bare],
  opencode: [String.raw`\{(?<name>(?:env|file):[^{}]+)\}`],
};

const maxFileBytes = 64 * 1024;

/** Fills in the placeholders of one entry, as its client would. */
export class Placeholders {
  /** The values that came from a password prompt, a file, or a placeholder named like a secret. */
  readonly secrets: string[] = [];
  /** Names, by where their values came from. */
  readonly #filled = new Map<string, Set<string>>();
  /** Each name, and how it was written. */
  readonly #unknown = new Map<string, string>();
  readonly #pattern?: RegExp;

  constructor(
    private readonly entry: ConfigEntry,
    private readonly given: GivenValues,
  ) {
    const forms = (entry.client && syntaxes[entry.client]) ?? [braced];
    if (forms.length > 0) this.#pattern = new RegExp(forms.join("|"), "g");
  }

  get workspace(): string | undefined {
    return this.given.get("workspaceFolder") ?? this.entry.workspace;
  }

  /** Says what was filled in, and from where. It never holds a value. */
  get notes(): string[] {
    return [...this.#filled].map(([source, names]) => `Filled in from ${source}: ${[...names].join(", ")}.`);
  }

  /** A placeholder stays as written if its name is in `kept`. */
  async fill(text: string, kept: string[] = []): Promise<string> {
    if (!this.#pattern) return text;
    let filled = "";
    let position = 0;
    for (const { 0: written, index, groups = {} } of text.matchAll(this.#pattern)) {
      const name = groups.name ?? groups.bare ?? groups.percent ?? "";
      if (kept.includes(name)) continue;
      const value = await this.resolve(name, groups.fallback);
      // With no braces, an unset name that is not in capitals is more likely part of a password or a script.
      if (value === undefined && (groups.name || name === name.toUpperCase())) this.#unknown.set(name, written);
      filled += text.slice(position, index) + (value ?? written);
      position = index + written.length;
    }
    return filled + text.slice(position);
  }

  async resolve(name: string, fallback?: string): Promise<string | undefined> {
    const [found, source] = this.given.has(name) ? [this.given.get(name), "--set"] : await this.#lookUp(name);
    const isSecret = isSecretName(name) || name.startsWith("file:") || this.#input(name)?.password === true;
    if (found && isSecret) this.secrets.push(found);
    const value = found || (fallback ?? found);
    const from = value === found ? source : "defaults";
    if (value !== undefined) this.#filled.set(from, (this.#filled.get(from) ?? new Set<string>()).add(name));
    return value;
  }

  /** For a variable that an entry names with no placeholder, and cannot do without. */
  async require(name: string): Promise<string> {
    const value = await this.resolve(name);
    if (value === undefined) this.#unknown.set(name, name);
    return value ?? "";
  }

  refuseUnknown(): void {
    if (this.#unknown.size === 0) return;
    const flags = [...this.#unknown.keys()].map((name) => `--set ${name}=<value or env.NAME>`);
    throw new Failure("invalid_argument", `No value is known for ${[...this.#unknown.values()].join(", ")}.`, {
      instructions: `Import again with ${flags.join(" ")}.`,
    });
  }

  async #lookUp(name: string): Promise<[value: string | undefined, source: string]> {
    const { folder } = this.entry;
    const paths = new Map([
      ["workspaceFolder", this.workspace],
      ["workspaceRoot", this.workspace],
      ["workspacePath", this.workspace],
      ["CLAUDE_PROJECT_DIR", this.workspace],
      ["workspaceFolderBasename", this.workspace && basename(this.workspace)],
      ["CLAUDE_PLUGIN_ROOT", basename(folder) === ".claude-plugin" ? resolve(folder, "..") : folder],
      ["extensionPath", folder],
      ["userHome", homedir()],
      ["pathSeparator", sep],
      ["/", sep],
    ]);
    if (paths.has(name)) return [paths.get(name), "this machine's paths"];
    if (name.startsWith("file:")) {
      const path = resolve(folder, expandHome(name.slice("file:".length)));
      return [(await readTextFile(path, maxFileBytes)).trim(), "files"];
    }
    const isInput = name.startsWith("input:");
    const value = isInput ? this.#input(name)?.default : process.env[name.replace(/^env:/, "")];
    return [typeof value === "string" ? value : undefined, isInput ? "defaults" : "this shell"];
  }

  #input(name: string): Record<string, unknown> | undefined {
    return this.entry.inputs.find(({ id }) => name === `input:${id}`);
  }
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=[\\/]|$)/, homedir);
}
