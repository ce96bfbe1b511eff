import { confinementFieldNames } from "../../api/confinement.ts";
import { defaultTimeoutSeconds, type ProcessBody, type ProcessCategory } from "../../api/routes/processes.ts";
import type { Dependent } from "../../api/routes/removals.ts";
import { coded } from "../../api/server-types/coded.ts";
import { uipath } from "../../api/server-types/uipath.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { parseExactly } from "../../formats/json.ts";
import type { Caller } from "../access/caller.ts";
import { rowsIn, type StoredFolder } from "../folders/folders.ts";
import { type Program, resolveProgram } from "../folders/programs.ts";
import type { Hub } from "../hub.ts";
import { type AuditEvent, changedFields } from "../store/audit.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { foldName, newIds, type Tables } from "../store/tables.ts";
import { followProcess } from "./process-tools.ts";
import { mergeWithStored } from "./registrations.ts";

export type StoredProcess = Tables["processes"] & { category: ProcessCategory };

export async function listProcesses(store: Store, folders: StoredFolder[]): Promise<StoredProcess[]> {
  const rows = (await rowsIn(store.db, "processes", folders)) as StoredProcess[];
  return rows.sort((a, b) => (a.name_key < b.name_key ? -1 : 1));
}

export async function processByKey(db: Db, key: string): Promise<StoredProcess | undefined> {
  const row = await db.selectFrom("processes").selectAll().where("id", "=", key.toLowerCase()).executeTakeFirst();
  return row as StoredProcess | undefined;
}

export async function findProcess(db: Db, key: string): Promise<StoredProcess> {
  const process = await processByKey(db, key);
  if (process) return process;
  throw new Failure("not_found", `The process ${key} does not exist any more.`, {
    instructions: "See 'uip or processes list --all-folders'.",
  });
}

export function programOf(store: Store, process: StoredProcess): Promise<Program> {
  return store.unseal("processes", process);
}

/** Creates a process in a folder, or changes the given fields of the one with that key. */
export function saveProcess(
  hub: Pick<Hub, "store" | "paths">,
  caller: Caller,
  place: { folderKey: string; key?: string },
  body: Partial<ProcessBody>,
): Promise<{ process: StoredProcess; warnings: string[] }> {
  const event: AuditEvent = {
    action: place.key ? "process.update" : "process.create",
    target: "",
    folderKey: place.folderKey,
  };
  return hub.store.change(caller, event, async ({ db, seal, describe }) => {
    const stored = place.key === undefined ? undefined : await findProcess(db, place.key);
    const before = stored && (await programOf(hub.store, stored));
    const {
      name = stored?.name ?? "",
      category,
      description,
      inputSchema,
      outputSchema,
      timeoutSeconds,
      ...given
    } = body;
    const fields = mergeWithStored(given as Program, before, [
      "command",
      "arguments",
      "environmentVariables",
      "cwd",
      ...confinementFieldNames,
    ]);
    const { program, warnings } = await resolveProgram(hub, caller, fields, before);
    const { id, number } = stored ?? newIds();
    const process: StoredProcess = {
      id,
      number,
      folder_key: place.folderKey,
      name,
      name_key: foldName(name),
      category: category ?? stored?.category ?? "automation",
      description: description ?? stored?.description ?? "",
      input_schema: schemaToStore("inputSchema", inputSchema, stored?.input_schema),
      output_schema: schemaToStore("outputSchema", outputSchema, stored?.output_schema),
      timeout_seconds: timeoutSeconds ?? stored?.timeout_seconds ?? defaultTimeoutSeconds,
      sealed: await seal("processes", id, program),
    };
    await refuseTakenName(db, process);
    describe({ target: name, fields: changedFields(stored && fieldsOf(stored, before), fieldsOf(process, program)) });
    await db
      .insertInto("processes")
      .values(process)
      .onConflict((conflict) => conflict.column("id").doUpdateSet(process))
      .execute();
    await followProcess(db, stored, process);
    return { process, warnings };
  });
}

/** A process's fields under their API names, for the audit log. */
function fieldsOf(process: StoredProcess, settings: Program | undefined): object {
  const { name, category, description, input_schema, output_schema, timeout_seconds: timeoutSeconds } = process;
  const schemas = { inputSchema: input_schema ?? undefined, outputSchema: output_schema ?? undefined };
  return { name, category, description, ...schemas, timeoutSeconds, settings };
}

export function deleteProcess(store: Store, actor: Actor, key: string): Promise<void> {
  return store.change(actor, { action: "process.delete", target: key }, async ({ db, describe }) => {
    const process = await findProcess(db, key);
    describe({ target: process.name, folderKey: process.folder_key });
    await refuseInUse(store, db, process);
    await db.deleteFrom("processes").where("id", "=", process.id).execute();
    await followProcess(db, process, undefined);
  });
}

/** The servers that name a process. A process assistant does not count: it can do without the tool. */
export async function usesOfProcess(store: Store, db: Db, { id, folder_key }: StoredProcess): Promise<Dependent[]> {
  const servers = db
    .selectFrom("servers")
    .innerJoin("folders", "folders.id", "servers.folder_key")
    .select(["servers.id", "sealed", "slug", "path"]);
  const codedHere = await servers.where("type", "=", coded.name).where("folder_key", "=", folder_key).execute();
  const picking = db.selectFrom("tools").select("server_id").where("resource", "like", `%"targetIdentifier":"${id}"%`);
  const settings = await Promise.all(codedHere.map((row) => store.unseal<{ processKey: string }>("servers", row)));
  const users = [
    ...codedHere.filter((_, index) => settings[index]?.processKey === id),
    ...(await servers.where("type", "=", uipath.name).where("servers.id", "in", picking).execute()),
  ];
  return users.map(({ slug, path }) => ({ kind: "server", name: slug, folder: path }));
}

async function refuseInUse(store: Store, db: Db, process: StoredProcess): Promise<void> {
  const users = await usesOfProcess(store, db, process);
  if (users.length === 0) return;
  throw new Failure(
    "conflict",
    `'${process.name}' is served by ${users.map(({ folder, name }) => `${folder}/${name}`).join(", ")}.`,
    {
      instructions:
        "First delete its tool with 'uip agenthub mcp-tools delete', or the server with 'uip agenthub mcp delete'.",
    },
  );
}

/** `{}` allows anything, so it removes the schema. */
function schemaToStore(field: string, given: string | undefined, stored: string | null = null): string | null {
  return given && /^\s*\{\s*\}\s*$/.test(given) ? null : (objectSchema(field, given) ?? stored);
}

/** MCP clients take only object schemas, and refuse a whole server over one tool that has another. */
export function objectSchema(field: string, json: string | undefined): string | undefined {
  if (json === undefined) return undefined;
  const schema = parseExactly(json) as Record<string, unknown>;
  if (schema.type === "object") return json;
  if (schema.type === undefined) return JSON.stringify({ type: "object", ...schema });
  throw invalidField(field, 'must describe an object: {"type": "object", "properties": {…}}.');
}

async function refuseTakenName(db: Db, { id, folder_key, name, name_key }: StoredProcess): Promise<void> {
  const other = await db
    .selectFrom("processes")
    .select("id")
    .where("folder_key", "=", folder_key)
    .where("name_key", "=", name_key)
    .executeTakeFirst();
  if (!other || other.id === id) return;
  throw new Failure("conflict", `This folder already has a process '${name}'.`, {
    instructions: `Change it with: uip or processes update ${other.id}`,
    fields: { name: ["is taken."] },
  });
}
