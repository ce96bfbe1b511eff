import { tokenRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "Revoke a token, and end the streams and tunnels that it opened" },
  effect: "writes",
  code: "HubTokenRevoke",
  args: {
    name: { type: "positional", required: true, description: "The token's name" },
    user: { type: "string", valueHint: "name", description: "Whose it is, if several users have that name" },
    // Revoking needs no confirmation. Accept --yes anyway, since people type it from habit.
    yes: { ...yesFlag.yes, hidden: true },
  },
  examples: ["uip hub token revoke laptop"],
  async run(invocation) {
    const { name, user } = invocation.args;
    const token = await (await connect(invocation)).send(tokenRoutes.revoke, { params: { name }, query: { user } });
    return { data: { name, user: token.user, revoked: true } };
  },
});
