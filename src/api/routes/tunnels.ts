import * as v from "valibot";
import { defineRoutes, hubApi } from "../route.ts";
import { text } from "../schema.ts";

/** A tunnel that is connected now. */
export type TunnelStatus = { user: string; connectedAt: string } & (
  | { kind: "host"; folderKey: string; slug: string }
  | { kind: "relay"; allow: string[] }
);

const evidence = "hub";

/** Each upgrades to a WebSocket. */
export const tunnelRoutes = defineRoutes({
  host: { method: "GET", path: `${hubApi}/tunnels/servers/{slug}`, evidence, access: "editor" },
  relay: {
    method: "GET",
    path: `${hubApi}/tunnels/relay`,
    evidence,
    access: "admin",
    /** Hosts, separated by commas. */
    query: v.object({ allow: text(1, 8000) }),
  },
});
