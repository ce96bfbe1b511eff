import type { serverRoutes } from "../../../api/routes/servers.ts";
import { maskSecrets } from "../../../api/secrets.ts";
import type { Server } from "../../../api/server.ts";
import { serverTypes } from "../../../api/server-types/index.ts";
import { isConfined } from "../../../children/confinement/probe.ts";
import type { Caller } from "../../access/caller.ts";
import { type HealthReporter, healthReporter } from "../../gateway/health/report.ts";
import type { Hub } from "../../hub.ts";
import { settingsInUse } from "../../registry/health.ts";
import { bySlugOrName } from "../../registry/registrations.ts";
import {
  attachmentOf,
  deactivateServer,
  deleteServer,
  findServer,
  listServers,
  mcpUrlOf,
  noSuchServer,
  type StoredServer,
  serverBySlug,
} from "../../registry/servers.ts";
import { configuration } from "../../store/settings.ts";
import type { Handlers } from "./handler.ts";

export const servers: Handlers<typeof serverRoutes> = {
  async list({ hub, store, caller, folders }) {
    await hub.storeObservations();
    const all = await listServers(store, await folders());
    const healthOf = await healthReporter(hub, caller, all);
    return Promise.all(all.map((server) => toServer(hub, caller, server, healthOf)));
  },

  async get({ hub, store, caller, folders, params }) {
    await hub.storeObservations();
    const searched = await folders();
    const bySlug = searched.length === 1 && searched[0] && (await serverBySlug(store, searched[0].id, params.slug));
    if (bySlug) return toServer(hub, caller, bySlug);
    const all = await listServers(store, searched);
    const found = bySlugOrName(all, params.slug);
    if (!found) throw noSuchServer(params.slug, all);
    return toServer(hub, caller, found);
  },

  async deactivate({ hub, store, caller, folder, params }) {
    await deactivateServer(store, caller, await findServer(store, folder().id, params.slug));
    return toServer(hub, caller, await findServer(store, folder().id, params.slug));
  },

  async document({ store, folder, params }) {
    const server = await findServer(store, folder().id, params.slug);
    return { document: (await attachmentOf<{ document?: string }>(store, server))?.document };
  },

  async delete({ hub, caller, folder, params }) {
    const server = await findServer(hub.store, folder().id, params.slug);
    await deleteServer(hub.store, caller, server);
    await (await import("../../folders/work-directories.ts")).removeWorkDirectories(hub, server.id);
    if (server.settings.package) await (await import("../../packages/records.ts")).freeUnusedPackages(hub.store);
  },

  refreshTools: async (call) => (await import("./refresh.ts")).refresh(call),
};

export async function toServer(
  hub: Hub,
  caller: Caller,
  server: StoredServer,
  healthOf?: HealthReporter,
): Promise<Server> {
  const { store } = hub;
  const { baseUrl } = await configuration(store);
  const health = await (healthOf ?? (await healthReporter(hub, caller, [server])))(server);
  const type = serverTypes[server.type];
  const seesDetails = caller.may("seeDetails", server.folderKey);
  return {
    id: server.id,
    name: server.name,
    slug: server.slug,
    description: server.description,
    version: server.version,
    type: type.wireValue,
    ...health,
    isActive: server.isActive,
    folderKey: server.folderKey,
    mcpUrl: mcpUrlOf(baseUrl, server),
    toolCount: server.toolCount,
    ...(seesDetails && type.toServer(maskSecrets(server.settings))),
    ...(seesDetails && { connectionId: server.connectionId }),
    pinTools: server.pinTools,
    toolFilter: server.toolFilter,
    rules: seesDetails ? server.rules?.map(({ id: _id, ...rule }) => rule) : undefined,
    readOnlyTools: server.readOnlyTools,
    ...(seesDetails && maskSecrets({ guardrails: server.guardrails?.map(({ settings }) => settings) })),
    isolation: server.isolation,
    confined: type.runsProgram && (await isConfined(await settingsInUse(store, server.settings))),
    createdAt: server.createdAt,
    createdBy: server.createdBy,
    updatedAt: server.updatedAt,
    etag: server.etag,
  };
}
