import { type Process, type processRoutes, processTypes } from "../../../api/routes/processes.ts";
import { maskSecrets } from "../../../api/secrets.ts";
import { isConfined } from "../../../children/confinement/probe.ts";
import type { Caller } from "../../access/caller.ts";
import { removeWorkDirectories } from "../../folders/work-directories.ts";
import { deleteProcess, listProcesses, programOf, type StoredProcess, saveProcess } from "../../registry/processes.ts";
import { applyQueryTo } from "../../store/odata.ts";
import type { Store } from "../../store/store.ts";
import type { Handlers } from "./handler.ts";
import { searchResourceCatalog } from "./resource-catalog.ts";

export const processes: Handlers<typeof processRoutes> = {
  async list({ store, caller, folders, query }) {
    const all = await listProcesses(store, await folders());
    return applyQueryTo(all, (process) => toProcess(store, caller, process), query);
  },

  async search({ store, caller, request, folders, query: { name = "", skip = 0, take = 100 } }) {
    // These two may be repeated.
    const { searchParams } = new URL(request.url);
    const [types, subTypes] = [searchParams.getAll("entityTypes"), searchParams.getAll("entitySubType")];
    const matches = await searchResourceCatalog(store, caller, await folders(), { name, types, subTypes });
    return { count: matches.length, value: matches.slice(skip, skip + take) };
  },

  async create({ hub, caller, folder, body }) {
    const { process, warnings } = await saveProcess(hub, caller, { folderKey: folder().id }, body);
    return { ...(await toProcess(hub.store, caller, process)), Warnings: warnings };
  },

  async update({ hub, caller, folder, params, body }) {
    const { process, warnings } = await saveProcess(hub, caller, { folderKey: folder().id, key: params.key }, body);
    return { ...(await toProcess(hub.store, caller, process)), Warnings: warnings };
  },

  async delete({ hub, caller, params }) {
    await deleteProcess(hub.store, caller, params.key);
    await removeWorkDirectories(hub, params.key.toLowerCase());
  },
};

async function toProcess(store: Store, caller: Caller, process: StoredProcess): Promise<Process> {
  const { name, category, description } = process;
  const [inputSchema, outputSchema] = [process.input_schema ?? undefined, process.output_schema ?? undefined];
  const stored = await programOf(store, process);
  const definition = (): Process["Definition"] => {
    const { executable: _, searchPath: __, ...program } = maskSecrets(stored);
    return {
      name,
      category,
      description,
      ...program,
      inputSchema,
      outputSchema,
      timeoutSeconds: process.timeout_seconds,
    };
  };
  return {
    Key: process.id,
    Id: Number(process.number),
    Name: name,
    ProcessKey: name,
    ProcessVersion: "1.0.0",
    ProcessType: processTypes[category],
    Description: description,
    IsLatestVersion: true,
    FolderKey: process.folder_key,
    Arguments: { Input: inputSchema, Output: outputSchema },
    Confined: await isConfined(stored),
    Definition: caller.may("seeDetails", process.folder_key) ? definition() : undefined,
  };
}
