import type { Flags } from "../../../api/flags.ts";
import { agentChange } from "../../../api/routes/agents.ts";
import { validate } from "../../../api/schema.ts";
import { connectionFlags } from "../../../api/shared-flags.ts";
import { defineCommand } from "../../../cli/command.ts";
import { dropSecretsFlag } from "../../../cli/confirm.ts";
import { payloadFlags, withInput } from "../../../cli/input.ts";
import { prepareAgentUpdate, readAgent } from "../../../client/servers/agents.ts";
import { retryIfStale } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { confirmDrops } from "../../scope/removal.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { printSchema, printSchemaFlag } from "../print-schema.ts";
import { agentArgument, agentFlags, fieldsFromFlags, withCardVerbatim } from "./agent.ts";

const fieldFlags = {
  ...agentFlags,
  ...connectionFlags,
  "is-active": { type: "enum", options: ["true", "false"], description: "An inactive agent cannot be called" },
} as const satisfies Flags;

export default defineCommand({
  meta: {
    description: "Change an agent",
    details:
      "Omitted fields are kept, but a payload with no description clears it. --header replaces the whole set: **** keeps " +
      "a stored secret, and dropping one needs --yes. A new card URL is not fetched until refresh-card.",
  },
  effect: "writes",
  code: "AgentHubRemoteA2aAgentUpdate",
  args: {
    ...agentArgument,
    ...fieldFlags,
    ...payloadFlags,
    ...dropSecretsFlag,
    ...printSchemaFlag,
    ...dryRunFlag,
    ...folderFlags,
  },
  examples: ["uip agenthub remote-a2a-agent update planner --is-active false --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    if (args["print-schema"]) return printSchema(agentChange, "AgentHubRemoteA2aAgentSchema");
    return withInput(args, fieldFlags, async (payload) => {
      const isActive = args["is-active"] && args["is-active"] === "true";
      const given = payload
        ? { description: "", ...validate(agentChange, payload.value) }
        : validate(agentChange, fieldsFromFlags(args, { isActive, clearConnectionId: args["clear-connection"] }));
      const folder = await connectToFolder(invocation);
      return retryIfStale(async () => {
        const update = await prepareAgentUpdate(folder, await readAgent(folder, args.slug), given);
        confirmDrops(invocation, update.change);
        return withCardVerbatim(await sendOrPreview(invocation, update));
      });
    });
  },
});
