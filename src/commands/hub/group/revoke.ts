import { groupRoutes } from "../../../api/routes/groups.ts";
import { defineCommand } from "../../../cli/command.ts";
import { changeRole, roleFlags } from "../role-change.ts";

export default defineCommand({
  meta: { description: "Take a role from a group" },
  effect: "writes",
  code: "HubGroupRevoke",
  args: { name: { type: "positional", required: true, description: "The group" }, ...roleFlags },
  examples: ["uip hub group revoke devs --role editor --folder-path Shared"],
  run: (invocation) => changeRole(groupRoutes.revoke, invocation),
});
