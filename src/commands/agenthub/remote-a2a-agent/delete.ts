import { agentRoutes } from "../../../api/routes/agents.ts";
import { removalRoutes } from "../../../api/routes/removals.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { readAgent } from "../../../client/servers/agents.ts";
import { mapReply, prepareWrite } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { agentArgument } from "./agent.ts";

export default defineCommand({
  meta: { description: "Delete an agent" },
  effect: "writes",
  code: "AgentHubRemoteA2aAgentDelete",
  args: { ...agentArgument, ...yesFlag, ...dryRunFlag, ...folderFlags },
  examples: ["uip agenthub remote-a2a-agent delete planner --yes --folder-path Shared"],
  async run(invocation) {
    const folder = await connectToFolder(invocation);
    const sideEffects = await sideEffectsOf(folder.client, removalRoutes.agent, {
      folderKey: folder.folderKey,
      params: { slug: invocation.args.slug },
    });
    confirmRemoval(invocation, `deletes the agent '${invocation.args.slug}'`, sideEffects);
    const { slug } = await readAgent(folder, invocation.args.slug);
    const write = prepareWrite(
      folder.client,
      agentRoutes.delete,
      { folderKey: folder.folderKey, params: { slug } },
      { slug },
    );
    return sendOrPreview(
      invocation,
      mapReply(write, () => ({ slug, deleted: true })),
    );
  },
});
