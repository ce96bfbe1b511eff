import { toolsetRoutes } from "../../../api/routes/toolsets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { emptyServersNote, toolsetArgument } from "./toolset.ts";

export default defineCommand({
  meta: { description: "Show a toolset, its URL, and how many tools and tokens a client gets" },
  effect: "reads",
  code: "AgentHubToolsetGet",
  args: { ...toolsetArgument, ...folderFlags },
  examples: ["uip agenthub toolset get coding --folder-path Shared"],
  async run(invocation) {
    const { client, folderKey } = await connectToFolder(invocation);
    const toolset = await client.send(toolsetRoutes.get, { folderKey, params: { slug: invocation.args.slug } });
    return { data: toolset, instructions: emptyServersNote(toolset) };
  },
});
