import type { ReplicaStatus } from "../../api/routes/gateway.ts";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { requestOver } from "../../net/tunnel/relay.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import type { Tunnel } from "../../net/tunnel/tunnel.ts";
import type { Caller } from "../access/caller.ts";
import { Gateway, type GatewayStatus } from "../gateway/gateway.ts";
import type { Hub, Service } from "../hub.ts";
import { LocalTunnels } from "../tunnels/local.ts";
import { holderOf } from "./affinity.ts";
import { randomText } from "./cipher.ts";
import { admitPeer, type PeerLink } from "./link.ts";
import { type Errand, type McpErrand, reportOf, runErrand } from "./peer-requests.ts";
import { Peers } from "./peers.ts";
import { enrol, leaseMs, withdraw } from "./roster.ts";
import { SharedTunnels } from "./tunnels.ts";

const drainMs = 60_000;

/** Makes a serving hub one of several on the same database. */
export class Replica implements Service {
  /** Calls that are finishing may be passing through it. */
  readonly closesLast = true;
  readonly tunnels: SharedTunnels;
  readonly #secret = randomText();
  readonly #peers: Peers;
  readonly #admitted = new Set<PeerLink>();
  /** The streams of forwarded calls, in either direction. */
  readonly #calls = new Set<Stream>();
  #url = "";
  #heart?: Timer;
  #beat?: Promise<void>;

  constructor(private readonly hub: Hub) {
    this.#peers = new Peers(hub);
    this.tunnels = new SharedTunnels(hub.service(LocalTunnels), this.#peers);
  }

  /** Tells the others that this replica is at `url`, for as long as it runs. */
  async join(url: string): Promise<void> {
    const { hub } = this;
    const self = { id: hub.replicaId, url, secret: this.#secret };
    this.#url = url;
    await enrol(hub, self);
    const beat = (): void => {
      this.#beat ??= enrol(hub, self)
        .catch((error) => hub.log.debug(`Could not renew this replica's lease: ${messageOf(error)}`))
        .then(() => this.#peers.reconnect())
        .finally(() => {
          this.#beat = undefined;
        });
    };
    this.#heart = setInterval(beat, leaseMs / 5).unref();
    beat();
  }

  /** Takes another replica's link. */
  admit(request: Request): Response {
    const accept = (stream: Stream, errand: unknown): Promise<void> => {
      if ((errand as Errand).kind === "mcp") this.#track(stream);
      return runErrand(this.hub, stream, errand as Errand);
    };
    admitPeer(request, this.#secret, accept, (link) => {
      this.#admitted.add(link);
      void link.tunnel.lost.then(() => this.#admitted.delete(link));
    });
    return new Response(null, { status: 204 });
  }

  /** Serves an MCP request where its session or held call is. If that replica is gone, the gateway here knows neither. */
  async handle(request: Request, caller: Caller, folderKey: string, slug: string): Promise<Response> {
    const gateway = this.hub.service(Gateway);
    const holder = await holderOf(request, gateway.pool.limits);
    const link = holder && holder !== this.hub.replicaId && (await this.#peers.tunnelTo(holder));
    if (!link) return (await gateway.admit(caller, folderKey, slug))(request);
    const { userId, tokenId, expiresAt } = caller;
    return this.#forward(link, request, { kind: "mcp", caller: { userId, tokenId, expiresAt }, folderKey, slug });
  }

  async status(): Promise<GatewayStatus & { replicas: ReplicaStatus[] }> {
    const own = { id: this.hub.replicaId, url: this.#url, report: await reportOf(this.hub) };
    const replicas = [own, ...(await this.#peers.reports())].map(({ id, url, report }) => {
      const { sessions = 0, children = 0, callsInFlight = 0 } = report ?? {};
      return { id, url, isReachable: report !== undefined, sessions, children, callsInFlight };
    });
    const sum = (count: keyof GatewayStatus): number => replicas.reduce((total, replica) => total + replica[count], 0);
    return { sessions: sum("sessions"), children: sum("children"), callsInFlight: sum("callsInFlight"), replicas };
  }

  async close(): Promise<void> {
    clearInterval(this.#heart);
    await this.#beat;
    await withdraw(this.hub).catch(() => undefined);
    for (const deadline = Date.now() + drainMs; this.#calls.size > 0 && Date.now() < deadline; ) await Bun.sleep(20);
    for (const link of this.#admitted) link.close();
    await this.#peers.close();
  }

  async #forward(link: Tunnel, request: Request, errand: Omit<McpErrand, "head">): Promise<Response> {
    const { url, method, headers, body, signal } = request;
    const isStanding = method === "GET" || headers.get("mcp-method") === "subscriptions/listen";
    const open = async (head: unknown): Promise<Stream> => {
      const stream = link.open({ ...errand, head });
      if (!isStanding) this.#track(stream);
      return stream;
    };
    try {
      return await requestOver(open, { url: new URL(url), method, headers, body: body ?? undefined, signal });
    } catch (cause) {
      // Not a 404, on which a client would repeat a call that may have run.
      throw new Failure("network_error", "The replica that had this request went away before it answered.", {
        instructions: "Check whether the call took effect, then start a new MCP session.",
        cause,
      });
    }
  }

  #track(stream: Stream): void {
    this.#calls.add(stream);
    void stream.closed.then(() => this.#calls.delete(stream));
  }
}
