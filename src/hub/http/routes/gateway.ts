import type { gatewayRoutes } from "../../../api/routes/gateway.ts";
import { differences } from "../../../mcp/tools.ts";
import { version } from "../../../self.ts";
import { CallLog } from "../../gateway/call-log.ts";
import { listCalls, summarizeCalls } from "../../gateway/call-queries.ts";
import { Gateway } from "../../gateway/gateway.ts";
import { findServer, requestRestart } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import { replicaOf } from "../../replicas/index.ts";
import { configuration } from "../../store/settings.ts";
import { tunnelsOf } from "../../tunnels/tunnels.ts";
import type { Handlers, RouteCall } from "./handler.ts";

export const gateway: Handlers<typeof gatewayRoutes> = {
  async diff({ hub, caller, folder, params }) {
    const server = await findServer(hub.store, folder().id, params.slug);
    const stored = (await storedTools(hub.store, server)).map((tool) => tool.definition);
    return differences(stored, await hub.service(Gateway).liveTools(server, caller));
  },

  async restart({ store, caller, folder, params }) {
    await requestRestart(store, caller, await findServer(store, folder().id, params.slug));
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
