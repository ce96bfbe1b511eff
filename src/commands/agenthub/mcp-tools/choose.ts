import type { Flags } from "../../../api/flags.ts";
import type { Server } from "../../../api/server.ts";
import { typeOf } from "../../../api/server-types/index.ts";
import type { ServerType } from "../../../api/server-types/server-type.ts";
import type { Tool } from "../../../api/tool.ts";
import { conflictingInput, missingInput } from "../../../cli/input.ts";
import { containsText } from "../../../cli/paging.ts";
import { type InFolder, listTools, readServer } from "../../../client/servers/read.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { didYouMean } from "../../../diagnostics/spelling.ts";
import { commandToGetTools, toolSources } from "./tool-sources.ts";

// Which server, and which of its tools, a command is about.

export const mcpFlag = {
  mcp: { type: "string", required: true, valueHint: "slug", description: "The server's slug" },
} as const satisfies Flags;

export const choiceFlags = {
  name: { type: "string", valueHint: "text", description: "In place of an id: the tool's name, or a part of it" },
  "allow-multiple": { type: "boolean", description: "Let --name match several tools" },
} as const satisfies Flags;

/** UiPath's CLI still takes these, and they do nothing there either. */
export const retiredFlags = {
  "continue-on-error": { type: "boolean", hidden: true, description: "Has no effect" },
  "fail-fast": { type: "boolean", hidden: true, description: "Has no effect" },
} as const satisfies Flags;

type ToolChoice = { ids: string[] } | { name: string; allowMultiple?: boolean };

export function toolChoice(ids: string[], args: { name?: string; "allow-multiple"?: boolean }): ToolChoice {
  if (ids.length > 0 && args.name !== undefined) throw conflictingInput("A tool's id", "--name");
  if (ids.length > 0) return { ids };
  // An empty name, as an unset shell variable gives, would match every tool.
  if (args.name?.trim()) return { name: args.name, allowMultiple: args["allow-multiple"] };
  throw missingInput("No tool was named.", "Pass a tool's id, or --name. 'uip agenthub mcp-tools list' shows both.");
}

export async function chosenTools(folder: InFolder, slug: string, choice: ToolChoice): Promise<Tool[]> {
  const tools = await listTools(folder, slug);
  const missing = (what: string): Failure =>
    new Failure("not_found", `'${slug}' has no tool ${what}`, {
      instructions: `See 'uip agenthub mcp-tools list --mcp ${slug}'.`,
    });
  if ("ids" in choice) {
    return [...new Set(choice.ids.map((id) => id.toLowerCase()))].map((id) => {
      const tool = tools.find((candidate) => candidate.id?.toLowerCase() === id);
      if (!tool) throw missing(`with the id '${id}'.`);
      return tool;
    });
  }
  const matches = matchByName(tools, choice.name);
  const names = tools.map(({ name }) => name);
  if (matches.length === 0) throw missing(`named like '${choice.name}'.${didYouMean(choice.name, names)}`);
  if (matches.length === 1 || choice.allowMultiple) return matches;
  throw new Failure("invalid_argument", `${matches.length} tools of '${slug}' are named like '${choice.name}'.`, {
    instructions: "Give the whole name or the id, or add --allow-multiple.",
    data: { candidates: matches.map(({ id, name }) => ({ id, name })) },
  });
}

/** Exact matches if there are any; else the names that contain it, ignoring case. */
export function matchByName<Row extends { name: string; mcpName?: string }>(rows: Row[], wanted: string): Row[] {
  const exact = rows.filter(({ name, mcpName }) => name === wanted || mcpName === wanted);
  return exact.length > 0 ? exact : rows.filter(({ name }) => containsText(name, wanted));
}

/** Reads the server. If its tools come from another source, throws and names the right command. */
export async function requireToolSource(
  kind: ServerType["tools"],
  folder: InFolder,
  { args, profile }: { args: { mcp: string }; profile: string },
): Promise<Server> {
  const server = await readServer(folder, args.mcp);
  const type = typeOf(server);
  if (type.tools === kind) return server;
  const { how } = toolSources[type.tools ?? "derived"];
  throw new Failure("invalid_argument", `'${server.slug}' is a ${type.name} server, whose tools ${how}.`, {
    instructions: type.registersItself ? type.madeBy : "This command is for another type of server: use NextCommand.",
    nextCommand: commandToGetTools(server, folder.folderKey, profile),
  });
}
