import { toolsetRoutes } from "../../../api/routes/toolsets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { mapReply, prepareWrite } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { toolsetArgument } from "./toolset.ts";

export default defineCommand({
  meta: { description: "Delete a toolset; its servers stay" },
  effect: "writes",
  code: "AgentHubToolsetDelete",
  args: { ...toolsetArgument, ...yesFlag, ...dryRunFlag, ...folderFlags },
  examples: ["uip agenthub toolset delete coding --yes --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const { client, folderKey } = await connectToFolder(invocation);
    const { slug } = await client.send(toolsetRoutes.get, { folderKey, params: { slug: args.slug } });
    if (!args["dry-run"])
      requireYes(args, `deletes the toolset '${slug}', and revokes the tokens that are only for its URL`);
    const write = prepareWrite(client, toolsetRoutes.delete, { folderKey, params: { slug } }, { slug });
    return sendOrPreview(
      invocation,
      mapReply(write, () => ({ slug, deleted: true })),
    );
  },
});
