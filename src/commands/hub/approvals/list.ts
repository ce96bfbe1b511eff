import { approvalRoutes } from "../../../api/routes/rules.ts";
import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connectToAnyFolder, folderFlags } from "../../scope/folder.ts";
import { withArguments } from "./answer.ts";

export default defineCommand({
  meta: {
    description: "List the calls that wait for approval, oldest first",
    details:
      "It covers every folder unless a flag names one. You see your own calls, and everyone's where you are an editor. " +
      "A table may cut long arguments short: read them whole with --output json.",
  },
  effect: "reads",
  code: "HubApprovalList",
  args: { ...pageFlags, ...folderFlags },
  examples: ["uip hub approvals list"],
  async run(invocation) {
    const { args } = invocation;
    const { client, folderKey } = await connectToAnyFolder(invocation);
    const approvals = await client.send(approvalRoutes.list, { folderKey });
    return {
      data: itemsPage(approvals.map(withArguments), args),
      verbatim: ["arguments"],
      columns: ["id", "requestedAt", "user", "server", "tool", "arguments"],
    };
  },
});
