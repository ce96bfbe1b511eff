import { assetTypes } from "../../../api/routes/assets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { containsText } from "../../../cli/paging.ts";
import { allFoldersFlag, readFolders } from "../../scope/all-folders.ts";
import { folderFlags } from "../../scope/folder.ts";
import { listFlags, listPage } from "../listing.ts";
import { readerOf } from "../named.ts";
import { assetRow, assets } from "./asset.ts";

export default defineCommand({
  meta: { description: "List assets" },
  effect: "reads",
  code: "AssetList",
  args: {
    name: { type: "string", alias: "n", description: "Only assets whose name contains this" },
    type: { type: "enum", options: assetTypes, description: "Only assets of this type" },
    ...listFlags,
    ...allFoldersFlag,
    ...folderFlags,
  },
  examples: ["uip or assets list --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const all = await readFolders(invocation, readerOf(assets));
    const matches = all.filter(
      ({ row: { Name, ValueType } }) => containsText(Name, args.name) && (args.type ?? ValueType) === ValueType,
    );
    return listPage(matches, { brief: assetRow, columns: ["Name", "ValueType", "Key", "Description", "UsedBy"] }, args);
  },
});
