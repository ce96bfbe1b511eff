import { type Hosting, openHostedChild } from "../../tunnels/hosts.ts";
import type { ServerAdapter } from "./server-type.ts";

export default {
  prepareSettings: async ({ stored }) => ({ settings: { ...stored?.settings } }),

  async upstreamSpec({ hub, server }) {
    return { via: "duplex", identity: server.settings.connection ?? "", open: () => openHostedChild(hub, server) };
  },
} satisfies ServerAdapter<object, Hosting>;
