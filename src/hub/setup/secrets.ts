import type { Pairs } from "../../api/pairs.ts";
import { withSecretsAsAssets } from "../../api/secret-assets.ts";
import type { SettingsWithSecrets } from "../../api/secrets.ts";
import { refuseUnknownInputs } from "../../packages/inputs.ts";
import { inputsOf, type Manifest } from "../../packages/manifest.ts";
import type { Caller } from "../access/caller.ts";
import { createAsset, deleteAsset } from "../folders/assets.ts";
import type { StoredFolder } from "../folders/folders.ts";
import type { Hub } from "../hub.ts";
import { foldName } from "../store/tables.ts";

export interface SetupContext {
  hub: Hub;
  caller: Caller;
  folder: StoredFolder;
  /** Aborted when the request is. */
  signal: AbortSignal;
}

/** Stores the settings' secrets as new assets, and gives settings that refer to them. `undo` removes the assets. */
export async function storeSecrets<Settings extends SettingsWithSecrets>(
  { hub: { store }, caller, folder }: SetupContext,
  slug: string,
  given: Settings,
  secrets: string[],
  undo: AsyncDisposableStack,
): Promise<Settings> {
  const rows = await store.db.selectFrom("assets").select("name_key").where("folder_key", "=", folder.id).execute();
  const isTaken = (name: string): boolean => rows.some(({ name_key }) => name_key === foldName(name));
  const { settings, assets } = withSecretsAsAssets(slug, given, secrets, isTaken);
  for (const { name: Name, value: SecretValue } of assets) {
    const Description = `Added with the MCP server '${slug}'`;
    const body = { Name, ValueType: "Secret", ValueScope: "Global", Description, SecretValue } as const;
    const { Id } = await createAsset(store, caller, folder, body);
    undo.defer(() => deleteAsset(store, caller, String(Id)).catch(() => {}));
  }
  return settings;
}

/** The values that a bundle marks as sensitive. Throws a Failure for one that it does not ask for. */
export function sensitiveValues(manifest: Manifest, userConfig: Pairs = {}): string[] {
  const inputs = inputsOf(manifest);
  refuseUnknownInputs(inputs, userConfig);
  return inputs.flatMap(({ key, sensitive }) => (sensitive && userConfig[key]) || []);
}
