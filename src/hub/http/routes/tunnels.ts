import type { tunnelRoutes } from "../../../api/routes/tunnels.ts";
import { findServer } from "../../registry/servers.ts";
import { hostTerms } from "../../tunnels/hosts.ts";
import { relayTerms } from "../../tunnels/relays.ts";
import { upgraderFor } from "../../tunnels/sockets.ts";
import { LocalTunnels } from "../../tunnels/tunnels.ts";
import type { Handlers } from "./handler.ts";

export const tunnels: Handlers<typeof tunnelRoutes> = {
  async host({ hub, caller, request, folder, params }) {
    const upgrade = upgraderFor(request);
    const terms = await hostTerms(hub.store, caller, await findServer(hub.store, folder().id, params.slug));
    upgrade(hub.service(LocalTunnels).accept(terms));
  },

  async relay({ hub, caller, request, query }) {
    upgraderFor(request)(hub.service(LocalTunnels).accept(relayTerms(caller, query.allow.split(","))));
  },
};
