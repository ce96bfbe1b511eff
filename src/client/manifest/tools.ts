import type { Payload } from "../../api/server-types/server-type.ts";
import type { NewTool, Tool } from "../../api/tool.ts";
import { isRecord } from "../../formats/json.ts";
import { listTools } from "../servers/read.ts";
import { isEquivalent, toEntry } from "./compare.ts";
import { processOf } from "./process-names.ts";
import type { ManifestContext } from "./section.ts";

// The hand-picked tools of a server, as a manifest lists them.

const noArguments = '{"type":"object","properties":{}}';

export async function describeTools(context: ManifestContext, slug: string): Promise<Payload[] | undefined> {
  const tools = await listTools(context, slug);
  if (tools.some(({ type }) => type !== 0)) {
    context.warn(`The tools of '${slug}' are left out: some are not processes. Applying the file keeps them.`);
    return undefined;
  }
  const described: Payload[] = [];
  for (const tool of tools) {
    const { targetIdentifier = "", targetFolderKey = "", ...rest } = await ownFields(context, tool);
    const reference = await context.processes.referenceTo(targetIdentifier, targetFolderKey);
    if (!reference)
      context.warn(`The tool '${tool.name}' of '${slug}' runs a process that was not found, so it keeps its key.`);
    described.push(toEntry({ name: tool.name, ...(reference ?? { targetIdentifier, targetFolderKey }), ...rest }));
  }
  return described;
}

/** A tool's payload, from an entry that may name its process. */
export async function toolPayload(context: ManifestContext, entry: unknown): Promise<unknown> {
  if (!isRecord(entry)) return entry;
  const [target, rest] = await processOf(context.processes, entry, "job");
  const pointer = target && {
    targetIdentifier: target.key,
    targetFolderKey: target.folderKey,
    processType: target.category ?? "automation",
  };
  return { type: 0, targetFolderKey: context.folderKey, ...pointer, ...rest };
}

export async function haveSameTools(context: ManifestContext, slug: string, wanted: NewTool[]): Promise<boolean> {
  const stored = await listTools(context, slug);
  if (stored.length !== wanted.length) return false;
  for (const [index, tool] of stored.entries()) {
    const given = { mcpName: tool.mcpName, ...wanted[index] };
    if (!isEquivalent(await ownFields(context, tool), await ownFields(context, given))) return false;
  }
  return true;
}

type ToolFields = Partial<Pick<Tool, keyof NewTool>>;

/** Omits schemas that a hub takes from the process. If exported, they would no longer follow its changes. */
async function ownFields({ client, processes }: ManifestContext, tool: ToolFields): Promise<ToolFields> {
  const { name, mcpName, description, processType, targetIdentifier = "", targetFolderKey = "", metadata } = tool;
  const process = client.target === "hub" ? await processes.byKey(targetIdentifier, targetFolderKey) : undefined;
  const unlessInherited = (own: string | undefined, inherited: string | undefined): string | undefined =>
    process && isEquivalent({ inputSchema: own }, { inputSchema: inherited }) ? undefined : own;
  return {
    name,
    mcpName,
    description,
    processType,
    targetIdentifier,
    targetFolderKey,
    inputSchema: unlessInherited(tool.inputSchema, process?.Arguments?.Input ?? noArguments),
    outputSchema: unlessInherited(tool.outputSchema, process?.Arguments?.Output),
    metadata,
  };
}
