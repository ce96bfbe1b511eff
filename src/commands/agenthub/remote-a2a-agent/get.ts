import { defineCommand } from "../../../cli/command.ts";
import { readAgent } from "../../../client/servers/agents.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { agentArgument, withCardVerbatim } from "./agent.ts";

export default defineCommand({
  meta: { description: "Show an agent, with its URL, its card and masked secrets" },
  effect: "reads",
  code: "AgentHubRemoteA2aAgentGet",
  args: { ...agentArgument, ...folderFlags },
  examples: ["uip agenthub remote-a2a-agent get planner --folder-path Shared --output-filter a2aUrl --output plain"],
  async run(invocation) {
    return withCardVerbatim({ data: await readAgent(await connectToFolder(invocation), invocation.args.slug) });
  },
});
