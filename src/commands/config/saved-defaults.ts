import type { Flag } from "../../api/flags.ts";
import { type SettingName, savedSettings, settingNames, settings, settingsPath } from "../../cli/settings.ts";
import { readLogin, setDefaultFolder, usesEnvironment } from "../../client/logins.ts";
import { privateDirectory, uipHome } from "../../files/home.ts";
import { withLock } from "../../files/lock.ts";
import { writeAtomically } from "../../files/write.ts";

type ConfigKey = SettingName | "folder";

export const configKeys: readonly ConfigKey[] = [...settingNames, "folder"];

export const keyArgument = { type: "positional", options: configKeys, description: "The setting" } satisfies Flag;

/** What is saved, or else the built-in default. A folder has none. */
export function readConfig(key: ConfigKey, profile: string): unknown {
  if (key !== "folder") return savedSettings()[key] ?? settings[key].fallback;
  return (usesEnvironment(profile) ? undefined : readLogin(profile)?.folder) ?? null;
}

/** A folder belongs to a login; the rest hold for every profile. */
export async function writeConfig(key: ConfigKey, value: string | undefined, profile: string): Promise<void> {
  if (key === "folder") return setDefaultFolder(profile, value);
  privateDirectory(uipHome());
  await withLock(`${settingsPath()}.lock`, () =>
    writeAtomically(settingsPath(), `${JSON.stringify({ ...savedSettings(), [key]: value }, null, 2)}\n`),
  );
}

/** Says so when the environment keeps a saved value from taking effect. */
export function overrideNote(keys: readonly ConfigKey[]): string | undefined {
  const notes = keys.flatMap((key) => {
    const variables = key === "folder" ? ["UIPATH_FOLDER_KEY", "UIPATH_FOLDER_PATH"] : [settings[key].variable];
    const set = variables.find((name) => name && process.env[name]);
    return set ? [`${set} is set, and outranks the saved ${key}.`] : [];
  });
  return notes.join(" ") || undefined;
}
