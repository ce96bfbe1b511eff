import { defineCommand } from "../../../cli/command.ts";
import { givenFlags, missingInput } from "../../../cli/input.ts";
import { findGuardrail, prepareGuardrail, prepareRemoval } from "../../../client/servers/guardrails.ts";
import { Failure, messageOf } from "../../../diagnostics/failure.ts";
import { connectToFolder } from "../../scope/folder.ts";
import { dryRunFlag, dryRunOutcome } from "../dry-run.ts";
import { guardrailFlags, guardrailFrom, settingFlags, toRow } from "./guardrail.ts";

export default defineCommand({
  meta: {
    description: "Change a server's guardrail",
    details:
      "Only what is given changes, and --entity replaces the selection. Calls are still checked during the update.",
  },
  effect: "writes",
  code: "AgentHubMcpGuardrailsUpdate",
  args: { ...guardrailFlags, ...settingFlags, ...dryRunFlag },
  examples: [
    "uip agenthub mcp-guardrails update --mcp crm --validator pii-detection --action log --folder-path Shared",
  ],
  async run(invocation) {
    const { args, log } = invocation;
    if (givenFlags(args, settingFlags).length === 0)
      throw missingInput("There is nothing to change.", "Give a setting, such as --action.");
    const server = { ...(await connectToFolder(invocation)), slug: args.mcp };
    const isHub = server.client.target === "hub";
    const { current, older } = await findGuardrail(server, args.validator);
    const write = prepareGuardrail(server, guardrailFrom(args, server.client, log, current.settings), current.record);
    const removals = isHub ? [] : [...older, current].map((old) => prepareRemoval(server, old));
    if (args["dry-run"]) return dryRunOutcome([write, ...removals], write.resolved);

    const saved = await write.send();
    try {
      for (const removal of removals) await removal.send();
    } catch (cause) {
      throw new Failure(
        "upstream_failed",
        `The new guardrail was added, but the old one still holds too: ${messageOf(cause)}`,
        {
          instructions: "Run the same command again.",
          cause,
        },
      );
    }
    return { data: toRow(saved) };
  },
});
