import type { Upstream, UpstreamOwner } from "../../mcp/upstream/upstream.ts";
import { orTimeout } from "../../mcp/upstream/upstream.ts";
import type { Home, PooledServer } from "../gateway/pooled-server.ts";
import type { Hub } from "../hub.ts";
import { PeerUpstream } from "./peer-upstream.ts";
import type { Peers } from "./peers.ts";
import { claimHome, recordedHome } from "./records.ts";

/** How long the record is trusted. A replica that hung finds out on its next call that another has taken over. */
const trustMs = 2000;
/** A call does not wait longer than this for a database that is away. */
const lookupMs = 500;
const claimMs = 3000;

/**
 * The one replica that runs a pooled server. The first to need it claims it in the database, and keeps it for as long
 * as it lives. Whoever finds that replica gone, or stopping, takes over.
 */
export class RecordedHome implements Home {
  readonly id: string;
  /** Where the last upstream was opened. */
  #replicaId?: string;
  #checkedAt = 0;
  #check?: Promise<void>;

  constructor(
    private readonly hub: Hub,
    private readonly peers: Peers,
    key: string,
    private readonly pooled: PooledServer,
  ) {
    // The key may be derived from credentials.
    this.id = Bun.CryptoHasher.hash("sha256", key, "base64url");
  }

  get isAway(): boolean {
    return this.#replicaId !== undefined && this.#replicaId !== this.hub.replicaId;
  }

  async open(owner: UpstreamOwner): Promise<Upstream | undefined> {
    const { store, replicaId: self } = this.hub;
    const gone: string[] = [];
    let home = this.#replicaId;
    this.#replicaId = undefined;
    for (;;) {
      // Without the database, the last known home is tried, and then this replica.
      const claim = claimHome(store, this.id, self, gone).catch(() => undefined);
      home = (await orTimeout(claim, claimMs)) ?? (home && !gone.includes(home) ? home : self);
      const tunnel = home === self ? undefined : await this.peers.tunnelTo(home);
      const upstream = tunnel && (await PeerUpstream.open(this.hub, tunnel, this.pooled, owner));
      if (upstream || home === self) {
        this.#replicaId = home;
        this.#checkedAt = Date.now();
        return upstream;
      }
      gone.push(home);
    }
  }

  confirm({ now = false } = {}): Promise<void> | undefined {
    if (!this.pooled.supervisor.upstream || (!now && Date.now() - this.#checkedAt < trustMs)) return undefined;
    this.#check ??= orTimeout(this.#retireIfMoved(), lookupMs).finally(() => {
      this.#checkedAt = Date.now();
      this.#check = undefined;
    });
    return this.#check;
  }

  async #retireIfMoved(): Promise<void> {
    const { store, replicaId: self } = this.hub;
    const { supervisor } = this.pooled;
    const { upstream } = supervisor;
    const home = await recordedHome(store, this.id).catch(() => undefined);
    if (!home || home === this.#replicaId) return;
    // Replicas that cannot reach each other keep a child each, rather than take it from each other for ever.
    const isReachable = home === self || (await this.peers.tunnelTo(home));
    if (isReachable && supervisor.upstream === upstream) void supervisor.retire();
  }
}
