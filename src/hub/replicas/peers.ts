import type { RunningChild } from "../../api/routes/children.ts";
import { messageOf } from "../../diagnostics/failure.ts";
import type { Tunnel } from "../../net/tunnel/tunnel.ts";
import type { Hub } from "../hub.ts";
import { dialPeer, type PeerLink } from "./link.ts";
import type { PeerRequest, Report } from "./peer-requests.ts";
import { otherReplicas, type ReplicaRecord } from "./records.ts";

interface PeerReport {
  id: string;
  url: string;
  /** Missing if the replica cannot be reached. */
  report?: Report;
}

/** This replica's links to the others. They outlast an outage of the database. */
export class Peers {
  #lastKnown: ReplicaRecord[] = [];
  /** A failure stays here until `reconnect` mends it, so that no request waits a second time for a dead replica. */
  readonly #links = new Map<string, Promise<PeerLink | undefined>>();

  constructor(private readonly hub: Hub) {}

  /** Undefined if that replica is gone. */
  async tunnelTo(id: string): Promise<Tunnel | undefined> {
    if (this.#links.has(id)) return (await this.#links.get(id))?.tunnel;
    const peer = (await this.#readPeers()).find((other) => other.id === id);
    return peer && (await this.#linkTo(peer))?.tunnel;
  }

  async reports(): Promise<PeerReport[]> {
    const ask = async (peer: ReplicaRecord): Promise<PeerReport> => ({
      id: peer.id,
      url: peer.url,
      report: await this.#ask<Report>(peer, { kind: "report" }),
    });
    return Promise.all((await this.#readPeers()).map(ask));
  }

  /** Those of a replica that cannot be reached are missing. */
  async children(): Promise<RunningChild[]> {
    const lists = (await this.#readPeers()).map((peer) => this.#ask<RunningChild[]>(peer, { kind: "children" }));
    return (await Promise.all(lists)).flatMap((list) => list ?? []);
  }

  /** Links to every live replica, so that a wrong address is in the log before any request suffers from it. */
  async reconnect(): Promise<void> {
    const peers = await this.#readPeers();
    const mend = async (peer: ReplicaRecord): Promise<void> => {
      if (await this.#linkTo(peer)) return;
      const link = await this.#dial(peer).catch(() => undefined);
      if (link) this.#links.set(peer.id, Promise.resolve(link));
    };
    await Promise.all(peers.map(mend));
    for (const [id, link] of this.#links) {
      if (!peers.some((peer) => peer.id === id) && !(await link)) this.#links.delete(id);
    }
  }

  async close(): Promise<void> {
    for (const link of await Promise.all(this.#links.values())) link?.close();
  }

  async #ask<Answer>(peer: ReplicaRecord, request: PeerRequest): Promise<Answer | undefined> {
    return (await (await this.#linkTo(peer))?.tunnel.open(request).answered) as Answer | undefined;
  }

  async #readPeers(): Promise<ReplicaRecord[]> {
    this.#lastKnown = await otherReplicas(this.hub.store, this.hub.replicaId).catch(() => this.#lastKnown);
    return this.#lastKnown;
  }

  #linkTo(peer: ReplicaRecord): Promise<PeerLink | undefined> {
    const { id, url } = peer;
    const link =
      this.#links.get(id) ??
      this.#dial(peer).catch((error) => {
        this.hub.log.warn(
          `Cannot reach replica ${id} at ${url}: ${messageOf(error)}. If it runs, give it an --advertise-url.`,
        );
        return undefined;
      });
    this.#links.set(id, link);
    return link;
  }

  async #dial(peer: ReplicaRecord): Promise<PeerLink> {
    const link = await dialPeer(peer);
    void link.tunnel.lost.then(() => this.#links.delete(peer.id));
    return link;
  }
}
