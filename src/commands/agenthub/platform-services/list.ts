import { platformRoutes } from "../../../api/routes/platform.ts";
import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connect, loginValidityFlag } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "List the platform's services" },
  effect: "reads",
  code: "AgentHubPlatformServicesList",
  args: { ...pageFlags, ...loginValidityFlag },
  examples: ["uip agenthub platform-services list"],
  async run(invocation) {
    const client = await connect(invocation);
    return { data: itemsPage(await client.send(platformRoutes.services, {}), invocation.args) };
  },
});
