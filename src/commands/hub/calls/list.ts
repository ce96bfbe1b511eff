import { callOutcomes, gatewayRoutes } from "../../../api/routes/gateway.ts";
import { defineCommand } from "../../../cli/command.ts";
import { pageFlags } from "../../../cli/paging.ts";
import { connect } from "../../scope/connect.ts";
import { folderChoiceIn, folderFlags, folderKeyOf } from "../../scope/folder.ts";

const unitMs = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export default defineCommand({
  meta: {
    description: "List tool calls, newest first",
    details:
      "It covers every folder unless a flag names one. You see your own calls, and everyone's where you are an editor. " +
      "Calls are kept for 30 days, without their arguments or results.",
  },
  effect: "reads",
  code: "HubCallList",
  args: {
    server: { type: "string", valueHint: "slug", description: "Only calls to this server" },
    tool: { type: "string", valueHint: "name", description: "Only calls of this tool" },
    user: { type: "string", valueHint: "name", description: "Only this user's" },
    outcome: { type: "enum", options: callOutcomes, description: "Only calls that ended so" },
    since: { type: "string", valueHint: "time", description: "From an ISO time, or from 30m, 12h or 7d ago" },
    until: { type: "string", valueHint: "time", description: "Up to such a time" },
    ...pageFlags,
    ...folderFlags,
  },
  examples: ["uip hub calls list --output table", "uip hub calls list --server github --outcome failed --since 2h"],
  async run(invocation) {
    const { server, tool, user, outcome, since, until, limit, offset, ...args } = invocation.args;
    const choice = folderChoiceIn(args["folder-key"], args["folder-path"]);
    const client = await connect(invocation);
    const folderKey = choice && (await folderKeyOf(client, choice));
    const query = { server, tool, user, outcome, since: timeOf(since), until: timeOf(until), limit, offset };
    const { items, hasMore } = await client.send(gatewayRoutes.calls, { folderKey, query });
    return {
      data: { items, count: items.length },
      pagination: { Returned: items.length, Limit: limit, Offset: offset, HasMore: hasMore },
      columns: ["at", "user", "server", "tool", "durationMs", "outcome"],
    };
  },
});

function timeOf(given: string | undefined): string | undefined {
  const [, amount, unit] = /^(\d{1,6})([smhd])$/.exec(given ?? "") ?? [];
  return unit ? new Date(Date.now() - Number(amount) * unitMs[unit as keyof typeof unitMs]).toISOString() : given;
}
