import { tokenRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "List your tokens and signed-in clients or, for an admin, everyone's" },
  effect: "reads",
  code: "HubTokenList",
  args: { user: { type: "string", valueHint: "name", description: "Only this user's" }, ...pageFlags },
  examples: ["uip hub token list --output table"],
  async run(invocation) {
    const client = await connect(invocation);
    return {
      data: itemsPage(await client.send(tokenRoutes.list, { query: { user: invocation.args.user } }), invocation.args),
    };
  },
});
