import type { TunnelStatus } from "../../api/routes/tunnels.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import type { Hub } from "../hub.ts";
import { LocalTunnels } from "./local.ts";

/** All that the rest of the hub knows of tunnels. */
export interface Tunnels {
  /** By name, oldest first. */
  list(): Promise<Map<string, TunnelStatus>>;
  /** Opens a stream on the tunnel of that name. Undefined if none is connected. */
  open(name: string, request: unknown): Promise<Stream | undefined>;
}

export function tunnelsOf(hub: Hub): Tunnels {
  return hub.replica?.tunnels ?? hub.service(LocalTunnels);
}
