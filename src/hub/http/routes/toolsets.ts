import { type FolderTool, searchLimits, type toolsetRoutes } from "../../../api/routes/toolsets.ts";
import { chooser, estimateTokens, type Offer, type Toolset } from "../../../api/toolset.ts";
import { nextTurn } from "../../../children/turns.ts";
import type { Caller } from "../../access/caller.ts";
import type { McpAddress } from "../../access/scope.ts";
import { listingAt } from "../../gateway/toolsets/listing.ts";
import { ToolSearch } from "../../gateway/toolsets/search.ts";
import { searchModeTools } from "../../gateway/toolsets/search-mode.ts";
import { type OfferedTool, onlyReads } from "../../gateway/toolsets/stored-tools.ts";
import type { Hub } from "../../hub.ts";
import { mcpUrlOf } from "../../registry/servers.ts";
import {
  createToolset,
  deleteToolset,
  findToolset,
  listToolsets,
  type StoredToolset,
  updateToolset,
} from "../../registry/toolsets.ts";
import { configuration } from "../../store/settings.ts";
import type { Handlers } from "./handler.ts";
import { refuseStale } from "./handler.ts";

const maxSummaryLength = 200;

export const toolsets: Handlers<typeof toolsetRoutes> = {
  async list({ hub, caller, folders }) {
    const found: Toolset[] = [];
    for (const stored of await listToolsets(hub.store, await folders()))
      found.push(await toToolset(hub, caller, stored));
    return found;
  },

  get: async ({ hub, caller, folder, params }) =>
    toToolset(hub, caller, await findToolset(hub.store, folder().id, params.slug)),

  async create({ hub, caller, folder, body }) {
    await createToolset(hub.store, caller, folder().id, body);
    return saved(hub, caller, folder().id, body.slug);
  },

  async update({ hub, caller, request, folder, params, body }) {
    const stored = await findToolset(hub.store, folder().id, params.slug);
    refuseStale(request, stored);
    await updateToolset(hub.store, caller, stored, body);
    return saved(hub, caller, folder().id, stored.slug);
  },

  delete: async ({ store, caller, folder, params }) =>
    deleteToolset(store, caller, await findToolset(store, folder().id, params.slug)),

  folder: ({ hub, caller, folder }) => offerAt(hub, caller, { folderKey: folder().id }),

  async tools({ hub, caller, folder }) {
    const { tools, slugs } = await listingAt(hub, caller, { folderKey: folder().id });
    return {
      tools: tools.map((tool) => ({
        ...toFolderTool(tool, maxSummaryLength),
        tokenEstimate: tokensOf([tool.definition]),
      })),
      searchTokenEstimate: tokensOf(searchModeTools(slugs)),
    };
  },

  async search({ hub, caller, folders, query: { query, limit = searchLimits.default } }) {
    const listings = [];
    for (const { id } of await folders()) listings.push(await listingAt(hub, caller, { folderKey: id }));
    return (await hub.service(ToolSearch).search(listings, query, limit)).map(({ tool, server }) => ({
      ...toFolderTool(tool),
      inputSchema: tool.definition.get("inputSchema")?.toData(),
      readOnly: onlyReads(server, tool),
      folderKey: server.folderKey,
    }));
  },
};

async function toToolset(hub: Hub, caller: Caller, { id: _, slug, ...stored }: StoredToolset): Promise<Toolset> {
  return { slug, ...stored, ...(await offerAt(hub, caller, { folderKey: stored.folderKey, slug })) };
}

/**
 * The saved toolset, with a warning for each glob that matches nothing. Such a glob is kept, since its server may be
 * added later.
 */
async function saved(hub: Hub, caller: Caller, folderKey: string, slug: string): Promise<Toolset> {
  const toolset = await toToolset(hub, caller, await findToolset(hub.store, folderKey, slug));
  const { members } = await listingAt(hub, caller, { folderKey });
  const matchesSome = (glob: string): boolean =>
    members.some(({ server, tools }) => {
      const chooses = chooser({ include: [glob], exclude: [] }, server.slug);
      return tools.some(({ ownName }) => chooses(ownName));
    });
  const warnings: string[] = [];
  for (const glob of [...toolset.include, ...toolset.exclude]) {
    await nextTurn();
    if (!matchesSome(glob)) warnings.push(`'${glob}' matches none of the folder's tools. A glob is over server/tool.`);
  }
  return warnings.length > 0 ? { ...toolset, warnings } : toolset;
}

async function offerAt(hub: Hub, caller: Caller, address: McpAddress): Promise<Offer> {
  const { baseUrl } = await configuration(hub.store);
  const { tools, servedAs, slugs, members } = await listingAt(hub, caller, address);
  const empty = members.filter(({ server, chooses }) => server.toolCount === 0 && chooses("*"));
  return {
    mcpUrl: mcpUrlOf(baseUrl, address),
    servedAs,
    toolCount: tools.length,
    tokenEstimate: tokensOf(servedAs === "search" ? searchModeTools(slugs) : tools.map(({ definition }) => definition)),
    emptyServers: empty.map(({ server }) => server.slug),
  };
}

function toFolderTool({ name, slug, ownName, definition }: OfferedTool, maxLength?: number): FolderTool {
  const description = definition.get("description")?.string?.slice(0, maxLength) ?? "";
  return { name, server: slug, tool: ownName, description };
}

function tokensOf(definitions: { text: string }[]): number {
  return definitions.reduce((sum, { text }) => sum + estimateTokens(text.length), 0);
}
