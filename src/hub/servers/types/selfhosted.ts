import { type Hosting, openHostedChild } from "../../tunnels/hosts.ts";
import type { Upstream } from "./server-type.ts";

export default {
  settle: async ({ stored }) => ({ settings: { ...stored?.settings } }),

  async reach({ hub, server }) {
    return { via: "duplex", identity: server.settings.connection ?? "", open: () => openHostedChild(hub, server) };
  },
} satisfies Upstream<object, Hosting>;
