import { removalRoutes } from "../../../api/routes/removals.ts";
import { toolsetRoutes } from "../../../api/routes/toolsets.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { mapReply, prepareWrite } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";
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
    const sideEffects = await sideEffectsOf(client, removalRoutes.toolset, { folderKey, params: { slug } });
    confirmRemoval(invocation, `deletes the toolset '${slug}', whose URL then stops working`, sideEffects);
    const write = prepareWrite(client, toolsetRoutes.delete, { folderKey, params: { slug } }, { slug });
    return sendOrPreview(
      invocation,
      mapReply(write, () => ({ slug, deleted: true })),
    );
  },
});
