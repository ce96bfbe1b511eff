import { serverTypes } from "../../api/server-types/index.ts";
import type { NewTool } from "../../api/tool.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import { type AuditEvent, changedFields } from "../store/audit.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { schemasOf, toolNameFor } from "./process-tools.ts";
import { objectSchema, processByKey } from "./processes.ts";
import type { StoredServer } from "./servers.ts";
import { readTools, replaceTools, type StoredTool, type ToolDraft } from "./tools.ts";

// The tools that an editor writes: each serves one hand-picked process.

/** Checks a tool against its process, whose schemas it takes unless it has its own. `field` prefixes the names in errors. */
export async function draftTool(db: Db, caller: Caller, tool: NewTool, field = ""): Promise<ToolDraft> {
  const { name, processType, targetIdentifier, targetFolderKey, metadata } = tool;
  caller.requireIn("edit", targetFolderKey);
  const process = await processByKey(db, targetIdentifier);
  if (process?.folder_key !== targetFolderKey) {
    throw invalidField(
      `${field}targetIdentifier`,
      "is not the key of a process in the target folder.",
      "See 'uip agenthub mcp-tools candidates'.",
    );
  }
  if (process.category === "mcp-server") {
    throw invalidField(
      `${field}targetIdentifier`,
      `'${process.name}' is an MCP server, not a job.`,
      "Serve it with 'uip agenthub mcp create coded'.",
    );
  }
  const schemas = schemasOf({
    input_schema: objectSchema(`${field}inputSchema`, tool.inputSchema) ?? process.input_schema,
    output_schema: objectSchema(`${field}outputSchema`, tool.outputSchema) ?? process.output_schema,
  });
  return {
    definition: { name: tool.mcpName ?? toolNameFor(name), description: tool.description, ...schemas },
    resource: { name, processType, targetIdentifier, targetFolderKey, metadata },
  };
}

export function refuseClashes(tools: ToolDraft[]): void {
  const names = new Set<string>();
  for (const { definition } of tools) {
    if (names.has(definition.name)) {
      throw new Failure("conflict", `Two of the server's tools would be called '${definition.name}'.`, {
        instructions: "Give one another name, or another mcpName.",
        fields: { name: ["is taken."] },
      });
    }
    names.add(definition.name);
  }
}

export async function addTool(store: Store, caller: Caller, server: StoredServer, tool: NewTool): Promise<StoredTool> {
  const tools = await editTools(store, caller, server, "tool.create", async (db, stored) => [
    ...stored,
    await draftTool(db, caller, tool),
  ]);
  return tools.at(-1) as StoredTool;
}

export async function changeTool(
  store: Store,
  caller: Caller,
  server: StoredServer,
  id: string,
  change: Partial<NewTool>,
): Promise<StoredTool> {
  const tools = await editTools(store, caller, server, "tool.update", async (db, stored) => {
    const tool = findTool(stored, id);
    const { definition, resource } = tool;
    // A tool that moves to another process takes that one's schemas.
    const keepsTarget = (change.targetIdentifier ?? resource?.targetIdentifier) === resource?.targetIdentifier;
    const schemas = keepsTarget && {
      inputSchema: JSON.stringify(definition.inputSchema),
      outputSchema: JSON.stringify(definition.outputSchema),
    };
    const merged = {
      ...resource,
      description: definition.description,
      ...schemas,
      ...change,
      mcpName: definition.name,
    };
    return (stored as ToolDraft[]).with(stored.indexOf(tool), await draftTool(db, caller, merged as NewTool));
  });
  return findTool(tools, id);
}

export async function removeTool(store: Store, caller: Caller, server: StoredServer, id: string): Promise<void> {
  await editTools(store, caller, server, "tool.delete", async (_, stored) =>
    stored.toSpliced(stored.indexOf(findTool(stored, id)), 1),
  );
}

export function findTool(tools: StoredTool[], id: string): StoredTool {
  const tool = tools.find((candidate) => candidate.id === id.toLowerCase());
  if (!tool)
    throw new Failure("not_found", `This server has no tool with id ${id}.`, {
      instructions: "See 'uip agenthub mcp-tools list'.",
    });
  return tool;
}

function editTools(
  store: Store,
  actor: Actor,
  server: StoredServer,
  action: AuditEvent["action"],
  edit: (db: Db, stored: StoredTool[]) => Promise<ToolDraft[]>,
): Promise<StoredTool[]> {
  if (!("tools" in serverTypes[server.type].fields)) {
    throw new Failure(
      "invalid_argument",
      `'${server.slug}' is a ${server.type} server, whose tools are not written by hand.`,
      {
        instructions: "Only a uipath server takes tools of your own.",
      },
    );
  }
  const event: AuditEvent = { action, target: server.slug, folderKey: server.folderKey };
  return store.change(actor, event, async ({ db, describe }) => {
    const stored: ToolDraft[] = await readTools(db, server.id);
    const tools = await edit(db, stored as StoredTool[]);
    const [before, after] = [
      stored.find((tool) => !tools.includes(tool)),
      tools.find((tool) => !stored.includes(tool)),
    ];
    describe({
      detail: (after ?? before)?.definition.name,
      fields:
        after &&
        changedFields({ ...before?.resource, ...before?.definition }, { ...after.resource, ...after.definition }),
    });
    refuseClashes(tools);
    await replaceTools(db, server.id, tools);
    return readTools(db, server.id);
  });
}
