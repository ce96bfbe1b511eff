import { removalRoutes } from "../../../api/routes/removals.ts";
import { userRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { connect } from "../../scope/connect.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";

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
    const sideEffects = await sideEffectsOf(client, removalRoutes.user, { params: { name } });
    confirmRemoval(invocation, `deletes the user '${name}'`, sideEffects);
    await client.send(userRoutes.delete, { params: { name } });
    return { data: { name, deleted: true } };
  },
});
