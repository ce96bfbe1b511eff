import type { Flags, FlagValues } from "../../../api/flags.ts";
import type { Payload } from "../../../api/server-types/server-type.ts";
import { connectionFlags, headersFromFlags, httpFlags } from "../../../api/shared-flags.ts";
import type { Outcome } from "../../../cli/command.ts";
import { withoutNulls } from "../../../formats/json.ts";

export const agentArgument = {
  slug: { type: "positional", required: true, description: "The agent's slug" },
} as const satisfies Flags;

export const agentFlags = {
  name: { type: "string", description: "The display name" },
  description: { type: "string", valueHint: "text", description: "What the agent is for" },
  "agent-card-url": { type: "string", valueHint: "url", description: "The URL of the agent, or of its card" },
  "agent-card-json": { type: "string", valueHint: "json", description: "The card itself, in place of a URL" },
  ...httpFlags,
  "connection-id": connectionFlags["connection-id"],
} as const satisfies Flags;

export function fieldsFromFlags(args: FlagValues<typeof agentFlags>, more: Payload): Payload {
  return withoutNulls({
    name: args.name,
    description: args.description,
    agentCardUrl: args["agent-card-url"],
    agentCardJson: args["agent-card-json"],
    headers: headersFromFlags(args.header),
    useRelay: args["use-relay"],
    connectionId: args["connection-id"],
    ...more,
  });
}

/** Keeps `--key-case` from renaming the keys of the agent's card. */
export function withCardVerbatim(outcome: Outcome): Outcome {
  return { ...outcome, verbatim: ["cachedAgentCard"] };
}
