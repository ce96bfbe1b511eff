import { removalRoutes } from "../../../api/routes/removals.ts";
import { ssoRoutes } from "../../../api/routes/sso.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { connect } from "../../scope/connect.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";

export default defineCommand({
  meta: {
    description: "Turn single sign-on off",
    details:
      "People who signed in with it remain users, but lose their tokens and the groups that the provider gave them.",
  },
  effect: "writes",
  code: "HubSsoClear",
  args: yesFlag,
  examples: ["uip hub sso clear --yes"],
  async run(invocation) {
    const client = await connect(invocation);
    const sideEffects = await sideEffectsOf(client, removalRoutes.sso, {});
    if (sideEffects) confirmRemoval(invocation, "turns single sign-on off", sideEffects);
    return { data: await client.send(ssoRoutes.clear, {}) };
  },
});
