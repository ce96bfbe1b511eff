import { invalidField } from "../diagnostics/failure.ts";
import type { Pairs } from "./pairs.ts";

/** The settings in which `%ASSETS/Name%` works. */
export interface SettingsWithAssets {
  headers?: Pairs;
  environmentVariables?: Pairs;
  arguments?: string[];
}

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
  for (const field of ["uri", "swaggerUrl", "baseUrl", "agentCardUrl", "command", "cwd"]) {
    const value = (rest as Record<string, unknown>)[field];
    if (typeof value === "string") refuse(value, field);
  }
}

function mapValues<Settings extends SettingsWithAssets>(
  settings: Settings,
  map: (value: string, field: string) => string,
): Settings {
  const mapped = { ...settings };
  for (const field of ["headers", "environmentVariables"] as const) {
    const pairs = settings[field];
    if (pairs)
      mapped[field] = Object.fromEntries(Object.entries(pairs).map(([name, value]) => [name, map(value, field)]));
  }
  if (settings.arguments) {
    mapped.arguments = settings.arguments.map((argument) => {
      const flag = /^--?[\w.-]+=/.exec(argument)?.[0] ?? "";
      return flag + map(argument.slice(flag.length), "arguments");
    });
  }
  return mapped;
}
