// The home's side of a `PeerUpstream`. The steps have run on the replica that the caller reached, and do not run again.

import type { Call, Client } from "../../mcp/call.ts";
import { Cancellation } from "../../mcp/cancellation.ts";
import { failureReply } from "../../mcp/failures.ts";
import { Json } from "../../mcp/json.ts";
import type { Era } from "../../mcp/revisions.ts";
import type { Subscriber } from "../../mcp/upstream/subscribers.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import { type CallerId, currentCaller } from "../access/caller.ts";
import { accessEnded, Binding } from "../gateway/binding.ts";
import type { Pool } from "../gateway/pool.ts";
import type { PooledServer } from "../gateway/pooled-server.ts";
import { scrubbed } from "../gateway/steps/scrub.ts";
import type { Hub } from "../hub.ts";
import { currentServer } from "../registry/servers.ts";
import { Exchange, NotHome } from "./exchange.ts";

/** Another replica's request for a server whose home is here: one call, or a stream of notifications. */
export interface Visit {
  kind: "call" | "watch";
  serverId: string;
  homeId?: string;
  /** The tokens that use the server through that replica. It runs for as long as any token that used it is allowed. */
  callers: CallerId[];
  /** The server's era, as the sending replica knows it. */
  era?: Era;
  skipsBackoff?: boolean;
  /** The sending replica's `sharedRevision`. */
  revision: number;
}

/** Precedes a call, and says whose it is. */
export const clientNotice = "client";

export async function serveCall(hub: Hub, pool: Pool, stream: Stream, visit: Visit): Promise<void> {
  let client: Client;
  const cancellation = new Cancellation();
  stream.signal.addEventListener("abort", () => cancellation.cancel());
  const exchange: Exchange = new Exchange(stream, {
    notify(_, params) {
      client = clientIn(params);
    },
    async answer(method, params) {
      const pooled = await pooledFor(hub, pool, visit, client);
      if ((await pooled.describe()).era !== visit.era) throw new NotHome();
      const call: Call = {
        method,
        params,
        client,
        cancellation,
        notify: exchange.notify,
        ask: (request) => exchange.request(request.method, request.params, request.signal).catch(failureReply),
      };
      // Only this replica knows the tokens that a connection has given the server.
      return scrubbed(call, pooled.scrubber, (passed) => pooled.call(passed));
    },
    explain: (error) => hub.explain(error),
  });
  await exchange.ended;
}

export async function serveWatch(hub: Hub, pool: Pool, stream: Stream, visit: Visit): Promise<void> {
  let pooled: PooledServer | undefined;
  const exchange = new Exchange(stream, {
    notify: (_, params) => pooled?.subscribers.unsubscribe(subscriber, params.get("uri")?.string ?? ""),
    async answer(method, params) {
      pooled ??= await pooledFor(hub, pool, visit);
      if (method !== "describe") {
        const reply = await pooled.subscribers.subscribe(subscriber, params.get("uri")?.string ?? "");
        return reply.error ? { error: pooled.scrubber.json(reply.error) } : reply;
      }
      const description = await pooled.describe();
      if (!stream.signal.aborted) pooled.subscribers.add(subscriber);
      return { result: Json.of({ ...description }) };
    },
    explain: (error) => hub.explain(error),
  });
  const subscriber: Subscriber = {
    uris: new Set(),
    isListening: true,
    notify: exchange.notify,
    stopListening: () => stream.close(),
  };
  await exchange.ended;
  pooled?.subscribers.remove(subscriber);
}

async function pooledFor(hub: Hub, pool: Pool, visit: Visit, client?: Client): Promise<PooledServer> {
  const { driver } = hub.store;
  if ((driver.sharedRevision?.() ?? 0) < visit.revision) await driver.catchUp?.();
  let pooled: PooledServer | undefined;
  let failure: unknown = accessEnded();
  for (const caller of visit.callers) {
    const binding = await bindingOf(hub, caller, visit.serverId);
    if (!binding || binding.caller.hasExpired) continue;
    try {
      const own = await pool.serverFor(binding, undefined, client);
      // A caller may have moved to another upstream, as by signing in with a connection of their own.
      if (own.home?.id === visit.homeId) pooled = own;
      else failure = new NotHome();
    } catch (error) {
      failure = error;
    }
  }
  if (pool.isStopping) throw new NotHome();
  if (!pooled) throw failure;
  if (visit.skipsBackoff) pooled.supervisor.backoff.reset();
  // The sending replica may have read a newer record than this replica has.
  if (pooled.home?.isAway) await pooled.home.confirm({ now: true });
  // Forwarding the call again could loop, so the sending replica is made to look up the home again.
  if (pooled.home?.isAway && pooled.supervisor.upstream) throw new NotHome();
  return pooled;
}

/** An inactive server is allowed, since a refresh reads its tools too. */
function bindingOf(hub: Hub, callerId: CallerId, serverId: string): Promise<Binding | undefined> {
  const { store } = hub;
  return store.cached(`visitor ${callerId.tokenId ?? callerId.userId} ${serverId}`, async () => {
    const revision = store.revision();
    const [caller, server] = [await currentCaller(store, callerId), await currentServer(store, serverId)];
    return server && caller?.may("use", server.folderKey) ? new Binding(hub, caller, server, revision) : undefined;
  });
}

function clientIn(params: Json): Client {
  const [era, user, identity, logLevel] = ["era", "user", "identity", "logLevel"].map((key) => params.get(key)?.string);
  return {
    era,
    user,
    identity,
    logLevel,
    capabilities: params.get("capabilities"),
    info: params.get("info"),
  } as Client;
}
