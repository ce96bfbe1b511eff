import type { Flags } from "../../../api/flags.ts";
import { type Asset, type AssetBody, type AssetType, assetRoutes } from "../../../api/routes/assets.ts";
import { describeDependent } from "../../../api/routes/removals.ts";
import { secretValue } from "../../../cli/secret-value.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import type { NamedKind } from "../named.ts";

export const assets: NamedKind<Asset> = {
  noun: "asset",
  listCommand: "uip or assets list --all-folders",
  async page(client, folderKey, query) {
    const { value } = await client.send(assetRoutes.list, { folderKey, query });
    // Drop any secret that a tenant sends, so that it is neither shown nor sent back.
    return { value: value.map((asset) => ({ ...asset, SecretValue: undefined, CredentialPassword: undefined })) };
  },
};

export const assetArgument = {
  asset: { type: "positional", required: true, description: "The asset's key, or its name in the folder" },
} as const satisfies Flags;

export const valueHelp = "The value, env.NAME for a variable's, or - for stdin. A Credential's is user:password";

export const quotingHint = "A value that starts with - or holds spaces is best given as env.NAME, or as - for stdin.";

export function assetRow({
  Key,
  Name,
  ValueType,
  ValueScope,
  Description,
  FolderKey,
  UsedBy,
}: Asset): Record<string, unknown> {
  return {
    Key,
    Name,
    ValueType,
    ValueScope,
    Description: Description ?? "",
    FolderKey,
    UsedBy: UsedBy?.map(describeDependent),
  };
}

/** Parses a value from the command line into the fields that its asset type uses. */
export async function valueFields(type: AssetType, typed: string): Promise<Partial<AssetBody>> {
  const value = await secretValue(typed, "The value");
  switch (type) {
    case "Text":
      return { StringValue: value };
    case "Secret":
      return { SecretValue: value };
    case "Bool":
      if (!/^(?:true|false)$/i.test(value)) throw invalidField("value", "a Bool is true or false.");
      return { BoolValue: value.toLowerCase() === "true" };
    case "Integer":
      if (!/^-?\d{1,15}$/.test(value))
        throw invalidField("value", "an Integer is a whole number of at most 15 digits.");
      return { IntValue: Number(value) };
    case "Credential": {
      const colon = value.indexOf(":");
      if (colon < 1) throw invalidField("value", "a Credential is user:password.");
      return { CredentialUsername: value.slice(0, colon), CredentialPassword: value.slice(colon + 1) };
    }
  }
}
