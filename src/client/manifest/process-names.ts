import * as v from "valibot";
import { categoryOf, type Process, type ProcessCategory, processRoutes } from "../../api/routes/processes.ts";
import { text, validate } from "../../api/schema.ts";
import type { Payload } from "../../api/server-types/server-type.ts";
import { hasCode, invalidField } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import { findFolder } from "../folders.ts";
import { readAllOData } from "../paging.ts";
import { type InFolder, sameName } from "../servers/read.ts";

/** How a manifest points at a process. Keys differ from hub to hub and from folder to folder; names do not. */
interface ProcessReference {
  process: string;
  /** The full path, for a process outside the manifest's own folder. */
  processFolder?: string;
}

interface FoundProcess {
  key: string;
  folderKey: string;
  category?: ProcessCategory;
}

/** Stands for the key of a process that is yet to be created. */
const pendingKey = "00000000-0000-0000-0000-000000000000";

/** Translates between the keys of processes and their names. Each folder is read once. */
export class ProcessNames {
  /** The processes that the manifest lists, and whether --prune will delete all others. */
  declared: { entries: { name: string; category?: ProcessCategory }[]; isComplete: boolean } = {
    entries: [],
    isComplete: false,
  };
  readonly #byFolder = new Map<string, Promise<Process[]>>();

  constructor(private readonly folder: InFolder) {}

  in(folderKey: string): Promise<Process[]> {
    const { client } = this.folder;
    const list =
      this.#byFolder.get(folderKey) ??
      readAllOData(client, (query) => client.send(processRoutes.list, { folderKey, query }));
    this.#byFolder.set(folderKey, list);
    return list;
  }

  forget(): void {
    this.#byFolder.clear();
  }

  /** Undefined for one that is gone, or in a folder that the user cannot see. */
  async byKey(key: string, folderKey: string): Promise<Process | undefined> {
    const processes = await this.in(folderKey).catch((error) =>
      hasCode(error, "not_found", "permission_denied") ? [] : Promise.reject(error),
    );
    return processes.find(({ Key }) => sameName(Key, key));
  }

  async referenceTo(key: string, folderKey: string): Promise<ProcessReference | undefined> {
    const found = await this.byKey(key, folderKey);
    if (!found) return undefined;
    if (folderKey === this.folder.folderKey) return { process: found.Name };
    return { process: found.Name, processFolder: (await findFolder(this.folder.client, folderKey)).FullyQualifiedName };
  }

  async find({ process: name, processFolder }: ProcessReference): Promise<FoundProcess> {
    const folderKey = processFolder ? (await findFolder(this.folder.client, processFolder)).Key : this.folder.folderKey;
    const { entries, isComplete } =
      folderKey === this.folder.folderKey ? this.declared : { entries: [], isComplete: false };
    const existing = await this.in(folderKey);
    const stored = existing.find(({ Name }) => sameName(Name, name));
    const declared = entries.find((entry) => sameName(entry.name, name));
    if (declared) return { key: stored?.Key ?? pendingKey, folderKey, category: declared.category };
    if (stored && isComplete) {
      throw invalidField(
        "process",
        `--prune would delete '${name}'.`,
        "List it under 'processes', or leave --prune out.",
      );
    }
    if (stored) return { key: stored.Key, folderKey, category: categoryOf(stored) };
    const known = [...entries.map((entry) => entry.name), ...existing.map(({ Name }) => Name)];
    throw invalidField(
      "process",
      `there is no process '${name}'.${didYouMean(name, known)}`,
      "List it under 'processes', or give its folder's path as processFolder.",
    );
  }
}

const reference = v.object({ process: text(1, 200), processFolder: v.optional(text(1, 1000)) });

/** Takes an entry's `process` and `processFolder` out of it, and finds what they name. */
export async function processOf(
  processes: ProcessNames,
  entry: Payload,
  use: "job" | "server",
): Promise<[FoundProcess | undefined, Payload]> {
  const { process, processFolder, ...rest } = entry;
  const key = use === "job" ? "targetIdentifier" : "processKey";
  if (process === undefined && key in entry) return [undefined, entry];
  if (key in entry) throw invalidField(key, "cannot go with 'process'.", "Keep one of the two.");
  const found = await processes.find(validate(reference, { process, processFolder }));
  if (found.category && (found.category === "mcp-server") !== (use === "server")) {
    throw invalidField(
      "process",
      `'${process}' is ${use === "server" ? "not " : ""}of category mcp-server, so it cannot be a ${use}.`,
    );
  }
  return [found, rest];
}
