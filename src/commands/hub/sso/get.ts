import { ssoRoutes } from "../../../api/routes/sso.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "Show the settings of single sign-on, and the redirect URI to register" },
  effect: "reads",
  code: "HubSsoGet",
  examples: ["uip hub sso get"],
  run: async (invocation) => ({ data: await (await connect(invocation)).send(ssoRoutes.get, {}) }),
});
