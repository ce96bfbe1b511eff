import { userRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "Create a user, with no role yet" },
  effect: "writes",
  code: "HubUserCreate",
  args: { name: { type: "positional", required: true, description: "A name or an email address" } },
  examples: ["uip hub user create ana"],
  async run(invocation) {
    const user = await (await connect(invocation)).send(userRoutes.create, { body: { name: invocation.args.name } });
    return {
      data: user,
      instructions: "Give them a role with 'uip hub user grant', and a token with 'uip hub token create --user'.",
    };
  },
});
