import { assetReference } from "../../../api/asset-references.ts";
import { assetRoutes, assetTypes } from "../../../api/routes/assets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { assetRow, quotingHint, valueFields, valueHelp } from "./asset.ts";

export default defineCommand({
  meta: { description: "Create an asset" },
  effect: "writes",
  code: "AssetCreated",
  args: {
    name: { type: "positional", required: true, description: "The asset's name" },
    value: { type: "positional", required: true, description: valueHelp },
    type: { type: "enum", options: assetTypes, description: "By default Secret on a hub, and Text on a UiPath tenant" },
    description: { type: "string", alias: "d", description: "What it is for" },
    scope: { type: "enum", options: ["Global"], alias: "s", hidden: true, description: "No asset here is per robot" },
    ...folderFlags,
  },
  extraArgsHint: quotingHint,
  examples: [
    "uip or assets create ApiKey env.API_KEY --folder-path Shared",
    "uip or assets create Region eu --type Text --folder-path Shared",
  ],
  async run(invocation) {
    const { name, value, type, description } = invocation.args;
    const { client, folderKey } = await connectToFolder(invocation);
    const ValueType = type ?? (client.target === "hub" ? "Secret" : "Text");
    const body = {
      Name: name,
      ValueType,
      ValueScope: "Global" as const,
      Description: description,
      ...(await valueFields(ValueType, value)),
    };
    return {
      data: assetRow(await client.send(assetRoutes.create, { folderKey, body })),
      instructions: `Write ${assetReference(name)} as the whole value of a header, variable or argument.`,
    };
  },
});
