import { join } from "node:path";
import { Failure } from "../diagnostics/failure.ts";
import { uipHome } from "../files/home.ts";
import { isRecord } from "../formats/json.ts";
import { type Globals, globalFlags } from "./globals.ts";

/** The global options whose default a user can change. A flag overrides its variable, which overrides the file. */
export const preferences = {
  output: { flag: "output", variable: "UIP_DEFAULT_OUTPUT", fallback: "json" },
  logLevel: { flag: "log-level", variable: undefined, fallback: "warn" },
  keyCase: { flag: "key-case", variable: "UIP_KEY_CASE", fallback: "camel" },
} as const;

export type PreferenceName = keyof typeof preferences;

export type Preferences = { [Name in PreferenceName]: NonNullable<Globals[(typeof preferences)[Name]["flag"]]> };

export const preferenceNames = Object.keys(preferences) as PreferenceName[];

export function preferencesPath(): string {
  return join(uipHome(), "config.json");
}

export function optionsOf(name: PreferenceName): readonly string[] {
  return globalFlags[preferences[name].flag].options;
}

export async function resolvePreferences(globals: Globals, defaults: Partial<Preferences> = {}): Promise<Preferences> {
  const saved = await savedPreferences();
  const entries = preferenceNames.map((name) => {
    const { flag, variable, fallback } = preferences[name];
    const fromEnv = variable && process.env[variable]?.trim().toLowerCase();
    const value = globals[flag] ?? (fromEnv || (saved[name] ?? defaults[name] ?? fallback));
    if (optionsOf(name).includes(value as string)) return [name, value];
    const source = fromEnv ? variable : `'${name}' in ${preferencesPath()}`;
    throw new Failure("configuration_error", `${source} is ${JSON.stringify(value)}.`, {
      instructions: `Set it to one of ${optionsOf(name).join(", ")}, or remove it.`,
    });
  });
  return Object.fromEntries(entries);
}

export async function savedPreferences(): Promise<Record<string, unknown>> {
  const path = preferencesPath();
  if (!(await Bun.file(path).exists())) return {};
  const { readFileSync } = process.getBuiltinModule("node:fs");
  let saved: unknown;
  try {
    saved = Bun.JSONC.parse(new TextDecoder().decode(readFileSync(path)));
  } catch {
    // Reported below, like any other content that is not an object.
  }
  if (isRecord(saved)) return saved;
  throw new Failure("configuration_error", `${path} cannot be read as a JSON object in UTF-8.`, {
    instructions: "Correct the file, or delete it to return to the defaults.",
  });
}
