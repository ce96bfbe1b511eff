import { defineCommand } from "../../../cli/command.ts";
import { folderFlags } from "../../scope/folder.ts";
import { allFieldsFlag } from "../listing.ts";
import { findNamed } from "../named.ts";
import { assetArgument, assetRow, assets } from "./asset.ts";

export default defineCommand({
  meta: { description: "Show one asset; a Secret's value and a Credential's password are never shown" },
  effect: "reads",
  code: "AssetGet",
  args: { ...assetArgument, ...allFieldsFlag, ...folderFlags },
  examples: ["uip or assets get Region --folder-path Shared"],
  async run(invocation) {
    const { row } = await findNamed(invocation, assets, invocation.args.asset);
    const shown = {
      Text: { Value: row.StringValue },
      Bool: { Value: row.BoolValue },
      Integer: { Value: row.IntValue },
      Credential: { Username: row.CredentialUsername },
      Secret: {},
    };
    return { data: { ...(invocation.args["all-fields"] && row), ...assetRow(row), ...shown[row.ValueType] } };
  },
});
