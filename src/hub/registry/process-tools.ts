import { processAssistant } from "../../api/server-types/process-assistant.ts";
import { parseExactly } from "../../formats/json.ts";
import type { Db } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { readTools, replaceTools, type ToolDraft } from "./tools.ts";

// How a process looks as a tool.

type ProcessRow = Tables["processes"];

interface Schemas {
  inputSchema: Record<string, unknown>;
  outputSchema?: Record<string, unknown>;
}

/** A name that clients accept stays as it is; "Create Issue" becomes `createIssue`, as on a UiPath tenant. */
export function toolNameFor(name: string): string {
  if (/^[\w-]{1,64}$/.test(name)) return name;
  const words =
    name
      .normalize("NFKD")
      .replace(/\p{Mark}/gu, "")
      .match(/[a-z\d]+/gi) ?? [];
  const camel = words
    .map((word, index) => (index ? word.charAt(0).toUpperCase() + word.slice(1) : word.toLowerCase()))
    .join("");
  return camel.slice(0, 48) || `tool_${Bun.hash.crc32(name).toString(16)}`;
}

export function schemasOf({
  input_schema,
  output_schema,
}: Pick<ProcessRow, "input_schema" | "output_schema">): Schemas {
  return {
    inputSchema: parseExactly(input_schema ?? '{"type":"object","properties":{}}') as Schemas["inputSchema"],
    outputSchema: output_schema ? (parseExactly(output_schema) as Schemas["outputSchema"]) : undefined,
  };
}

/** Every process of a folder that can be a job, as a tool. */
export async function folderTools(db: Db, folderKey: string): Promise<ToolDraft[]> {
  const processes = await db
    .selectFrom("processes")
    .selectAll()
    .where("folder_key", "=", folderKey)
    .where("category", "!=", "mcp-server")
    .orderBy("name_key")
    .execute();
  const byToolName = Map.groupBy(processes, ({ name }) => toolNameFor(name));
  return [...byToolName].flatMap(([name, alike]) =>
    alike.map((process) => ({
      definition: {
        // When names clash, all get a suffix, so that deleting one process never sends its calls to another.
        name: alike.length > 1 ? `${name.slice(0, 55)}_${process.id.slice(0, 8)}` : name,
        description: process.description || `Runs the process ${process.name}`,
        ...schemasOf(process),
      },
      resource: {
        name: process.name,
        processType: process.category,
        targetIdentifier: process.id,
        targetFolderKey: folderKey,
      },
    })),
  );
}

/** Brings stored tools in line with a process that was created, changed or deleted. */
export async function followProcess(
  db: Db,
  before: ProcessRow | undefined,
  after: ProcessRow | undefined,
): Promise<void> {
  const folderKey = (after ?? before)?.folder_key ?? "";
  const assistants = await db
    .selectFrom("servers")
    .select(["id", "pin_tools"])
    .where("folder_key", "=", folderKey)
    .where("type", "=", processAssistant.name)
    .execute();
  for (const { id, pin_tools } of assistants)
    if (!pin_tools) await replaceTools(db, id, await folderTools(db, folderKey));
  if (!before || !after) return;

  const pickers = await db
    .selectFrom("tools")
    .select("server_id")
    .distinct()
    .where("resource", "like", `%${before.id}%`)
    .execute();
  const [was, is] = [schemasOf(before), schemasOf(after)];
  for (const { server_id } of pickers) {
    if (assistants.some(({ id }) => id === server_id)) continue;
    const tools = await readTools(db, server_id);
    for (const { definition } of tools.filter(({ resource }) => resource?.targetIdentifier === before.id)) {
      // Keep a schema that an editor gave the tool.
      if (Bun.deepEquals(definition.inputSchema, was.inputSchema)) definition.inputSchema = is.inputSchema;
      if (Bun.deepEquals(definition.outputSchema, was.outputSchema)) definition.outputSchema = is.outputSchema;
    }
    await replaceTools(db, server_id, tools);
  }
}
