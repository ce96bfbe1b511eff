import type { Flags, FlagValues } from "../../../api/flags.ts";
import { maxDirectTools, type Offer, type ToolsetChange, toolsetModes } from "../../../api/toolset.ts";

export const toolsetArgument = {
  slug: { type: "positional", required: true, description: "The toolset's slug" },
} as const satisfies Flags;

export const toolsetFlags = {
  include: {
    type: "string",
    multiple: true,
    valueHint: "glob",
    description: "Serve the tools whose server/tool matches; with none, all",
  },
  exclude: { type: "string", multiple: true, valueHint: "glob", description: "Leave out those that match" },
  mode: {
    type: "enum",
    options: toolsetModes,
    description: `List the tools, or offer a search of them; auto lists up to ${maxDirectTools}`,
  },
  description: { type: "string", description: "What it is for; clients get it as instructions" },
} as const satisfies Flags;

/** An empty glob is dropped, which is how a list is cleared. */
export function changeIn({ include, exclude, mode, description }: FlagValues<typeof toolsetFlags>): ToolsetChange {
  return { include: include?.filter(Boolean), exclude: exclude?.filter(Boolean), mode, description };
}

export function emptyServersNote({ emptyServers }: Offer): string | undefined {
  if (emptyServers.length === 0) return undefined;
  return `No tools are stored yet for ${emptyServers.join(", ")}: run 'uip agenthub mcp refresh-tools <slug> --wait'.`;
}
