import { callOutcomes, gatewayRoutes } from "../../../api/routes/gateway.ts";
import { defineCommand } from "../../../cli/command.ts";
import { pageFlags } from "../../../cli/paging.ts";
import { connectToAnyFolder, folderFlags } from "../../scope/folder.ts";
import { absoluteTime, periodFlags } from "../period.ts";

export default defineCommand({
  meta: {
    description: "List calls to tools and agents, newest first",
    details:
      "It covers every folder unless a flag names one. You see your own calls, and everyone's where you are an editor. " +
      "Calls are kept for 30 days, without their arguments or results. One that did not succeed has a reason.",
  },
  effect: "reads",
  code: "HubCallList",
  args: {
    server: { type: "string", valueHint: "slug", description: "Only calls to this server or agent" },
    tool: { type: "string", valueHint: "name", description: "Only calls of this tool" },
    user: { type: "string", valueHint: "name", description: "Only this user's" },
    outcome: { type: "enum", options: callOutcomes, description: "Only calls with this outcome" },
    ...periodFlags,
    ...pageFlags,
    ...folderFlags,
  },
  examples: ["uip hub calls list --output table", "uip hub calls list --server github --outcome failed --since 2h"],
  async run(invocation) {
    const { server, tool, user, outcome, since, until, limit, offset } = invocation.args;
    const { client, folderKey } = await connectToAnyFolder(invocation);
    const query = {
      server,
      tool,
      user,
      outcome,
      since: absoluteTime(since),
      until: absoluteTime(until),
      limit,
      offset,
    };
    const { items, hasMore } = await client.send(gatewayRoutes.calls, { folderKey, query });
    return {
      data: { items, count: items.length },
      pagination: { Returned: items.length, Limit: limit, Offset: offset, HasMore: hasMore },
      columns: ["at", "user", "server", "tool", "durationMs", "outcome", "reason"],
    };
  },
});
