import type { tunnelRoutes } from "../../../api/routes/tunnels.ts";
import { findServer } from "../../registry/servers.ts";
import { admitHost } from "../../tunnels/hosts.ts";
import { LocalTunnels } from "../../tunnels/local.ts";
import { admitRelay } from "../../tunnels/relays.ts";
import { upgraderFor } from "../../tunnels/sockets.ts";
import type { Handlers } from "./handler.ts";

export const tunnels: Handlers<typeof tunnelRoutes> = {
  async host({ hub, caller, request, folder, params }) {
    const upgrade = upgraderFor(request);
    const admission = await admitHost(hub, caller, await findServer(hub, folder().id, params.slug));
    upgrade(hub.service(LocalTunnels).admit(admission));
  },

  async relay({ hub, caller, request, query }) {
    upgraderFor(request)(hub.service(LocalTunnels).admit(admitRelay(caller, query.allow.split(","))));
  },
};
