import { userRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: {
    description: "Delete a user with their tokens and own connections, and end their streams, children and tunnels",
  },
  effect: "writes",
  code: "HubUserDelete",
  args: { name: { type: "positional", required: true, description: "The user" }, ...yesFlag },
  examples: ["uip hub user delete ana --yes"],
  async run(invocation) {
    const { name } = invocation.args;
    const client = await connect(invocation);
    requireYes(invocation.args, `deletes the user '${name}'`);
    await client.send(userRoutes.delete, { params: { name } });
    return { data: { name, deleted: true } };
  },
});
