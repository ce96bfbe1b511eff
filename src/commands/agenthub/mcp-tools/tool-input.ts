import type { Flags, FlagValues } from "../../../api/flags.ts";
import { toolRoutes } from "../../../api/routes/tools.ts";
import { validate } from "../../../api/schema.ts";
import type { Payload } from "../../../api/server-types/server-type.ts";
import { newTool, type Tool, toolCategories } from "../../../api/tool.ts";
import type { Client } from "../../../client/client.ts";
import { type InFolder, listTools } from "../../../client/servers/read.ts";
import { mapReply, prepareWrite, type Write } from "../../../client/servers/write.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { isRecord, withoutNulls } from "../../../formats/json.ts";
import { folderChoiceIn, folderKeyOf } from "../../scope/folder.ts";

export const categoryFlag = {
  category: { type: "enum", options: toolCategories, field: "processType", description: "The kind of process" },
} as const satisfies Flags;

/** The fields that both making and changing a tool can set. */
export const contentFlags = {
  description: { type: "string", valueHint: "text", description: "What the tool does, as the model will read it" },
  "target-identifier": { type: "string", valueHint: "key", description: "The key of the process to run" },
  "input-schema": { type: "string", valueHint: "json", description: "A JSON Schema of the tool's arguments" },
  "output-schema": { type: "string", valueHint: "json", description: "A JSON Schema of its result" },
  metadata: { type: "string", valueHint: "json", description: "Any JSON object, stored with the tool" },
} as const satisfies Flags;

export const resourceFlags = {
  ...categoryFlag,
  "target-name": { type: "string", valueHint: "name", description: "The process to run, by name" },
  name: { type: "string", description: "The tool's name (default: that of --target-name's process)" },
  ...contentFlags,
} as const satisfies Flags;

export const targetFolderFlags = {
  "target-folder-key": { type: "string", valueHint: "guid", description: "The process's folder, if not the server's" },
  "target-folder-path": { type: "string", valueHint: "path", description: "The same, by path" },
} as const satisfies Flags;

export function contentFromFlags(args: FlagValues<typeof contentFlags>): Payload {
  return withoutNulls({
    description: args.description,
    targetIdentifier: args["target-identifier"],
    inputSchema: args["input-schema"],
    outputSchema: args["output-schema"],
    metadata: args.metadata,
  });
}

export async function targetFolderKeyIn(
  client: Client,
  args: FlagValues<typeof targetFolderFlags>,
): Promise<string | undefined> {
  const choice = folderChoiceIn(args["target-folder-key"], args["target-folder-path"], "--target-folder");
  return choice && (await folderKeyOf(client, choice));
}

/** The process's folder is the one that a flag names, else the payload's, else the server's. */
export function withTargetFolder(payload: unknown, flagged: string | undefined, { folderKey }: InFolder): unknown {
  if (!isRecord(payload)) return payload;
  const targetFolderKey = flagged ?? payload.targetFolderKey ?? (payload.targetIdentifier ? folderKey : undefined);
  return withoutNulls({ ...payload, targetFolderKey });
}

export function prepareTool(folder: InFolder, slug: string, payload: unknown): Write<Tool> {
  const body = { type: 0 as const, ...validate(newTool, payload) };
  const write = prepareWrite(
    folder.client,
    toolRoutes.create,
    { folderKey: folder.folderKey, params: { slug }, body },
    body,
  );
  return mapReply(write, (reply) => savedTool(folder, slug, reply, ({ name }) => name === body.name));
}

/** A tenant may answer a write with an empty body, so the tool is then read back. */
export async function savedTool(
  folder: InFolder,
  slug: string,
  reply: Tool | undefined,
  matches: (tool: Tool) => boolean,
): Promise<Tool> {
  const tool = reply?.id ? withoutNulls(reply) : (await listTools(folder, slug)).findLast(matches);
  if (tool) return tool;
  throw new Failure("server_error", `The tool was accepted, but '${slug}' does not list it.`);
}
