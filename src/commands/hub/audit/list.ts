import { auditRoutes } from "../../../api/routes/audit.ts";
import { defineCommand } from "../../../cli/command.ts";
import { pageFlags } from "../../../cli/paging.ts";
import { connectToAnyFolder, folderFlags } from "../../scope/folder.ts";
import { absoluteTime, periodFlags } from "../period.ts";

export default defineCommand({
  meta: {
    description: "List changes and sign-ins, newest first",
    details:
      "For admins. It covers the whole hub unless a flag names a folder. " +
      "Rows are kept for a year, and name the fields that changed without their values.",
  },
  effect: "reads",
  code: "HubAuditList",
  args: {
    user: { type: "string", valueHint: "name", description: "Only what this user did" },
    action: { type: "string", valueHint: "name", description: "Only this action (server.delete) or kind (server)" },
    target: { type: "string", valueHint: "name", description: "Only what was done to this" },
    ...periodFlags,
    ...pageFlags,
    ...folderFlags,
  },
  examples: ["uip hub audit list --output table", "uip hub audit list --action server.delete --since 7d"],
  async run(invocation) {
    const { user, action, target, since, until, limit, offset } = invocation.args;
    const { client, folderKey } = await connectToAnyFolder(invocation);
    const query = { user, action, target, since: absoluteTime(since), until: absoluteTime(until), limit, offset };
    const { items, hasMore } = await client.send(auditRoutes.list, { folderKey, query });
    return {
      data: { items, count: items.length },
      pagination: { Returned: items.length, Limit: limit, Offset: offset, HasMore: hasMore },
      columns: ["at", "user", "token", "action", "target", "folderPath", "fields", "detail"],
    };
  },
});
