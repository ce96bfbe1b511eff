import { removalRoutes } from "../../../api/routes/removals.ts";
import { tokenRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { connect } from "../../scope/connect.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";

export default defineCommand({
  meta: { description: "Revoke a token or a signed-in client, and end the streams and tunnels that it opened" },
  effect: "writes",
  code: "HubTokenRevoke",
  args: {
    name: { type: "positional", required: true, description: "The token's name" },
    user: { type: "string", valueHint: "name", description: "Whose it is, if several users have that name" },
    yes: { ...yesFlag.yes, description: "Confirm that the tokens made with it end too" },
  },
  examples: ["uip hub token revoke laptop"],
  async run(invocation) {
    const { name, user } = invocation.args;
    const client = await connect(invocation);
    const named = { params: { name }, query: { user } };
    const sideEffects = await sideEffectsOf(client, removalRoutes.token, named);
    if (sideEffects)
      confirmRemoval(
        invocation,
        `revokes the token '${name}', where 'uip hub token rotate' would only replace it`,
        sideEffects,
      );
    const token = await client.send(tokenRoutes.revoke, named);
    return { data: { name, user: token.user, revoked: true } };
  },
});
