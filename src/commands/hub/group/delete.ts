import { groupRoutes } from "../../../api/routes/groups.ts";
import { removalRoutes } from "../../../api/routes/removals.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { connect } from "../../scope/connect.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";

export default defineCommand({
  meta: { description: "Delete a group. Its members stay, without its roles" },
  effect: "writes",
  code: "HubGroupDelete",
  args: { name: { type: "positional", required: true, description: "The group" }, ...yesFlag },
  examples: ["uip hub group delete devs --yes"],
  async run(invocation) {
    const { name } = invocation.args;
    const client = await connect(invocation);
    const sideEffects = await sideEffectsOf(client, removalRoutes.group, { params: { name } });
    confirmRemoval(invocation, `deletes the group '${name}'`, sideEffects);
    await client.send(groupRoutes.delete, { params: { name } });
    return { data: { name, deleted: true } };
  },
});
