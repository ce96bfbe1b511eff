import { defineCommand } from "../../../cli/command.ts";
import { containsText } from "../../../cli/paging.ts";
import { allFoldersFlag, readFolders } from "../../scope/all-folders.ts";
import { folderFlags } from "../../scope/folder.ts";
import { listFlags, listPage } from "../listing.ts";
import { readerOf } from "../named.ts";
import { processes, processRow } from "./process.ts";

export default defineCommand({
  meta: { description: "List processes" },
  effect: "reads",
  code: "ProcessList",
  args: {
    name: { type: "string", alias: "n", description: "Only processes whose name contains this" },
    "process-type": {
      type: "string",
      valueHint: "type",
      description: "Only this type, such as Process, Agent or MCPServer",
    },
    ...listFlags,
    ...allFoldersFlag,
    ...folderFlags,
  },
  examples: ["uip or processes list --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const all = await readFolders(invocation, readerOf(processes));
    const type = args["process-type"]?.toLowerCase();
    const matches = all.filter(
      ({ row: { Name, ProcessType } }) =>
        containsText(Name, args.name) && (!type || ProcessType.toLowerCase() === type),
    );
    return listPage(matches, { brief: processRow, columns: ["Name", "ProcessType", "Key", "Description"] }, args);
  },
});
