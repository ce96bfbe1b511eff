import { tokenRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";
import { connectToDatabase, databaseUrlFlag } from "../database-url.ts";

export default defineCommand({
  meta: { description: "Create a token, and show it this once" },
  effect: "writes",
  code: "HubTokenCreate",
  args: {
    name: { type: "positional", required: true, description: "What it is for, such as laptop" },
    user: { type: "string", valueHint: "name", description: "Whose it is; by default, yours" },
    "expires-in": {
      type: "string",
      default: "90d",
      valueHint: "time",
      description: "Such as 90d, 12h or 30m, or never",
    },
    "database-url": {
      ...databaseUrlFlag,
      description: "Make it in this PostgreSQL database, with no login: postgres://… or env.NAME",
    },
  },
  examples: ["uip hub token create laptop", "uip hub token create ci --user ana --expires-in 30d"],
  async run(invocation) {
    const { name, user, "expires-in": expiresIn, "database-url": databaseUrl } = invocation.args;
    const client = await (databaseUrl === undefined ? connect(invocation) : connectToDatabase(invocation, databaseUrl));
    return {
      data: await client.send(tokenRoutes.create, { body: { name, user, expiresIn } }),
      instructions: "Keep the token now: only its hash is stored. Send it as 'Authorization: Bearer <token>'.",
    };
  },
});
