import { agentHub } from "../../../api/route.ts";
import type { serverRoutes } from "../../../api/routes/servers.ts";
import { maskSecrets } from "../../../api/secrets.ts";
import type { Server } from "../../../api/server.ts";
import { serverTypes } from "../../../api/server-types/index.ts";
import type { Caller } from "../../access/caller.ts";
import {
  attachmentOf,
  deleteServer,
  findServer,
  listServers,
  noSuchServer,
  type StoredServer,
  serverBySlug,
} from "../../registry/servers.ts";
import { configuration } from "../../store/settings.ts";
import { foldName } from "../../store/tables.ts";
import type { Handlers } from "./handler.ts";

export const servers: Handlers<typeof serverRoutes> = {
  async list({ store, caller, folders }) {
    const { baseUrl } = await configuration(store);
    return (await listServers(store, await folders())).map((server) => toServer(baseUrl, caller, server));
  },

  async get({ store, caller, folders, params }) {
    const { baseUrl } = await configuration(store);
    const searched = await folders();
    const bySlug = searched.length === 1 && searched[0] && (await serverBySlug(store, searched[0].id, params.slug));
    if (bySlug) return toServer(baseUrl, caller, bySlug);
    const all = await listServers(store, searched);
    const wanted = foldName(params.slug);
    const found =
      all.find(({ slug }) => foldName(slug) === wanted) ?? all.find(({ name }) => foldName(name) === wanted);
    if (!found) throw noSuchServer(params.slug, all);
    return toServer(baseUrl, caller, found);
  },

  async document({ store, folder, params }) {
    const server = await findServer(store, folder().id, params.slug);
    return { document: (await attachmentOf<{ document?: string }>(store, server))?.document };
  },

  delete: async ({ store, caller, folder, params }) =>
    deleteServer(store, caller, await findServer(store, folder().id, params.slug)),

  refreshTools: async (call) => (await import("./refresh.ts")).refresh(call),
};

export function toServer(baseUrl: string, caller: Caller, server: StoredServer): Server {
  const type = serverTypes[server.type];
  const seesDetails = caller.may("seeDetails", server.folderKey);
  return {
    id: server.id,
    name: server.name,
    slug: server.slug,
    description: server.description,
    version: server.version,
    type: type.wireValue,
    status: server.status,
    isActive: server.isActive,
    folderKey: server.folderKey,
    mcpUrl: `${baseUrl}${agentHub}/mcp/${server.folderKey}/${server.slug}`,
    toolCount: server.toolCount,
    ...(seesDetails && type.toServer(maskSecrets(server.settings))),
    ...(seesDetails && { connectionId: server.connectionId, lastFailure: server.lastFailure }),
    pinTools: server.pinTools,
    toolFilter: server.toolFilter,
    isolation: server.isolation,
    createdAt: server.createdAt,
    createdBy: server.createdBy,
    updatedAt: server.updatedAt,
    etag: server.etag,
  };
}
