import { setTimeout as sleep } from "node:timers/promises";
import { type Call, ownCall, ownInfo, type ServerDescription } from "../call.ts";
import type { Cancellation } from "../cancellation.ts";
import { silent } from "../failures.ts";
import { annotationProblem, argumentHeaders, encodeHeaders, routingHeaders } from "../headers.ts";
import { Json } from "../json.ts";
import { codeOf, emptyResult, errorCodes, errorReply, type Reply, withMeta } from "../message.ts";
import { changingLists, metaKeys, modernVersion, withoutTasks } from "../revisions.ts";
import { VersionRefused } from "../transports/remote.ts";
import type { Connection, RequestOptions } from "./connection.ts";
import { ToolCache, type Tools } from "./tool-cache.ts";
import type { Upstream, UpstreamOwner } from "./upstream.ts";
import { orTimeout, startingMs } from "./upstream.ts";

/** Sends `server/discover`. Undefined if the server does not support our modern revision. */
export async function discover(connection: Connection): Promise<ServerDescription | undefined> {
  const ask = (): Promise<Reply> =>
    send(connection, ownCall("server/discover"), { silenceMs: startingMs(connection.limits) });
  const { result } = await ask().catch((error) => {
    // A server may refuse a version that it lists, as during an upgrade behind a balancer. It is modern all the same.
    if (error instanceof VersionRefused && error.supported.includes(modernVersion)) return ask();
    throw error;
  });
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
  /** Why each tool that is left out of the list is, by name. */
  readonly #invalidTools = new Map<string, string>();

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
    if (!this.connection.transport.takesHeaders) return send(this.connection, call);
    if (call.method === "tools/list") return this.#withoutInvalidTools(await send(this.connection, call));
    if (call.method !== "tools/call") return send(this.connection, call);
    const name = call.params.get("name")?.string ?? "";
    const attempt = async (listing: Promise<Tools>): Promise<Reply> => {
      const tool = (await listing.catch(() => undefined))?.get(name);
      const problem = this.#invalidTools.get(name);
      if (problem) return errorReply(errorCodes.invalidParams, `The server's tool '${name}' is invalid: ${problem}.`);
      return send(this.connection, call, { headers: argumentHeaders(tool, call.params) });
    };
    const reply = await attempt(this.#invalidTools.has(name) ? this.tools.current() : this.tools.known());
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

  #withoutInvalidTools(reply: Reply): Reply {
    const { result } = reply;
    if (!result || (this.#invalidTools.size === 0 && !result.text.includes("x-mcp-header"))) return reply;
    const listed = result.get("tools")?.items ?? [];
    const tools = listed.filter((tool) => {
      const [name, problem] = [tool.get("name")?.string ?? "", annotationProblem(tool)];
      if (!problem) this.#invalidTools.delete(name);
      else if (!this.#invalidTools.has(name)) this.owner.log.warn(`The tool '${name}' is left out: ${problem}.`);
      if (problem) this.#invalidTools.set(name, problem);
      return !problem;
    });
    return tools.length === listed.length ? reply : { result: result.with({ tools }) };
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
    [metaKeys.clientInfo]: client.info ?? ownInfo,
    // A legacy client expects logs without asking for them.
    [metaKeys.logLevel]: client.logLevel ?? (client.era === "legacy" ? "info" : undefined),
  });
  const headers = connection.transport.takesHeaders
    ? encodeHeaders({ "mcp-protocol-version": modernVersion, ...routingHeaders(method, params), ...options.headers })
    : undefined;
  return connection.request({ ...call, params }, { ...options, headers });
}
