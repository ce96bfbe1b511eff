import { toolsetRoutes } from "../../../api/routes/toolsets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { allFoldersFlag, readFolders } from "../../scope/all-folders.ts";
import { folderFlags } from "../../scope/folder.ts";

export default defineCommand({
  meta: { description: "List a folder's toolsets" },
  effect: "reads",
  code: "AgentHubToolsetList",
  args: { ...pageFlags, ...folderFlags, ...allFoldersFlag },
  examples: ["uip agenthub toolset list --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const found = await readFolders(invocation, (client, folderKey) => client.send(toolsetRoutes.list, { folderKey }));
    const toolsets = found.map(({ row, folderPath }) => ({ ...row, folderPath }));
    return {
      data: itemsPage(toolsets, args),
      columns: ["slug", "servedAs", "toolCount", ...(args["all-folders"] ? ["folderPath"] : []), "description"],
    };
  },
});
