import { assetRoutes, assetTypes } from "../../../api/routes/assets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { Failure } from "../../../system/failure.ts";
import { folderFlags } from "../../parts/folder.ts";
import { findNamed } from "../../parts/named.ts";
import { assetArgument, assetRow, assets, valueFields, valueHelp, valueHint } from "./asset.ts";

export default defineCommand({
  description: "Change an asset; servers use the new value from their next call",
  effect: "writes",
  code: "AssetUpdated",
  args: {
    ...assetArgument,
    value: { type: "positional", description: valueHelp },
    type: { type: "enum", options: assetTypes, description: "A new type, which needs a new value" },
    description: { type: "string", alias: "d", description: "What it is for" },
    ...folderFlags,
  },
  strayHint: valueHint,
  examples: ["uip or assets update ApiKey env.API_KEY --folder-path Shared"],
  async run(invocation) {
    const { asset, value, type, description } = invocation.args;
    if (value === undefined && (description === undefined || type !== undefined)) {
      throw new Failure("invalid_argument", type ? "A new type needs a new value." : "There is nothing to change.", {
        reason: "MissingInput",
        instructions: "Give a value after the asset, or --description.",
      });
    }
    const { client, row, folderKey } = await findNamed(invocation, assets, asset);
    const changed = {
      ...row,
      ValueType: type ?? row.ValueType,
      Description: description ?? row.Description ?? undefined,
    };
    // A tenant replaces the whole record, so it gets back all that it sent.
    const body = { ...changed, ...(value !== undefined && (await valueFields(changed.ValueType, value))) };
    await client.send(assetRoutes.update, {
      folderKey,
      params: { id: String(row.Id) },
      body: { ...body, ValueScope: row.ValueScope as "Global" },
    });
    return { data: assetRow(changed) };
  },
});
