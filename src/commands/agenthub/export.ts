import { defineCommand } from "../../cli/command.ts";
import { connectToFolder, folderFlags } from "../scope/folder.ts";

export default defineCommand({
  meta: {
    description: "Print a folder's servers, tools, toolsets, processes and agents as a file for apply",
    details:
      "Secrets are ****, and assets and connections are not included. The saved output is a valid --file as it is.",
  },
  effect: "reads",
  code: "AgentHubExport",
  args: folderFlags,
  examples: ["uip agenthub export --folder-path Shared"],
  async run(invocation) {
    const { exportFolder } = await import("../../client/manifest/export.ts");
    const { manifestContext } = await import("../../client/manifest/section.ts");
    const context = await manifestContext(await connectToFolder(invocation), (message) => invocation.log.warn(message));
    return { data: await exportFolder(context), verbatim: true };
  },
});
