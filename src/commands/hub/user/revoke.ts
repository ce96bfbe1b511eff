import { userRoutes } from "../../../api/routes/users.ts";
import { defineCommand } from "../../../cli/command.ts";
import { changeRole, roleFlags } from "../role-change.ts";

export default defineCommand({
  meta: { description: "Take a role from a user" },
  effect: "writes",
  code: "HubUserRevoke",
  args: { name: { type: "positional", required: true, description: "The user" }, ...roleFlags },
  examples: ["uip hub user revoke ana --role editor --folder-path Shared"],
  run: (invocation) => changeRole(userRoutes.revoke, invocation),
});
