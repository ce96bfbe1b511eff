import { setTimeout as sleep } from "node:timers/promises";
import { type Call, ownCall, ownInfo, type ServerDescription } from "../call.ts";
import type { Cancellation } from "../cancellation.ts";
import { silent } from "../failures.ts";
import { argumentHeaders, encodeHeaders, routingHeaders } from "../headers.ts";
import { Json } from "../json.ts";
import { codeOf, emptyResult, errorCodes, errorReply, type Reply, withMeta } from "../message.ts";
import { changingLists, metaKeys, modernVersion, withoutTasks } from "../revisions.ts";
import type { Connection, RequestOptions } from "./connection.ts";
import { ToolCache, type Tools } from "./tool-cache.ts";
import type { Upstream, UpstreamOwner } from "./upstream.ts";
import { orTimeout, startingMs } from "./upstream.ts";

/** Sends `server/discover`. Undefined if the server does not support our modern revision. */
export async function discover(connection: Connection): Promise<ServerDescription | undefined> {
  const { result } = await send(connection, ownCall("server/discover"), { silenceMs: startingMs(connection.limits) });
  if (!result?.get("supportedVersions")?.items.some((version) => version.string === modernVersion)) return undefined;
  const known = ["supportedVersions", "capabilities", "resultType", "ttlMs", "cacheScope"];
  return {
    era: "modern",
    info: result.get("_meta")?.get(metaKeys.serverInfo) ?? ownInfo,
    capabilities: result.get("capabilities") ?? Json.empty,
    rest: withMeta(result, { [metaKeys.serverInfo]: undefined }).with(
      Object.fromEntries(known.map((member) => [member, undefined])),
    ),
  };
}

/** A server of 2026-07-28. */
export class ModernUpstream implements Upstream {
  readonly tools = new ToolCache((call) => this.call(call));
  /** By resource URI, or `undefined` for the lists. */
  readonly #subscriptions = new Map<string | undefined, Cancellation>();

  private constructor(
    private readonly connection: Connection,
    readonly description: ServerDescription,
    private readonly owner: UpstreamOwner,
  ) {}

  static async start(
    connection: Connection,
    description: ServerDescription,
    owner: UpstreamOwner,
  ): Promise<ModernUpstream> {
    const upstream = new ModernUpstream(connection, description, owner);
    const lists = changingLists.filter(
      (list) => description.capabilities.get(list.capability)?.get("listChanged")?.isTrue,
    );
    const filter = Object.fromEntries(lists.map((list) => [list.filter, true]));
    if (lists.length > 0) await orTimeout(upstream.#listen(undefined, filter).catch(() => {}));
    return upstream;
  }

  async call(call: Call): Promise<Reply> {
    if (call.method !== "tools/call" || !this.connection.transport.takesHeaders) return send(this.connection, call);
    const attempt = async (listing: Promise<Tools>): Promise<Reply> => {
      const tool = (await listing.catch(() => undefined))?.get(call.params.get("name")?.string ?? "");
      return send(this.connection, call, { headers: argumentHeaders(tool, call.params) });
    };
    const reply = await attempt(this.tools.known());
    // A mismatch is refused before the tool runs, and means that its schema has changed.
    return codeOf(reply) === errorCodes.headerMismatch ? attempt(this.tools.current()) : reply;
  }

  async subscribe(uri: string): Promise<Reply> {
    if (!this.description.capabilities.get("resources")?.get("subscribe")?.isTrue) {
      return errorReply(errorCodes.methodNotFound, "The server does not support resource subscriptions.");
    }
    const { silenceMs } = this.connection.limits;
    const reply = await orTimeout(this.#listen(uri, { resourceSubscriptions: [uri] }), silenceMs);
    if (!reply?.result) this.unsubscribe(uri);
    if (reply) return reply;
    throw silent("subscriptions/listen", silenceMs);
  }

  unsubscribe(uri: string | undefined): void {
    this.#subscriptions.get(uri)?.cancel();
    this.#subscriptions.delete(uri);
  }

  close(): Promise<void> {
    for (const uri of this.#subscriptions.keys()) this.unsubscribe(uri);
    return this.connection.close();
  }

  /** Resolves when the server acknowledges or refuses. A stream that breaks after that is opened again. */
  #listen(key: string | undefined, notifications: object): Promise<Reply> {
    this.unsubscribe(key);
    const { promise, resolve, reject } = Promise.withResolvers<Reply>();
    let acknowledged = false;
    let failures = 0;
    const notify = (method: string, params: Json): void => {
      if (method !== "notifications/subscriptions/acknowledged") this.owner.announce(method, params);
      acknowledged = true;
      failures = 0;
      resolve(emptyResult);
    };
    const call = { ...ownCall("subscriptions/listen", Json.of({ notifications })), notify };
    this.#subscriptions.set(key, call.cancellation);
    const keepOpen = async (): Promise<void> => {
      do {
        await send(this.connection, call, { silenceMs: Number.POSITIVE_INFINITY }).then(resolve, reject);
        await sleep(Math.min(500 * 2 ** failures++, 30_000), undefined, { signal: call.cancellation.signal });
      } while (acknowledged && this.connection.isOpen);
    };
    keepOpen().catch(() => {});
    return promise;
  }
}

function send(connection: Connection, call: Call, options: RequestOptions = {}): Promise<Reply> {
  const { method, client } = call;
  const params = withMeta(call.params, {
    [metaKeys.version]: modernVersion,
    [metaKeys.capabilities]: client.era === "legacy" ? withoutTasks(client.capabilities) : client.capabilities,
    [metaKeys.clientInfo]: client.info,
    // A legacy client expects logs without asking for them.
    [metaKeys.logLevel]: client.logLevel ?? (client.era === "legacy" ? "info" : undefined),
  });
  const headers = connection.transport.takesHeaders
    ? encodeHeaders({ "mcp-protocol-version": modernVersion, ...routingHeaders(method, params), ...options.headers })
    : undefined;
  return connection.request({ ...call, params }, { ...options, headers });
}
