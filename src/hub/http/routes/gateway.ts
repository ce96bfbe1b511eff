import type { gatewayRoutes } from "../../../api/routes/gateway.ts";
import { version } from "../../../self.ts";
import { CallLog } from "../../gateway/call-log.ts";
import { listCalls, summarizeCalls } from "../../gateway/call-queries.ts";
import { Gateway } from "../../gateway/gateway.ts";
import { findServer, requestRestart } from "../../registry/servers.ts";
import { replicaOf } from "../../replicas/index.ts";
import { configuration } from "../../store/settings.ts";
import { tunnelsOf } from "../../tunnels/tunnels.ts";
import type { Handlers, RouteCall } from "./handler.ts";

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

  calls: async (call) => listCalls(call.store, call.caller, { ...call.query, folderKey: await prepareLog(call) }),

  callSummary: async (call) =>
    summarizeCalls(call.store, call.caller, { ...call.query, folderKey: await prepareLog(call) }),
};

/** Brings the log up to date, and gives the folder to narrow it to. */
async function prepareLog({ hub, namedFolder }: Pick<RouteCall, "hub" | "namedFolder">): Promise<string | undefined> {
  await hub.service(CallLog).flush();
  return namedFolder?.id;
}
