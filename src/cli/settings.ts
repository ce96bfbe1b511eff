import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../diagnostics/failure.ts";
import { uipHome } from "../files/home.ts";
import { isRecord } from "../formats/json.ts";
import { type Globals, globalFlags } from "./globals.ts";

/** The global options whose default a user can change. A flag outranks its variable, which outranks the file. */
export const settings = {
  output: { flag: "output", variable: "UIP_DEFAULT_OUTPUT", fallback: "json" },
  logLevel: { flag: "log-level", variable: undefined, fallback: "warn" },
  keyCase: { flag: "key-case", variable: "UIP_KEY_CASE", fallback: "camel" },
} as const;

export type SettingName = keyof typeof settings;

export type Settings = { [Name in SettingName]: NonNullable<Globals[(typeof settings)[Name]["flag"]]> };

export const settingNames = Object.keys(settings) as SettingName[];

export function settingsPath(): string {
  return join(uipHome(), "config.json");
}

export function optionsOf(name: SettingName): readonly string[] {
  return globalFlags[settings[name].flag].options;
}

export function resolveSettings(globals: Globals): Settings {
  const saved = savedSettings();
  const entries = settingNames.map((name) => {
    const { flag, variable, fallback } = settings[name];
    const inherited = variable && process.env[variable]?.trim().toLowerCase();
    const value = globals[flag] ?? (inherited || (saved[name] ?? fallback));
    if (optionsOf(name).includes(value as string)) return [name, value];
    const source = inherited ? variable : `'${name}' in ${settingsPath()}`;
    throw new Failure("configuration_error", `${source} is ${JSON.stringify(value)}.`, {
      instructions: `Set it to one of ${optionsOf(name).join(", ")}, or remove it.`,
    });
  });
  return Object.fromEntries(entries);
}

export function savedSettings(): Record<string, unknown> {
  const path = settingsPath();
  if (!existsSync(path)) return {};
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
