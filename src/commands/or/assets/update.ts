import { assetRoutes, assetTypes } from "../../../api/routes/assets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { missingInput } from "../../../cli/input.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { folderFlags } from "../../scope/folder.ts";
import { findNamed } from "../named.ts";
import { assetArgument, assetRow, assets, quotingHint, valueFields, valueHelp } from "./asset.ts";

export default defineCommand({
  meta: { description: "Change an asset; servers use the new value from their next call" },
  effect: "writes",
  code: "AssetUpdated",
  args: {
    ...assetArgument,
    value: { type: "positional", description: valueHelp },
    type: { type: "enum", options: assetTypes, description: "A new type, which needs a new value" },
    description: { type: "string", alias: "d", description: "What it is for" },
    ...folderFlags,
  },
  extraArgsHint: quotingHint,
  examples: ["uip or assets update ApiKey env.API_KEY --folder-path Shared"],
  async run(invocation) {
    const { asset, value, type, description } = invocation.args;
    if (value === undefined && (description === undefined || type !== undefined)) {
      const problem = type ? "A new type needs a new value." : "There is nothing to change.";
      throw missingInput(problem, "Give a value after the asset, or --description.");
    }
    const { client, row, folderKey } = await findNamed(invocation, assets, asset);
    if (row.ValueScope !== "Global") {
      throw new Failure("not_supported", `'${row.Name}' has a value for each robot, which an update here would drop.`, {
        instructions: "Change it in Orchestrator.",
      });
    }
    const changed = {
      ...row,
      ValueType: type ?? row.ValueType,
      Description: description ?? row.Description ?? undefined,
    };
    const given = value === undefined ? {} : await valueFields(changed.ValueType, value);
    // A tenant replaces the whole record, so it gets back all that it sent.
    const body = { ...changed, ...given, ValueScope: "Global" as const };
    await client.send(assetRoutes.update, { folderKey, params: { id: String(row.Id) }, body });
    return { data: assetRow(changed) };
  },
});
