import { type Asset, assetRoutes } from "../../api/routes/assets.ts";
import { withSecretsAsAssets } from "../../api/secret-assets.ts";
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

export function extractSecrets(
  slug: string,
  { settings, secrets }: Translation,
  existing: Asset[],
): { settings: Settings; assets: SecretAsset[] } {
  const namesake = (name: string): Asset | undefined => existing.find(({ Name }) => sameName(Name, name));
  const isTaken = (name: string): boolean => !!namesake(name) && namesake(name)?.Description !== descriptionFor(slug);
  const extracted = withSecretsAsAssets(slug, settings, secrets, isTaken);
  return { ...extracted, assets: extracted.assets.map((asset) => ({ ...asset, leftOver: namesake(asset.name) })) };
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

/** A later import recognizes its own assets by this, and leaves others of the same name alone. */
function descriptionFor(slug: string): string {
  return `Imported with the MCP server '${slug}'`;
}
