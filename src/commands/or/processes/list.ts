import { defineCommand } from "../../../cli/command.ts";
import { readAllOData } from "../../../client/paging.ts";
import { acrossFolders, allFoldersFlag, folderFlags } from "../../parts/folder.ts";
import { arrayPage, mentions, pageFlags } from "../../parts/listing.ts";
import { processes, processRow } from "./process.ts";

export default defineCommand({
  description: "List processes",
  effect: "reads",
  code: "ProcessList",
  args: {
    name: { type: "string", alias: "n", description: "Only processes whose name holds this" },
    "process-type": {
      type: "string",
      valueHint: "type",
      description: "Only this type, such as Process, Agent or MCPServer",
    },
    ...pageFlags,
    ...allFoldersFlag,
    ...folderFlags,
  },
  examples: ["uip or processes list --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const all = await acrossFolders(invocation, (client, { key }) =>
      readAllOData((page) => processes.list(client, key, page)),
    );
    const type = args["process-type"]?.toLowerCase();
    const matches = all.filter(
      ({ Name, ProcessType }) => mentions(Name, args.name) && (!type || ProcessType.toLowerCase() === type),
    );
    return { ...arrayPage(matches.map(processRow), args), columns: ["Name", "ProcessType", "Key", "Description"] };
  },
});
