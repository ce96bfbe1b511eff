import type { gatewayRoutes } from "../../../api/routes/gateway.ts";
import { differences } from "../../../mcp/tools.ts";
import { version } from "../../../self.ts";
import { listCalls, summarizeCalls } from "../../gateway/call-queries.ts";
import { Gateway } from "../../gateway/gateway.ts";
import { findServer, requestRestart } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import { configuration } from "../../store/settings.ts";
import { tunnelsOf } from "../../tunnels/tunnels.ts";
import type { Handlers, RouteCall } from "./handler.ts";

export const gateway: Handlers<typeof gatewayRoutes> = {
  async diff({ hub, caller, folder, params }) {
    const server = await findServer(hub, folder().id, params.slug);
    const stored = (await storedTools(hub, server)).map((tool) => tool.definition);
    return differences(stored, await hub.service(Gateway).liveTools(server, caller));
  },

  async restart({ hub, folder, params }) {
    await requestRestart(hub, await findServer(hub, folder().id, params.slug));
  },

  status: async ({ hub }) => ({
    version,
    url: (await configuration(hub)).root,
    isServing: hub.isServing,
    ...((await hub.replica?.status()) ?? hub.service(Gateway).status()),
    tunnels: [...(await tunnelsOf(hub).list()).values()],
  }),

  calls: async (call) => listCalls(call.hub, call.caller, { ...call.query, folderKey: await prepareLog(call) }),

  callSummary: async (call) =>
    summarizeCalls(call.hub, call.caller, { ...call.query, folderKey: await prepareLog(call) }),
};

/** Brings the log up to date, and gives the folder to narrow it to. */
async function prepareLog({ hub, namedFolder }: Pick<RouteCall, "hub" | "namedFolder">): Promise<string | undefined> {
  await hub.service(Gateway).callLog.flush();
  return namedFolder?.id;
}
