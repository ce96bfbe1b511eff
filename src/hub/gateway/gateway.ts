import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { Endpoint } from "../../mcp/downstream/endpoint.ts";
import type { ToolDefinition } from "../../mcp/tools.ts";
import type { Caller, CallerId } from "../access/caller.ts";
import { InFlight } from "../access/in-flight.ts";
import type { McpAddress } from "../access/scope.ts";
import { AccessWatcher } from "../access/watcher.ts";
import type { Hub, Service } from "../hub.ts";
import type { StoredServer } from "../registry/servers.ts";
import { toolsetBySlug } from "../registry/toolsets.ts";
import { settings } from "../store/settings.ts";
import { accessEnded, Binding } from "./binding.ts";
import { CallLog } from "./call-log.ts";
import { usableTools } from "./health/tool-watch.ts";
import type { GatewayStatus } from "./metrics.ts";
import { Pool } from "./pool.ts";
import { GatewayAccess, type UrlAccess } from "./server-access.ts";
import { requestAttributes } from "./steps/trace.ts";
import type { ToolsetServices } from "./toolsets/access.ts";
import { CatalogReader } from "./toolsets/catalog-reader.ts";
import { Feeds } from "./toolsets/feeds.ts";
import { logIfInactive } from "./turned-away.ts";

const tickMs = 500;
/** How often quiet streams get a comment. */
const ticksPerKeepAlive = 10;
const drainMs = 60_000;

/** Serves every server, toolset and folder at its MCP URL. */
export class Gateway implements Service {
  readonly #pool: Pool;
  readonly #toolsets: ToolsetServices;
  readonly #endpoint: Endpoint<UrlAccess>;
  readonly #timer = setInterval(() => this.#tick(), tickMs).unref();
  #ticks = 0;
  #followedRevision = -1;
  #following?: Promise<void>;

  constructor(private readonly hub: Hub) {
    this.#pool = new Pool(hub);
    this.#toolsets = {
      hub,
      pool: this.#pool,
      feeds: new Feeds(),
      catalogs: new CatalogReader(hub),
      accessTo: (caller, address) => this.#accessTo(caller, address),
    };
    this.#endpoint = new Endpoint({
      prefix: `${hub.replicaId}.`,
      maxSessions: () => this.#pool.settings.maxSessions,
      bytes: hub.service(InFlight).bytes,
      idleMs: () => this.#pool.settings.idleChildSeconds * 1000,
      ended: (session) => {
        this.#toolsets.feeds.sessionEnded(session.id);
        this.#pool.sessionEnded(session.id);
      },
    });
    // Start the call log now, so that old calls are pruned even if no new ones come.
    hub.service(CallLog);
    this.#watchAccess(hub.service(AccessWatcher));
  }

  /**
   * Answers an MCP request. `body` is a Failure if it could not be read. Throws a Failure if the caller may not use the
   * server.
   */
  async handle(request: Request, body: string | Failure, caller: CallerId, address: McpAddress): Promise<Response> {
    const { hub } = this;
    let access: UrlAccess;
    try {
      access = await this.#accessTo(caller, address);
    } catch (error) {
      await logIfInactive(hub, error, body, this.#pool.limits);
      throw error;
    }
    if (!hub.tracer) return this.#endpoint.handle(request, body, access);
    const { headers } = request;
    return hub.tracer.within(headers, requestAttributes(headers), () => this.#endpoint.handle(request, body, access));
  }

  /** What the server lists now, from all pages and whatever is pinned. Throws a Failure that says why not. */
  async liveTools(server: StoredServer, caller: Caller): Promise<ToolDefinition[]> {
    const { hub } = this;
    const binding = new Binding(hub, caller, server, hub.store.revision());
    await this.#readSettings();
    try {
      const pooled = await this.#pool.serverFor(binding);
      // Skip the restart backoff: the user may just have fixed the cause.
      pooled.supervisor.backoff.reset();
      if (pooled.home) pooled.home.skipsBackoff = true;
      const tools = await pooled.liveTools();
      await this.#toolsets.catalogs.read(binding, pooled);
      const definitions = usableTools(tools);
      for (const name of new Set(tools.keys()).difference(new Set(definitions.map(({ name }) => name)))) {
        hub.log.warn(`Skipped a tool of '${server.slug}' that has ${name ? `no input schema: ${name}` : "no name"}.`);
      }
      return definitions;
    } finally {
      await this.#pool.health.storeObservations();
    }
  }

  get pool(): Pool {
    return this.#pool;
  }

  status(): GatewayStatus {
    return { sessions: this.#endpoint.sessions.size, children: this.#pool.childCount, callsInFlight: this.#pool.calls };
  }

  /** Lets calls finish, and ends children. */
  async close(): Promise<void> {
    const endpoint = this.#endpoint;
    const reason = new Failure("network_error", "The hub is shutting down.", { instructions: "Try again shortly." });
    this.#pool.refuseWith(reason);
    for (const deadline = Date.now() + drainMs; Date.now() < deadline; await Bun.sleep(20)) {
      for (const access of endpoint.accesses()) endpoint.disconnect(access, reason, { callsMayFinish: true });
      // The port is closed, so a caller's input could only come by way of another replica.
      if (!this.hub.isReplica) endpoint.sessions.failInputRequests(reason);
      if (endpoint.unanswered === 0 && this.#pool.visitingCalls === 0) break;
    }
    clearInterval(this.#timer);
    for (const access of endpoint.accesses()) endpoint.disconnect(access, reason);
    await this.#following;
    await this.#toolsets.catalogs.close();
    await this.#pool.close();
  }

  #accessTo(caller: CallerId, address: McpAddress): Promise<UrlAccess> {
    const { hub } = this;
    const { slug } = address;
    // In lower case, or each spelling of one URL would take a place in the cache.
    const key = `access ${caller.tokenId ?? caller.userId} ${address.folderKey}/${slug ?? ""}`.toLowerCase();
    return hub.store.cached(key, async () => {
      const folderKey = address.folderKey.toLowerCase();
      await this.#readSettings();
      if (slug === undefined || (await toolsetBySlug(hub.store, folderKey, slug))) {
        return (await import("./toolsets/access.ts")).ToolsetAccess.find(this.#toolsets, caller, { folderKey, slug });
      }
      return new GatewayAccess(hub, this.#pool, await Binding.find(hub, caller, folderKey, slug));
    });
  }

  #watchAccess(watcher: AccessWatcher): void {
    const [endpoint, pool] = [this.#endpoint, this.#pool];
    // Calls and streams.
    watcher.watch({
      list: () => endpoint.accesses(),
      holderOf: (access) => access.caller,
      isAllowed: (access, holder) => access.isAllowed(holder),
      end(access) {
        endpoint.dropUnread(access);
        endpoint.disconnect(access, accessEnded());
      },
      onOutage(failure) {
        for (const access of endpoint.accesses()) endpoint.disconnect(access, failure);
      },
    });
    // Children, and sessions with remote servers.
    watcher.watch({
      list: () => pool.bindings(),
      holderOf: (binding) => binding.caller,
      isAllowed: (binding, holder) => binding.isAllowed(holder),
      end: (binding) => pool.release(binding),
    });
    // MCP sessions belong to the user, so they survive a revoked token.
    watcher.watch({
      list: () => endpoint.sessions.groups(),
      holderOf: ({ access }) => ({ userId: access.user }),
      isAllowed: ({ access }, holder) => access.keepsSessions(holder),
      end: (group) => endpoint.sessions.endGroup(group, accessEnded()),
    });
  }

  async #readSettings(): Promise<void> {
    this.#pool.settings = await settings(this.hub.store);
    this.hub.service(InFlight).settings = this.#pool.settings;
  }

  #tick(): void {
    if (++this.#ticks % ticksPerKeepAlive === 0) {
      this.#endpoint.keepAlive(tickMs * ticksPerKeepAlive);
      this.#endpoint.sessions.expire();
    }
    this.#pool.tidy();
    this.#following ??= this.#followChanges()
      .catch((error) => this.hub.log.debug(`Could not give running servers their new settings: ${messageOf(error)}`))
      .finally(() => {
        this.#following = undefined;
      });
  }

  async #followChanges(): Promise<void> {
    const revision = this.hub.store.revision();
    if (revision !== this.#followedRevision) {
      await this.#readSettings();
      await this.#pool.followChanges();
      this.#followedRevision = revision;
    }
    await this.#toolsets.feeds.announceChanges(revision);
  }
}
