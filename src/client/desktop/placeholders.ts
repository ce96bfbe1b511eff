import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { isSecretName } from "../../api/secrets.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { ConfigEntry } from "./entries.ts";

/** Values that the user gave, by the text between the braces: `input:token`, `workspaceFolder`. */
export type GivenValues = Map<string, string>;

/** Fills in the `${…}` of one entry, as its client would. */
export class Placeholders {
  /** The values that came from a password prompt, or from a placeholder named like a secret. */
  readonly secrets: string[] = [];
  readonly #unknown = new Set<string>();

  constructor(
    private readonly entry: ConfigEntry,
    private readonly given: GivenValues,
  ) {}

  get workspace(): string | undefined {
    return this.given.get("workspaceFolder") ?? this.entry.workspace;
  }

  /** `${NAME}` stays as written if NAME is in `kept`. */
  fill(text: string, kept: string[] = []): string {
    return text.replace(/\$\{([^{}]+?)(?::-([^{}]*))?\}/g, (written, name: string, fallback?: string) => {
      if (kept.includes(name)) return written;
      const found = this.given.get(name) ?? this.#lookUp(name);
      if (found && (isSecretName(name) || this.#input(name)?.password === true)) this.secrets.push(found);
      const value = found || (fallback ?? found);
      if (value === undefined) this.#unknown.add(name);
      return value ?? written;
    });
  }

  refuseUnknown(): void {
    const names = [...this.#unknown];
    if (names.length === 0) return;
    throw new Failure("invalid_argument", `No value is known for ${names.map((name) => `\${${name}}`).join(", ")}.`, {
      instructions: `Import again with ${names.map((name) => `--set ${name}=<value or env.NAME>`).join(" ")}.`,
    });
  }

  #lookUp(name: string): string | undefined {
    switch (name) {
      case "workspaceFolder":
      case "workspaceRoot":
      case "CLAUDE_PROJECT_DIR":
        return this.workspace;
      case "workspaceFolderBasename":
        return this.workspace && basename(this.workspace);
      case "userHome":
        return homedir();
      case "pathSeparator":
      case "/":
        return sep;
    }
    const value = name.startsWith("input:") ? this.#input(name)?.default : process.env[name.replace(/^env:/, "")];
    return typeof value === "string" ? value : undefined;
  }

  #input(name: string): Record<string, unknown> | undefined {
    return this.entry.inputs.find(({ id }) => name === `input:${id}`);
  }
}
