import type { Flags } from "../../../api/flags.ts";
import { newAgent } from "../../../api/routes/agents.ts";
import { validate } from "../../../api/schema.ts";
import { defineCommand } from "../../../cli/command.ts";
import { payloadFlags, requireOne, withInput } from "../../../cli/input.ts";
import { prepareAgentCreate } from "../../../client/servers/agents.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { printSchema, printSchemaFlag } from "../print-schema.ts";
import { agentFlags, fieldsFromFlags, withCardVerbatim } from "./agent.ts";

const fieldFlags = {
  ...agentFlags,
  slug: { type: "string", description: "The last part of its URL (default: the name, slugified)" },
} as const satisfies Flags;

const { "agent-card-url": url, "agent-card-json": json } = agentFlags;

export default defineCommand({
  meta: {
    description: "Register an agent",
    details:
      "Give exactly one of flags, --file and --body. A card at a URL is fetched at once, with the agent's own credentials.",
  },
  effect: "writes",
  code: "AgentHubRemoteA2aAgentCreate",
  args: { ...fieldFlags, ...payloadFlags, ...printSchemaFlag, ...dryRunFlag, ...folderFlags },
  examples: [
    "uip agenthub remote-a2a-agent create --name Planner --agent-card-url https://example.com --header X-Api-Key=%ASSETS/PlannerKey% --folder-path Shared",
  ],
  async run(invocation) {
    const { args, progress } = invocation;
    if (args["print-schema"]) return printSchema(newAgent, "AgentHubRemoteA2aAgentSchema");
    return withInput(args, fieldFlags, async (payload) => {
      if (!payload) requireOne(args, { "agent-card-url": url, "agent-card-json": json });
      const given = validate(newAgent, payload ? payload.value : fieldsFromFlags(args, { slug: args.slug }));
      const write = prepareAgentCreate(await connectToFolder(invocation), given);
      progress("Saving the agent");
      return withCardVerbatim(await sendOrPreview(invocation, write));
    });
  },
});
