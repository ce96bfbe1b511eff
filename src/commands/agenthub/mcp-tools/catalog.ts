import { processRoutes, processTypes } from "../../../api/routes/processes.ts";
import { type ToolCategory, toolCategories } from "../../../api/tool.ts";
import type { Client } from "../../../client/client.ts";
import { pageSizeFor, readAllPages } from "../../../client/paging.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { matchByName } from "./choose.ts";

/** A process that could be a tool. */
interface Candidate {
  id: string;
  name: string;
  description?: string;
  folder: { key?: string; name?: string };
  entityType: string;
  entitySubType?: string;
}

interface Search {
  category?: ToolCategory;
  name?: string;
  folderKey?: string;
}

export async function searchCandidates(client: Client, { category, name, folderKey }: Search): Promise<Candidate[]> {
  const subTypes: string[] = (category ? [category] : toolCategories).map((one) => processTypes[one]);
  const entities = await readAllPages(async (skip, take) => {
    const query = { name, entityTypes: "process", entitySubType: category && processTypes[category], skip, take };
    const { value, count } = await client.send(processRoutes.search, { folderKey, query });
    return { items: value, total: count };
  }, pageSizeFor(client));
  const candidates = entities.map(({ entityKey, name, description, entityType, entitySubType, ...place }) => {
    const folder = place.folders?.find(({ key }) => key === folderKey) ?? place.folders?.[0];
    return {
      id: entityKey,
      name,
      description: description ?? undefined,
      folder: { key: folder?.key ?? place.folderKey, name: folder?.fullyQualifiedName ?? folder?.displayName },
      entityType,
      entitySubType,
    };
  });
  // UiPath does not publish what its search makes of these filters, so they are applied here too.
  return candidates.filter(
    ({ entitySubType = "", folder }) => subTypes.includes(entitySubType) && (!folderKey || folder.key === folderKey),
  );
}

export async function findCandidate(client: Client, search: Required<Search>): Promise<Candidate> {
  const { category, name } = search;
  const matches = matchByName(await searchCandidates(client, search), name);
  if (matches[0] && matches.length === 1) return matches[0];
  if (matches.length === 0) {
    throw new Failure("not_found", `The folder has no ${category} named like '${name}'.`, {
      instructions:
        "See 'uip agenthub mcp-tools candidates'. For a process in another folder, add --target-folder-path.",
    });
  }
  throw new Failure("invalid_argument", `${matches.length} processes are named like '${name}'.`, {
    instructions: "Give the whole name, or the id as --target-identifier.",
    data: { candidates: matches },
  });
}
