import { processRoutes } from "../../../api/routes/processes.ts";
import { removalRoutes } from "../../../api/routes/removals.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { folderFlags } from "../../scope/folder.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";
import { findNamed } from "../named.ts";
import { processArgument, processes } from "./process.ts";

export default defineCommand({
  meta: { description: "Delete a hub's process, and the working directories that the hub made for it" },
  effect: "writes",
  code: "ProcessDeleted",
  args: { ...processArgument, ...yesFlag, ...folderFlags },
  examples: ["uip or processes delete word-count --yes --folder-path Shared"],
  async run(invocation) {
    const { client, row } = await findNamed(invocation, processes, invocation.args.process);
    const input = { params: { key: row.Key } };
    const sideEffects = await sideEffectsOf(client, removalRoutes.process, input);
    confirmRemoval(invocation, `deletes the process '${row.Name}'`, sideEffects);
    await client.send(processRoutes.delete, input);
    return { data: { Key: row.Key, Name: row.Name, Deleted: true } };
  },
});
