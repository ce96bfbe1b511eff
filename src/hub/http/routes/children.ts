import type { childRoutes } from "../../../api/routes/children.ts";
import { timeOf } from "../../../api/schema.ts";
import { Children } from "../../gateway/children/children.ts";
import { readLog, ServerLogs } from "../../gateway/children/logs.ts";
import { findServer } from "../../registry/servers.ts";
import { replicaOf } from "../../replicas/index.ts";
import { foldName } from "../../store/tables.ts";
import type { Handlers } from "./handler.ts";

export const children: Handlers<typeof childRoutes> = {
  async list({ hub, folders, query }) {
    const visible = new Set((await folders()).map(({ id }) => id));
    const all = await (hub.isReplica ? (await replicaOf(hub)).children() : hub.service(Children).list());
    return all
      .filter(
        ({ folderKey, server }) => visible.has(folderKey) && foldName(server) === foldName(query.server ?? server),
      )
      .sort((a, b) => a.server.localeCompare(b.server) || a.startedAt.localeCompare(b.startedAt));
  },

  async logs({ hub, store, folder, params, query }) {
    const since = query.since && new Date(timeOf("since", query.since)).toISOString();
    const { id } = await findServer(store, folder().id, params.slug);
    await hub.service(ServerLogs).flush();
    return readLog(store, id, { after: query.after, since });
  },
};
