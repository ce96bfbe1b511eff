import type { gatewayRoutes } from "../../../api/routes/gateway.ts";
import { version } from "../../../self.ts";
import { CallLog } from "../../gateway/call-log.ts";
import { listCalls, summarizeCalls } from "../../gateway/call-queries.ts";
import { Gateway } from "../../gateway/gateway.ts";
import { findServer, requestRestart } from "../../registry/servers.ts";
import { replicaOf } from "../../replicas/index.ts";
import { configuration } from "../../store/settings.ts";
import { tunnelsOf } from "../../tunnels/tunnels.ts";
import type { Handlers } from "./handler.ts";

export const gateway: Handlers<typeof gatewayRoutes> = {
  async review({ hub, caller, folder, params }) {
    const { diffTools, digestOf } = await import("../../gateway/refresh.ts");
    const differences = await diffTools(hub, caller, await findServer(hub.store, folder().id, params.slug));
    return { differences, digest: digestOf(differences) };
  },

  async restart({ store, caller, folder, params, query }) {
    const server = await findServer(store, folder().id, params.slug);
    await requestRestart(store, caller, server, { force: query.force === "true" });
  },

  status: async ({ hub }) => ({
    version,
    url: (await configuration(hub.store)).root,
    isServing: hub.isServing,
    ...(hub.isReplica ? await (await replicaOf(hub)).status() : hub.service(Gateway).status()),
    tunnels: [...(await tunnelsOf(hub).list()).values()],
  }),

  async calls({ hub, store, caller, query, namedFolder }) {
    await hub.service(CallLog).flush();
    return listCalls(store, caller, { ...query, folderKey: namedFolder?.id });
  },

  async callSummary({ hub, store, caller, query, namedFolder }) {
    await hub.service(CallLog).flush();
    return summarizeCalls(store, caller, { ...query, folderKey: namedFolder?.id });
  },
};
