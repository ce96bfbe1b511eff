import { defineCommand } from "../../../cli/command.ts";
import { prepareCardRefresh, readAgent } from "../../../client/servers/agents.ts";
import { retryIfStale } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { agentArgument, withCardVerbatim } from "./agent.ts";

export default defineCommand({
  meta: {
    description: "Fetch an agent's card again",
    details: "Calls go where the stored card says. If the fetch fails, that card stays.",
  },
  effect: "writes",
  code: "AgentHubRemoteA2aAgentRefreshCard",
  args: { ...agentArgument, ...dryRunFlag, ...folderFlags },
  examples: ["uip agenthub remote-a2a-agent refresh-card planner --folder-path Shared"],
  async run(invocation) {
    const folder = await connectToFolder(invocation);
    const write = prepareCardRefresh(folder, await readAgent(folder, invocation.args.slug));
    invocation.progress("Fetching the card");
    return withCardVerbatim(await retryIfStale(() => sendOrPreview(invocation, write)));
  },
});
