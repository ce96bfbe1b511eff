// The three tools that a toolset lists in `search` mode, in place of all the others.

import { searchLimits } from "../../../api/routes/toolsets.ts";
import { Json } from "../../../mcp/json.ts";
import type { Reply } from "../../../mcp/message.ts";
import { callReadOnlyToolName, callToolName, searchToolName } from "./names.ts";
import { type Hit, onlyReads } from "./stored-tools.ts";

/** Claude Code cuts a description at 2,048 characters. */
const maxSlugsLength = 1500;

const callSchema = {
  type: "object",
  properties: {
    name: { type: "string", description: `The tool's name, as ${searchToolName} gave it` },
    arguments: { type: "object", additionalProperties: true, description: "As the tool's inputSchema asks" },
  },
  required: ["name"],
};

/** The servers are named, so that a model knows what there is to search for. */
export function searchModeTools(slugs: string[]): Json[] {
  const all = slugs.join(", ") || "none yet";
  const servers = all.length > maxSlugsLength ? `${all.slice(0, all.lastIndexOf(",", maxSlugsLength))} and more` : all;
  return [
    {
      name: searchToolName,
      description:
        `Find tools for a task, best first, then run one with ${callToolName} or ${callReadOnlyToolName}. It matches words, ` +
        `so search for one step at a time, and try other words if nothing fits. The tools are those of: ${servers}.`,
      inputSchema: {
        type: "object",
        properties: {
          query: { type: "string", description: "What the tool should do, such as: create github issue" },
          limit: { type: "integer", minimum: 1, maximum: searchLimits.max, default: searchLimits.default },
        },
        required: ["query"],
      },
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    { name: callToolName, description: `Call a tool that ${searchToolName} found.`, inputSchema: callSchema },
    {
      name: callReadOnlyToolName,
      description: `Call a tool that ${searchToolName} marked readOnly. Prefer this for those: it may need no approval.`,
      inputSchema: callSchema,
      annotations: { readOnlyHint: true },
    },
  ].map(Json.of);
}

export function searchResult(found: Hit[]): Reply {
  const tools = found.map(({ tool, server }) => ({
    name: tool.name,
    description: tool.definition.get("description") ?? "",
    inputSchema: tool.definition.get("inputSchema"),
    readOnly: onlyReads(server, tool),
  }));
  const structuredContent = Json.of({ tools });
  // Some clients show a model only the text.
  const text = tools.length > 0 ? structuredContent.text : "No tool matches. Try other words, or a server's name.";
  return { result: Json.of({ content: [{ type: "text", text }], structuredContent }) };
}

/** The arguments that `call_tool` was given for its tool. Models sometimes write them as JSON in a string. */
export function nestedArguments(given: Json | undefined): Json | undefined {
  if (!given || given.text === "null") return Json.empty;
  try {
    const value = given.string === undefined ? given : Json.parse(given.string);
    return value.isObject ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A tool error, which clients show to the model so that it can correct its call. */
export function toolError(text: string): Reply {
  return { result: Json.of({ content: [{ type: "text", text }], isError: true }) };
}
