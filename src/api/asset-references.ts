import { invalidField } from "../diagnostics/failure.ts";
import type { Pairs } from "./pairs.ts";

/** The settings in which `%ASSETS/Name%` works. */
export interface SettingsWithAssets {
  headers?: Pairs;
  environmentVariables?: Pairs;
  arguments?: string[];
  /** The settings of a bundle. */
  userConfig?: Pairs;
}

/** The settings that hold names and values. */
export const pairFields = ["headers", "environmentVariables", "userConfig"] as const;
export const urlFields = ["uri", "swaggerUrl", "baseUrl", "agentCardUrl"] as const;

const wholeValue = /^%ASSETS\/([^%]+)%$/i;
const anywhere = /%ASSETS\/[^%]+%/i;

export function assetReference(name: string): string {
  return `%ASSETS/${name}%`;
}

/** The asset's name, if the whole value is a reference. */
export function referencedAsset(value: string): string | undefined {
  return wholeValue.exec(value)?.[1];
}

/** Replaces each reference with what `resolve` gives for the asset's name. */
export function resolveReferences<Settings extends SettingsWithAssets>(
  settings: Settings,
  resolve: (asset: string) => string,
): Settings {
  return mapValues(settings, (value) => {
    const asset = referencedAsset(value);
    return asset === undefined ? value : resolve(asset);
  });
}

export function referencedAssets(settings: SettingsWithAssets): string[] {
  const names = new Set<string>();
  resolveReferences(settings, (asset) => {
    names.add(asset);
    return "";
  });
  return [...names];
}

/** The references of `before` that `after` neither keeps nor replaces, each as it is typed: `NAME=%ASSETS/Name%`. */
export function droppedReferences(before: SettingsWithAssets, after: SettingsWithAssets): string[] {
  const kept = referencedAssets(after).map((asset) => asset.toLowerCase());
  const slotOf = (field: string, name: string): string => `${field} ${field === "headers" ? name.toLowerCase() : name}`;
  const filled = new Set<string>();
  mapValues(after, (value, field, name) => {
    // An empty value, as an unset shell variable gives, replaces nothing.
    if (name && value) filled.add(slotOf(field, name));
    return value;
  });
  const dropped: string[] = [];
  mapValues(before, (value, field, name) => {
    const asset = referencedAsset(value)?.toLowerCase();
    if (asset && !kept.includes(asset) && !filled.has(slotOf(field, name)))
      dropped.push(name ? `${name}=${value}` : value);
    return value;
  });
  return dropped;
}

/** A reference inside a longer value is not resolved, so it is always a mistake. */
export function refuseEmbeddedReferences(settings: SettingsWithAssets): void {
  const refuse = (value: string, field: string): string => {
    if (!anywhere.test(value)) return value;
    throw invalidField(
      field,
      "an asset reference works only as the whole value of a header, variable or argument.",
      "Store the whole value in the asset, with any prefix such as 'Bearer ', and write %ASSETS/Name% alone.",
    );
  };
  const rest = mapValues(settings, (value, field) => (wholeValue.test(value) ? "" : refuse(value, field)));
  for (const field of [...urlFields, "command", "cwd"]) {
    const value = (rest as Record<string, unknown>)[field];
    if (typeof value === "string") refuse(value, field);
  }
}

/** `name` is the header's, the variable's or the flag's. It is empty for an argument with no flag. */
function mapValues<Settings extends SettingsWithAssets>(
  settings: Settings,
  map: (value: string, field: string, name: string) => string,
): Settings {
  const mapped = { ...settings };
  for (const field of pairFields) {
    const pairs = settings[field];
    if (pairs)
      mapped[field] = Object.fromEntries(Object.entries(pairs).map(([name, value]) => [name, map(value, field, name)]));
  }
  if (settings.arguments) {
    mapped.arguments = settings.arguments.map((argument, index, all) => {
      const flag = /^--?[\w.-]+=/.exec(argument)?.[0] ?? "";
      const previous = argument.startsWith("--") ? undefined : /^--?[\w.-]+$/.exec(all[index - 1] ?? "")?.[0];
      return flag + map(argument.slice(flag.length), "arguments", flag.slice(0, -1) || (previous ?? ""));
    });
  }
  return mapped;
}
