import { userRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "List users and their roles" },
  effect: "reads",
  code: "HubUserList",
  args: pageFlags,
  examples: ["uip hub user list"],
  async run(invocation) {
    const users = await (await connect(invocation)).send(userRoutes.list, {});
    return { data: itemsPage(users, invocation.args), columns: ["name", "isAdmin", "roles", "groups"] };
  },
});
