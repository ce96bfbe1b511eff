import type { TunnelStatus } from "../../api/routes/tunnels.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import type { Tunnels } from "../tunnels/tunnels.ts";
import type { PeerRequest } from "./peer-requests.ts";
import type { Peers } from "./peers.ts";

/** The tunnels of all replicas. Each knows only its own, so there is no record that could outlive a connection. */
export class SharedTunnels implements Tunnels {
  constructor(
    private readonly local: Tunnels,
    private readonly peers: Peers,
  ) {}

  async list(): Promise<Map<string, TunnelStatus>> {
    const own = [...(await this.local.list())].map(([name, status]) => ({ name, status }));
    return new Map([...own, ...(await this.#elsewhere())].sort(byAge).map(({ name, status }) => [name, status]));
  }

  async open(name: string, request: unknown): Promise<Stream | undefined> {
    const own = await this.local.open(name, request);
    if (own) return own;
    const newest = (await this.#elsewhere()).sort(byAge).findLast((other) => other.name === name);
    const link = newest && (await this.peers.tunnelTo(newest.replicaId));
    return link?.open({ kind: "tunnel", name, request } satisfies PeerRequest);
  }

  async #elsewhere(): Promise<{ replicaId: string; name: string; status: TunnelStatus }[]> {
    return (await this.peers.reports()).flatMap(({ id, report }) =>
      (report?.tunnels ?? []).map(([name, status]) => ({ replicaId: id, name, status })),
    );
  }
}

function byAge(a: { status: TunnelStatus }, b: { status: TunnelStatus }): number {
  return Date.parse(a.status.connectedAt) - Date.parse(b.status.connectedAt);
}
