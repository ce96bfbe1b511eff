import { type Call, type ServerDescription, unsupported } from "../../mcp/call.ts";
import { stopped } from "../../mcp/failures.ts";
import { Json } from "../../mcp/json.ts";
import type { Reply } from "../../mcp/message.ts";
import { ToolCache } from "../../mcp/upstream/tool-cache.ts";
import type { Upstream, UpstreamOwner } from "../../mcp/upstream/upstream.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import type { Tunnel } from "../../net/tunnel/tunnel.ts";
import type { PooledServer } from "../gateway/pooled-server.ts";
import type { Hub } from "../hub.ts";
import { Exchange, NotHome } from "./exchange.ts";
import { clientNotice, type Visit } from "./visits.ts";

/** A user may have a token for each of many machines. */
const maxCallers = 50;

/**
 * A server that another replica runs. Each call has a stream of its own, after it has passed the steps here. One more
 * stream carries subscriptions and the notifications that belong to no call.
 */
export class PeerUpstream implements Upstream {
  readonly tools = new ToolCache((call) => this.call(call));
  readonly #streams = new Set<Stream>();
  readonly #stream: Stream;
  readonly #notices: Exchange;
  description!: ServerDescription;

  private constructor(
    private readonly hub: Hub,
    private readonly tunnel: Tunnel,
    private readonly pooled: PooledServer,
    private readonly owner: UpstreamOwner,
  ) {
    this.#stream = this.#visit("watch");
    this.#notices = new Exchange(this.#stream, {
      notify: (method, params) => owner.announce(method, params),
      answer: async (method) => unsupported(method),
      explain: (error) => hub.explain(error),
    });
    owner.signal.addEventListener("abort", () => void this.close());
  }

  /** Undefined if that replica is stopping or gone. Throws a Failure if it cannot start the server. */
  static async open(
    hub: Hub,
    tunnel: Tunnel,
    pooled: PooledServer,
    owner: UpstreamOwner,
  ): Promise<PeerUpstream | undefined> {
    owner.signal.throwIfAborted();
    const upstream = new PeerUpstream(hub, tunnel, pooled, owner);
    try {
      const { result = Json.empty } = await upstream.#notices.request("describe", Json.empty);
      const [info, capabilities, rest] = ["info", "capabilities", "rest"].map((name) => result.get(name));
      upstream.description = { era: result.get("era")?.string, info, capabilities, rest } as ServerDescription;
    } catch (error) {
      owner.signal.throwIfAborted();
      if (error instanceof NotHome || !(await upstream.#stream.closed)) return undefined;
      throw error;
    }
    void upstream.#notices.ended.then(() => owner.ended());
    return upstream;
  }

  async call(call: Call): Promise<Reply> {
    const { client, cancellation } = call;
    cancellation.throwIfCancelled();
    if (this.#stream.signal.aborted) throw new NotHome();
    const stream = this.#visit("call", client.user);
    const exchange = new Exchange(stream, {
      notify: call.notify,
      answer: (method, params, signal) => call.ask({ method, params, signal }),
      explain: (error) => this.hub.explain(error),
    });
    cancellation.onCancel = () => stream.close();
    try {
      const { era, capabilities, info, logLevel } = client;
      const identity = `${this.hub.replicaId} ${numberOf(client.identity)}`;
      exchange.notify(clientNotice, Json.of({ era, user: client.user, identity, capabilities, info, logLevel }));
      return await exchange.request(call.method, call.params);
    } catch (error) {
      throw cancellation.reason ?? (this.owner.signal.aborted ? stopped() : error);
    } finally {
      cancellation.onCancel = undefined;
      exchange.finish();
    }
  }

  subscribe(uri: string): Promise<Reply> {
    if (this.#stream.signal.aborted) return Promise.reject(new NotHome());
    return this.#notices.request("resources/subscribe", Json.of({ uri }));
  }

  unsubscribe(uri: string): void {
    this.#notices.notify("resources/unsubscribe", Json.of({ uri }));
  }

  async close(): Promise<void> {
    for (const stream of this.#streams) stream.close();
  }

  /** `user` is empty for the gateway's own requests, which any of the server's callers may stand for. */
  #visit(kind: Visit["kind"], user = ""): Stream {
    const callers = [...this.pooled.bindings.values()]
      .filter(({ caller }) => !user || caller.userId === user)
      .sort((a, b) => b.revision - a.revision)
      .slice(0, maxCallers)
      .map(({ caller: { userId, tokenId } }) => ({ userId, tokenId }));
    const { serverId, home } = this.pooled;
    const era = this.description?.era;
    const stream = this.tunnel.open({
      kind,
      serverId,
      homeId: home?.id,
      callers,
      era,
      skipsBackoff: home?.skipsBackoff,
      revision: this.hub.store.driver.sharedRevision?.() ?? 0,
    } satisfies Visit);
    if (home) home.skipsBackoff = false;
    this.#streams.add(stream);
    void stream.closed.then(() => this.#streams.delete(stream));
    return stream;
  }
}

const numbers = new WeakMap<object, number>();
let lastNumber = 0;

/** Stands for a client's identity, so that the home can tell whose call a server's request belongs to. */
function numberOf(identity: unknown): number {
  return identity instanceof Object ? numbers.getOrInsertComputed(identity, () => ++lastNumber) : 0;
}
