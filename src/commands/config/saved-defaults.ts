import type { Flag } from "../../api/flags.ts";
import {
  type PreferenceName,
  preferenceNames,
  preferences,
  preferencesPath,
  savedPreferences,
} from "../../cli/preferences.ts";
import { readLogin, setDefaultFolder, usesEnvironment } from "../../client/logins.ts";
import { privateDirectory, uipHome } from "../../files/home.ts";
import { withLock } from "../../files/lock.ts";
import { writeAtomically } from "../../files/write.ts";

type ConfigKey = PreferenceName | "folder";

export const configKeys: readonly ConfigKey[] = [...preferenceNames, "folder"];

export const keyArgument = { type: "positional", options: configKeys, description: "The setting" } satisfies Flag;

/** What is saved, or else the built-in default. A folder has none. */
export async function readConfig(key: ConfigKey, profile: string): Promise<unknown> {
  if (key !== "folder") return (await savedPreferences())[key] ?? preferences[key].fallback;
  return (usesEnvironment(profile) ? undefined : readLogin(profile)?.folder) ?? null;
}

/** A folder belongs to a login; the rest apply to every profile. */
export async function writeConfig(key: ConfigKey, value: string | undefined, profile: string): Promise<void> {
  if (key === "folder") return setDefaultFolder(profile, value);
  privateDirectory(uipHome());
  await withLock(`${preferencesPath()}.lock`, async () =>
    writeAtomically(preferencesPath(), `${JSON.stringify({ ...(await savedPreferences()), [key]: value }, null, 2)}\n`),
  );
}

/** A note for each saved value that an environment variable overrides. */
export function overrideNote(keys: readonly ConfigKey[]): string | undefined {
  const notes = keys.flatMap((key) => {
    const variables = key === "folder" ? ["UIPATH_FOLDER_KEY", "UIPATH_FOLDER_PATH"] : [preferences[key].variable];
    const set = variables.find((name) => name && process.env[name]);
    return set ? [`${set} is set, and outranks the saved ${key}.`] : [];
  });
  return notes.join(" ") || undefined;
}
