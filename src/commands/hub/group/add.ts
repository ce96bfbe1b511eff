import { groupRoutes } from "../../../api/routes/groups.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "Add a user to a group" },
  effect: "writes",
  code: "HubGroupAdd",
  args: {
    name: { type: "positional", required: true, description: "The group" },
    user: { type: "positional", required: true, description: "The user" },
  },
  examples: ["uip hub group add devs ana"],
  async run(invocation) {
    const { name, user } = invocation.args;
    return { data: await (await connect(invocation)).send(groupRoutes.add, { params: { name, user } }) };
  },
});
