import { defineCommand } from "../../../cli/command.ts";
import { containsText, itemsPage, pageFlags } from "../../../cli/paging.ts";
import { listAgents } from "../../../client/servers/agents.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { withCardVerbatim } from "./agent.ts";

export default defineCommand({
  meta: { description: "List a folder's agents" },
  effect: "reads",
  code: "AgentHubRemoteA2aAgentList",
  args: {
    name: { type: "string", valueHint: "text", description: "Only agents whose name contains this, in any case" },
    ...pageFlags,
    ...folderFlags,
  },
  examples: ["uip agenthub remote-a2a-agent list --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const found = await listAgents(await connectToFolder(invocation), args.name);
    const { items, total } = itemsPage(
      found.filter(({ name }) => containsText(name, args.name)),
      args,
    );
    return withCardVerbatim({
      data: { value: items, count: total },
      columns: ["slug", "name", items.some(({ health }) => health) ? "health" : "isActive", "description"],
    });
  },
});
