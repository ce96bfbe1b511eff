import { processRoutes } from "../../../api/routes/processes.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { folderFlags } from "../../scope/folder.ts";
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
    requireYes(invocation.args, `deletes the process '${row.Name}', and any files that it keeps in $UIP_HOME/work`);
    await client.send(processRoutes.delete, { params: { key: row.Key } });
    return { data: { Key: row.Key, Name: row.Name, Deleted: true } };
  },
});
