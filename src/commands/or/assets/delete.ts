import { assetRoutes } from "../../../api/routes/assets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { folderFlags } from "../../scope/folder.ts";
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
    requireYes(invocation.args, `deletes the asset '${row.Name}'`);
    await client.send(assetRoutes.delete, { folderKey, params: { id: String(row.Id) } });
    return { data: { Key: row.Key, Name: row.Name, Deleted: true } };
  },
});
