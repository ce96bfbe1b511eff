import { assetRoutes } from "../../../api/routes/assets.ts";
import { removalRoutes } from "../../../api/routes/removals.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { folderFlags } from "../../scope/folder.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";
import { findNamed } from "../named.ts";
import { assetArgument, assets } from "./asset.ts";

export default defineCommand({
  meta: { description: "Delete an asset" },
  effect: "writes",
  code: "AssetDeleted",
  args: { ...assetArgument, ...yesFlag, ...folderFlags },
  examples: ["uip or assets delete ApiKey --yes --folder-path Shared"],
  async run(invocation) {
    const { client, row, folderKey } = await findNamed(invocation, assets, invocation.args.asset);
    const sideEffects = await sideEffectsOf(client, removalRoutes.asset, { params: { id: String(row.Id) } });
    confirmRemoval(invocation, `deletes the asset '${row.Name}'`, sideEffects);
    await client.send(assetRoutes.delete, { folderKey, params: { id: String(row.Id) } });
    return { data: { Key: row.Key, Name: row.Name, Deleted: true } };
  },
});
