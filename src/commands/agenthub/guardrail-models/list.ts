import { guardrailRoutes } from "../../../api/routes/guardrails.ts";
import { defineCommand } from "../../../cli/command.ts";
import { itemsPage, pageFlags } from "../../../cli/paging.ts";
import { connect } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "List the models that an llm-as-judge guardrail can use", details: "A hub has none." },
  effect: "reads",
  code: "AgentHubGuardrailModelsList",
  args: pageFlags,
  examples: ["uip agenthub guardrail-models list"],
  async run(invocation) {
    const client = await connect(invocation);
    const data = itemsPage(await client.send(guardrailRoutes.models, {}), invocation.args);
    const onHub = "A hub has no models. Put your own behind 'uip agenthub mcp-guardrails create --validator webhook'.";
    return { data, instructions: client.target === "hub" ? onHub : undefined };
  },
});
