import { groupRoutes } from "../../../api/routes/groups.ts";
import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "List groups, with their roles and members" },
  effect: "reads",
  code: "HubGroupList",
  args: pageFlags,
  examples: ["uip hub group list"],
  async run(invocation) {
    const groups = await (await connect(invocation)).send(groupRoutes.list, {});
    return { data: itemsPage(groups, invocation.args), columns: ["name", "isAdmin", "roles", "members"] };
  },
});
