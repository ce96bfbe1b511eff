import { assetTypes } from "../../../api/routes/assets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { readAllOData } from "../../../client/paging.ts";
import { acrossFolders, allFoldersFlag, folderFlags } from "../../parts/folder.ts";
import { arrayPage, mentions, pageFlags } from "../../parts/listing.ts";
import { assetRow, assets } from "./asset.ts";

export default defineCommand({
  description: "List assets, without their values",
  effect: "reads",
  code: "AssetList",
  args: {
    name: { type: "string", alias: "n", description: "Only assets whose name holds this" },
    type: { type: "enum", options: assetTypes, description: "Only assets of this type" },
    ...pageFlags,
    ...allFoldersFlag,
    ...folderFlags,
  },
  examples: ["uip or assets list --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const all = await acrossFolders(invocation, (client, { key }) =>
      readAllOData((page) => assets.list(client, key, page)),
    );
    const matches = all.filter(
      ({ Name, ValueType }) => mentions(Name, args.name) && (args.type ?? ValueType) === ValueType,
    );
    return { ...arrayPage(matches.map(assetRow), args), columns: ["Name", "ValueType", "Key", "Description"] };
  },
});
