import { userRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { changeRole, roleFlags } from "../role-change.ts";

export default defineCommand({
  meta: { description: "Give a user a role in a folder, in place of any that they have there" },
  effect: "writes",
  code: "HubUserGrant",
  args: { name: { type: "positional", required: true, description: "The user" }, ...roleFlags },
  examples: ["uip hub user grant ana --role editor --folder-path Shared", "uip hub user grant ana --role admin"],
  run: (invocation) => changeRole(userRoutes.grant, invocation),
});
