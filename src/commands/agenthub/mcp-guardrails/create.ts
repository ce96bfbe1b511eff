import { defineCommand } from "../../../cli/command.ts";
import { listGuardrails, prepareGuardrail } from "../../../client/servers/guardrails.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { connectToFolder } from "../../scope/folder.ts";
import { dryRunFlag, dryRunOutcome } from "../dry-run.ts";
import { guardrailFlags, guardrailFrom, settingFlags, toRow } from "./guardrail.ts";

export default defineCommand({
  meta: {
    description: "Add a guardrail to a server",
    details:
      "A server has at most one of each validator. A hub has pii-detection, secrets and webhook. A UiPath tenant has " +
      "pii-detection, harmful-content, prompt-injection and llm-as-judge.",
  },
  effect: "writes",
  code: "AgentHubMcpGuardrailsCreate",
  args: { ...guardrailFlags, ...settingFlags, action: { ...settingFlags.action, required: true }, ...dryRunFlag },
  examples: [
    "uip agenthub mcp-guardrails create --mcp crm --validator secrets --action redact --folder-path Shared",
    "uip agenthub mcp-guardrails create --mcp crm --validator pii-detection --action block --entity CreditCardNumber --reason 'No cards' --folder-path Shared",
  ],
  async run(invocation) {
    const { args, log } = invocation;
    const { mcp: slug, validator } = args;
    const server = { ...(await connectToFolder(invocation)), slug };
    const write = prepareGuardrail(server, guardrailFrom(args, server.client, log));
    // A tenant would take a second one.
    if ((await listGuardrails(server)).some(({ settings }) => settings?.validator === validator)) {
      throw new Failure("conflict", `'${slug}' already has a ${validator} guardrail.`, {
        instructions: "Change it with 'uip agenthub mcp-guardrails update'.",
      });
    }
    return args["dry-run"] ? dryRunOutcome([write], write.resolved) : { data: toRow(await write.send()) };
  },
});
