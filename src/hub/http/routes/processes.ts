import { type Process, type processRoutes, processTypes } from "../../../api/routes/processes.ts";
import { maskSecrets } from "../../../api/secrets.ts";
import type { Caller } from "../../access/caller.ts";
import { deleteProcess, listProcesses, programOf, type StoredProcess, saveProcess } from "../../registry/processes.ts";
import { applyQuery } from "../../store/odata.ts";
import type { Store } from "../../store/store.ts";
import { foldName } from "../../store/tables.ts";
import type { Handlers } from "./handler.ts";

export const processes: Handlers<typeof processRoutes> = {
  async list({ store, caller, folders, query }) {
    const all = await listProcesses(store, await folders());
    return applyQuery(await Promise.all(all.map((process) => toProcess(store, caller, process))), query);
  },

  async search({ store, folders, query: { name = "", entitySubType, skip = 0, take = 100 } }) {
    const searched = await folders();
    const matches = (await listProcesses(store, searched)).filter(
      ({ name_key, category }) =>
        name_key.includes(foldName(name)) && (entitySubType ?? processTypes[category]) === processTypes[category],
    );
    const value = matches.slice(skip, skip + take).map((process) => ({
      entityKey: process.id,
      name: process.name,
      description: process.description,
      entityType: "process",
      entitySubType: processTypes[process.category],
      folderKey: process.folder_key,
      folders: searched
        .filter(({ id }) => id === process.folder_key)
        .map(({ id, name, path }) => ({ key: id, displayName: name, fullyQualifiedName: path })),
    }));
    return { count: matches.length, value };
  },

  async create({ hub, caller, folder, body }) {
    const { process, warnings } = await saveProcess(hub, caller, { folderKey: folder().id }, body);
    return { ...(await toProcess(hub.store, caller, process)), Warnings: warnings };
  },

  async update({ hub, caller, folder, params, body }) {
    const { process, warnings } = await saveProcess(hub, caller, { folderKey: folder().id, key: params.key }, body);
    return { ...(await toProcess(hub.store, caller, process)), Warnings: warnings };
  },

  delete: ({ store, caller, params }) => deleteProcess(store, caller, params.key),
};

async function toProcess(store: Store, caller: Caller, process: StoredProcess): Promise<Process> {
  const { name, category, description } = process;
  const [inputSchema, outputSchema] = [process.input_schema ?? undefined, process.output_schema ?? undefined];
  const definition = async (): Promise<Process["Definition"]> => {
    const { executable: _, searchPath: __, ...program } = maskSecrets(await programOf(store, process));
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
    Definition: caller.may("seeDetails", process.folder_key) ? await definition() : undefined,
  };
}
