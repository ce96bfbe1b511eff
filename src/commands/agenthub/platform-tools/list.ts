import { platformRoutes } from "../../../api/routes/platform.ts";
import { defineCommand } from "../../../cli/command.ts";
import { containsText, itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connect, loginValidityFlag } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "List a platform service's tools" },
  effect: "reads",
  code: "AgentHubPlatformToolsList",
  args: {
    service: { type: "string", required: true, valueHint: "name", description: "As 'platform-services list' names it" },
    name: { type: "string", valueHint: "text", description: "Only tools whose name contains this, in any case" },
    ...pageFlags,
    ...loginValidityFlag,
  },
  examples: ["uip agenthub platform-tools list --service orchestrator --name jobs"],
  async run(invocation) {
    const { args } = invocation;
    const client = await connect(invocation);
    const tools = await client.send(platformRoutes.tools, { params: { service: args.service } });
    const matching = tools.filter(({ name }) => containsText(name, args.name));
    return { data: itemsPage(matching, args), columns: ["name", "description"] };
  },
});
