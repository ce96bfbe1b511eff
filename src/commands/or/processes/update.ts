import { processRoutes } from "../../../api/routes/processes.ts";
import { validate } from "../../../api/schema.ts";
import { launchHint } from "../../../api/shared-flags.ts";
import { defineCommand } from "../../../cli/command.ts";
import { dropSecretsFlag } from "../../../cli/confirm.ts";
import { missingInput } from "../../../cli/input.ts";
import { withoutNulls } from "../../../formats/json.ts";
import { folderFlags } from "../../scope/folder.ts";
import { confirmDrops } from "../../scope/removal.ts";
import { findNamed } from "../named.ts";
import { processArgument, processDetails, processes, processFields, processFlags } from "./process.ts";

export default defineCommand({
  meta: {
    description: "Change the given fields of a hub's process",
    details:
      "--arg and --env each replace the whole set. NAME=**** keeps a stored secret, and dropping one needs --yes.",
  },
  effect: "writes",
  code: "ProcessUpdated",
  args: {
    ...processArgument,
    name: { type: "string", description: "A new name" },
    ...processFlags,
    ...dropSecretsFlag,
    ...folderFlags,
  },
  extraArgsHint: launchHint,
  examples: ["uip or processes update word-count --timeout 30 --folder-path Shared"],
  async run(invocation) {
    const { args, log } = invocation;
    const body = { ...processFields(args), name: args.name };
    if (Object.values(body).every((value) => value === undefined)) {
      throw missingInput("There is nothing to change.", "See 'uip or processes update --help'.");
    }
    const { client, row } = await findNamed(invocation, processes, args.process);
    const before = validate(processRoutes.update.body, row.Definition ?? {});
    const after = { ...before, ...validate(processRoutes.update.body, withoutNulls(body)) };
    confirmDrops(invocation, { before, after });
    return processDetails(await client.send(processRoutes.update, { params: { key: row.Key }, body }), log);
  },
});
