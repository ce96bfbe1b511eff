import { defineCommand } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { findGuardrail, prepareRemoval } from "../../../client/servers/guardrails.ts";
import { connectToFolder } from "../../scope/folder.ts";
import { dryRunFlag, dryRunOutcome } from "../dry-run.ts";
import { guardrailFlags } from "./guardrail.ts";

export default defineCommand({
  meta: { description: "Remove a guardrail from a server" },
  effect: "writes",
  code: "AgentHubMcpGuardrailsDelete",
  args: { ...guardrailFlags, ...yesFlag, ...dryRunFlag },
  examples: ["uip agenthub mcp-guardrails delete --mcp crm --validator secrets --yes --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const { mcp: slug, validator } = args;
    requireYes(args, `deletes the ${validator} guardrail of '${slug}'`);
    const server = { ...(await connectToFolder(invocation)), slug };
    const { current, older } = await findGuardrail(server, validator);
    const all = [...older, current];
    const removals = all.map((one) => prepareRemoval(server, one));
    if (args["dry-run"]) return dryRunOutcome(removals);
    for (const removal of removals) await removal.send();
    return { data: { validator, deleted: true, ids: all.map(({ record }) => record.id) } };
  },
});
