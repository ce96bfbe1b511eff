import { assetReference, pairFields, referencedAsset } from "./asset-references.ts";
import { maskSecrets, type SettingsWithSecrets } from "./secrets.ts";

interface NewAsset {
  name: string;
  value: string;
}

/**
 * Swaps each value that looks like a secret, or holds one of `secrets`, for a reference to an asset named
 * `<slug>.<variable, header or flag>`.
 */
export function withSecretsAsAssets<Settings extends SettingsWithSecrets>(
  slug: string,
  settings: Settings,
  secrets: string[],
  isTaken: (asset: string) => boolean,
): { settings: Settings; assets: NewAsset[] } {
  const assets: NewAsset[] = [];
  const refer = (label: string, value: string): string => {
    for (let nth = 1; ; nth++) {
      const name = `${slug}.${label.replace(/[^\w.-]/g, "_").slice(0, 100)}${nth === 1 ? "" : `.${nth}`}`;
      if (isTaken(name) || assets.some((asset) => asset.name.toLowerCase() === name.toLowerCase())) continue;
      assets.push({ name, value });
      return assetReference(name);
    }
  };

  const masked = maskSecrets(settings);
  const holdsSecret = (value: string, shown: string | undefined): boolean =>
    value !== shown || (!referencedAsset(value) && secrets.some((secret) => value.includes(secret)));

  const extracted = { ...settings };
  for (const field of pairFields) {
    const pairs = settings[field];
    if (!pairs) continue;
    const entries = Object.entries(pairs);
    extracted[field] = Object.fromEntries(
      entries.map(([name, value]) => [name, holdsSecret(value, masked[field]?.[name]) ? refer(name, value) : value]),
    );
  }
  extracted.arguments &&= extracted.arguments.map((argument, index, all) => {
    // As in `Authorization: Bearer ${TOKEN}`, whose secret is in a variable that the child reads.
    if (/^([\w.-]+[:=] ?)?(\w+ )?\$\{\w+\}$/.test(argument)) return argument;
    if (!holdsSecret(argument, masked.arguments?.[index])) return argument;
    const [flag = "", name] = /^--?([\w.-]+)=/.exec(argument) ?? [];
    const label = name ?? /^--?([\w.-]+)$/.exec(all[index - 1] ?? "")?.[1] ?? "argument";
    return flag + refer(label, argument.slice(flag.length));
  });
  return { settings: extracted, assets };
}
