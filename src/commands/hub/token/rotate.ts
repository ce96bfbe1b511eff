import { describeDependent, removalRoutes } from "../../../api/routes/removals.ts";
import { tokenRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { changeLogin } from "../../../client/logins.ts";
import { messageOf } from "../../../diagnostics/failure.ts";
import { connect } from "../../scope/connect.ts";
import { sideEffectsOf } from "../../scope/removal.ts";

export default defineCommand({
  meta: {
    description: "Replace a token with a new one, which is shown only once",
    details:
      "The new token has the old one's name and expiry, and tokens made with the old one stay. If this profile is " +
      "logged in with the old token, it gets the new one.",
  },
  effect: "writes",
  code: "HubTokenRotate",
  args: {
    name: { type: "positional", required: true, description: "The token's name" },
    user: { type: "string", valueHint: "name", description: "Whose it is, if several users have that name" },
  },
  examples: ["uip hub token rotate laptop"],
  async run(invocation) {
    const { args, profile, log } = invocation;
    const client = await connect(invocation);
    const { login } = client;
    const input = { params: { name: args.name }, query: { user: args.user } };
    const kept = (await sideEffectsOf(client, removalRoutes.token, input))?.removes.map(describeDependent);
    const rotated = await client.send(tokenRoutes.rotate, input);
    if (kept) log.warn(`What was made with it still works: ${kept.join(", ")}. Revoke any that you do not know.`);
    if (rotated.isCurrent && (login.method === "token" || login.method === "browser")) {
      // The old token has ended, so the new one must be printed even if it cannot be saved.
      await changeLogin(profile, () => ({ ...login, token: { ...login.token, value: rotated.token } })).catch((error) =>
        log.warn(`Log in again with the new token, which could not be saved: ${messageOf(error)}`),
      );
    }
    return {
      data: rotated,
      instructions: "Keep the token now: only its hash is stored. Put it wherever the old one was, which has ended.",
    };
  },
});
