import { assetReference } from "../../api/asset-references.ts";
import { type Asset, assetRoutes } from "../../api/routes/assets.ts";
import { maskSecrets } from "../../api/secrets.ts";
import type { Server } from "../../api/server.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Settings } from "../servers/dialect.ts";
import type { InFolder } from "../servers/read.ts";
import { sameName } from "../servers/read.ts";
import { prepareWrite, type Write } from "../servers/write.ts";
import type { Translation } from "./translate.ts";

/** A secret from a config, to be stored as an asset. */
export interface SecretAsset {
  name: string;
  value: string;
  /** Left by an import of this server that did not finish, or by a server of this slug that was deleted. */
  leftOver?: Asset;
}

/** Swaps each value that holds a secret for a reference to an asset named `<slug>.<variable, header or flag>`. */
export function extractSecrets(
  slug: string,
  { settings, secrets }: Translation,
  existing: Asset[],
): { settings: Settings; assets: SecretAsset[] } {
  const assets: SecretAsset[] = [];
  const refer = (label: string, value: string): string => {
    for (let nth = 1; ; nth++) {
      const name = `${slug}.${label.replace(/[^\w.-]/g, "_").slice(0, 100)}${nth === 1 ? "" : `.${nth}`}`;
      const leftOver = existing.find(({ Name }) => sameName(Name, name));
      const isUnrelated = leftOver && leftOver.Description !== descriptionFor(slug);
      if (isUnrelated || assets.some((asset) => sameName(asset.name, name))) continue;
      assets.push({ name, value, leftOver });
      return assetReference(name);
    }
  };

  const masked = maskSecrets(settings);
  const holdsSecret = (value: string, shown: string | undefined): boolean =>
    value !== shown || secrets.some((secret) => value.includes(secret));

  const extracted = { ...settings };
  for (const field of ["headers", "environmentVariables"] as const) {
    if (!settings[field]) continue;
    const entries = Object.entries(settings[field]);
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

/** Its reply is the asset, if it creates one. */
export function prepareAsset(
  { client, folderKey }: InFolder,
  slug: string,
  { name, value, leftOver }: SecretAsset,
): Write<Asset | undefined> {
  const shown = { Name: name, ValueType: "Secret", ValueScope: "Global", Description: descriptionFor(slug) } as const;
  const input = { folderKey, body: { ...shown, SecretValue: value } };
  return leftOver
    ? prepareWrite(client, assetRoutes.update, { ...input, params: { id: `${leftOver.Id}` } }, shown)
    : prepareWrite(client, assetRoutes.create, input, shown);
}

/** Stores the assets, then the server. If either is refused, the assets that were created are removed again. */
export async function sendWithAssets(
  { client, folderKey }: InFolder,
  assets: Write<Asset | undefined>[],
  server: Write<Server>,
): Promise<Server> {
  const created: Asset[] = [];
  try {
    for (const write of assets) {
      const asset = await write.send();
      if (asset) created.push(asset);
    }
    return await server.send();
  } catch (error) {
    // After a lost reply the server may exist, and need them.
    if (error instanceof Failure && error.details.http && error.details.http.status < 500) {
      await Promise.allSettled(
        created.map(({ Id }) => client.send(assetRoutes.delete, { folderKey, params: { id: `${Id}` } })),
      );
    }
    throw error;
  }
}

/** Also tells an asset that an import made from an unrelated one of the same name. */
function descriptionFor(slug: string): string {
  return `Imported with the MCP server '${slug}'`;
}
