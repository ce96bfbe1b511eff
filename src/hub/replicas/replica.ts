import { networkInterfaces } from "node:os";
import { sql } from "kysely";
import type { RunningChild } from "../../api/routes/children.ts";
import type { ReplicaStatus } from "../../api/routes/gateway.ts";
import { deepestNesting } from "../../api/settings.ts";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { parseJson } from "../../mcp/message.ts";
import { requestOver } from "../../net/tunnel/relay.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import type { Tunnel } from "../../net/tunnel/tunnel.ts";
import type { CallerId } from "../access/caller.ts";
import { InFlight } from "../access/in-flight.ts";
import type { McpAddress } from "../access/scope.ts";
import { Children } from "../gateway/children/children.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { GatewayStatus } from "../gateway/metrics.ts";
import type { Pool } from "../gateway/pool.ts";
import type { Hub, Service } from "../hub.ts";
import type { Store } from "../store/store.ts";
import { LocalTunnels } from "../tunnels/tunnels.ts";
import { randomText } from "./cipher.ts";
import { RecordedHome } from "./homes.ts";
import { acceptLink, type PeerLink } from "./link.ts";
import { answerPeer, type McpPeerRequest, type PeerRequest, reportOf } from "./peer-requests.ts";
import { Peers } from "./peers.ts";
import { leaseMs, registerReplica, unregisterReplica } from "./records.ts";
import { SharedTunnels } from "./tunnels.ts";
import { serveCall, serveWatch, type Visit } from "./visits.ts";

const drainMs = 60_000;

/** Makes a serving hub one of several on the same database. */
export class Replica implements Service {
  /** Calls that are finishing may be passing through it. */
  readonly closesLast = true;
  readonly #secret = randomText();
  readonly #peers: Peers;
  /** Kept here, since the hub drops its gateway at shutdown while other replicas may still send calls. */
  readonly #pool: Pool;
  readonly #accepted = new Set<PeerLink>();
  /** How many forwarded calls are under way, in either direction. */
  #calls = 0;
  #url = "";
  #heartbeatTimer?: Timer;
  #heartbeat?: Promise<void>;

  constructor(private readonly hub: Hub) {
    this.#peers = new Peers(hub);
    this.#pool = hub.service(Gateway).pool;
    this.#pool.homeOf = (key, pooled) => new RecordedHome(hub, this.#peers, key, pooled);
    const local = hub.service(LocalTunnels);
    local.acrossReplicas = new SharedTunnels(local, this.#peers);
  }

  /** Tells the others that this replica is at `url`, for as long as it runs. */
  async join(url: string): Promise<void> {
    const { hub } = this;
    const self = { id: hub.replicaId, url, secret: this.#secret };
    this.#url = url;
    await registerReplica(hub.store, self);
    const heartbeat = (): void => {
      this.#heartbeat ??= registerReplica(hub.store, self)
        .catch((error) => hub.log.debug(`Could not renew this replica's lease: ${messageOf(error)}`))
        .then(() => this.#peers.reconnect())
        .finally(() => {
          this.#heartbeat = undefined;
        });
    };
    this.#heartbeatTimer = setInterval(heartbeat, leaseMs / 5).unref();
    heartbeat();
  }

  /** Takes another replica's link. */
  acceptPeer(request: Request): Response {
    const accept = (stream: Stream, asked: unknown): Promise<void> => {
      const { kind } = asked as PeerRequest | Visit;
      if (kind === "mcp" || kind === "call") this.#track(stream);
      if (kind === "call") return this.#pool.hosting(serveCall(this.hub, this.#pool, stream, asked as Visit));
      if (kind === "watch") return serveWatch(this.hub, this.#pool, stream, asked as Visit);
      return answerPeer(this.hub, stream, asked as PeerRequest);
    };
    acceptLink(request, this.#secret, accept, (link) => {
      this.#accepted.add(link);
      void link.tunnel.lost.then(() => this.#accepted.delete(link));
    });
    return new Response(null, { status: 204 });
  }

  /**
   * Serves an MCP request on the replica that has its session or waiting call. If that replica is gone, the local
   * gateway answers that it is unknown.
   */
  async handle(request: Request, body: string | Failure, caller: CallerId, server: McpAddress): Promise<Response> {
    const gateway = this.hub.service(Gateway);
    if (typeof body !== "string") return gateway.handle(request, body, caller, server);
    using hold = this.hub.service(InFlight).hold(caller);
    hold.resize(body.length);
    const owner = await owningReplica(request, body);
    const link = owner && owner !== this.hub.replicaId && (await this.#peers.tunnelTo(owner));
    if (!link) {
      // The gateway counts it from here on.
      hold.release();
      return gateway.handle(request, body, caller, server);
    }
    const { userId, tokenId } = caller;
    return await this.#forward(link, request, body, { kind: "mcp", caller: { userId, tokenId }, server });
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

  async children(): Promise<RunningChild[]> {
    return (await Promise.all([this.hub.service(Children).list(), this.#peers.children()])).flat();
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeatTimer);
    await this.#heartbeat;
    await unregisterReplica(this.hub.store, this.hub.replicaId).catch(() => undefined);
    for (const deadline = Date.now() + drainMs; this.#calls > 0 && Date.now() < deadline; ) await Bun.sleep(20);
    for (const link of this.#accepted) link.close();
    await this.#peers.close();
  }

  async #forward(link: Tunnel, request: Request, body: string, asked: Omit<McpPeerRequest, "head">): Promise<Response> {
    const { url, method, headers, signal } = request;
    const isNotificationStream = method === "GET" || headers.get("mcp-method") === "subscriptions/listen";
    const open = async (head: unknown): Promise<Stream> => {
      const stream = link.open({ ...asked, head });
      if (!isNotificationStream) this.#track(stream);
      return stream;
    };
    try {
      return await requestOver(open, {
        url: new URL(url),
        method,
        headers: headers.toJSON() as Record<string, string>,
        body: method === "POST" ? body : undefined,
        signal,
      });
    } catch (cause) {
      // Not a 404, on which a client would repeat a call that may have run.
      throw new Failure("network_error", "The replica that had this request went away before it answered.", {
        instructions: "Check whether the call took effect, then start a new MCP session.",
        cause,
      });
    }
  }

  #track(stream: Stream): void {
    this.#calls++;
    void stream.closed.then(() => this.#calls--);
  }
}

/** The replica that holds what an MCP request continues: its session, or a call that waits for the caller's input. */
async function owningReplica({ headers }: Request, body: string): Promise<string | undefined> {
  const handle = headers.get("mcp-session-id") ?? (await requestStateIn(body));
  return handle && /^([\da-f]{8})\./.exec(handle)?.[1];
}

async function requestStateIn(body: string): Promise<string | undefined> {
  if (!body.includes('"requestState"')) return undefined;
  try {
    return (await parseJson(body, { nesting: deepestNesting })).get("params")?.get("requestState")?.string;
  } catch {
    // The gateway tells the caller what is wrong with it.
    return undefined;
  }
}

/** The address to advertise when listening on all interfaces: the one from which this replica reaches the database. */
export async function outwardAddress(store: Store): Promise<string> {
  const { rows } = await sql<{ address: string | null }>`select host(inet_client_addr()) as address`.execute(store.db);
  const own = Object.values(networkInterfaces()).flatMap(
    (addresses) => addresses?.filter(({ internal }) => !internal) ?? [],
  );
  // Through a pooler or NAT, or on its own machine, the database sees an address that is of no use.
  const chosen = own.find(({ address }) => address === rows[0]?.address) ?? own.find(({ family }) => family === "IPv4");
  return chosen?.address ?? "127.0.0.1";
}
