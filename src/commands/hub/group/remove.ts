import { groupRoutes } from "../../../api/routes/groups.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "Remove a user who was added to a group by hand" },
  effect: "writes",
  code: "HubGroupRemove",
  args: {
    name: { type: "positional", required: true, description: "The group" },
    user: { type: "positional", required: true, description: "The user" },
  },
  examples: ["uip hub group remove devs ana"],
  async run(invocation) {
    const { name, user } = invocation.args;
    return { data: await (await connect(invocation)).send(groupRoutes.remove, { params: { name, user } }) };
  },
});
