import { groupRoutes } from "../../../api/routes/groups.ts";
import { defineCommand } from "../../../cli/command.ts";
import { changeRole, roleFlags } from "../role-change.ts";

export default defineCommand({
  meta: { description: "Give a group a role in a folder, in place of any that it has there" },
  effect: "writes",
  code: "HubGroupGrant",
  args: { name: { type: "positional", required: true, description: "The group" }, ...roleFlags },
  examples: ["uip hub group grant devs --role editor --folder-path Shared"],
  run: (invocation) => changeRole(groupRoutes.grant, invocation),
});
