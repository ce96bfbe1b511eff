import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { Endpoint } from "../../mcp/downstream/endpoint.ts";
import type { ToolDefinition } from "../../mcp/tools.ts";
import type { Caller, CallerId } from "../access/caller.ts";
import { InFlight } from "../access/in-flight.ts";
import { AccessWatcher } from "../access/watcher.ts";
import type { Hub, Service } from "../hub.ts";
import { currentServer, type StoredServer } from "../registry/servers.ts";
import { settings } from "../store/settings.ts";
import { accessEnded, Binding } from "./binding.ts";
import { CallLog } from "./call-log.ts";
import { usable } from "./health/tool-watch.ts";
import type { GatewayStatus } from "./metrics.ts";
import { Pool } from "./pool.ts";
import { GatewayAccess } from "./server-access.ts";
import { requestAttributes } from "./steps/trace.ts";

/** A server, as its `mcpUrl` names it. */
export interface ServerAddress {
  folderKey: string;
  slug: string;
}

const tickMs = 500;
/** How often quiet streams get a comment. */
const ticksPerKeepAlive = 10;
const drainMs = 60_000;

/** Serves every server at its `mcpUrl`. */
export class Gateway implements Service {
  readonly #pool: Pool;
  readonly #endpoint: Endpoint<GatewayAccess>;
  readonly #timer = setInterval(() => this.#tick(), tickMs).unref();
  #ticks = 0;
  #followedRevision = -1;
  #following?: Promise<void>;

  constructor(private readonly hub: Hub) {
    this.#pool = new Pool(hub);
    this.#endpoint = new Endpoint({
      prefix: `${hub.replicaId}.`,
      maxSessions: () => this.#pool.settings.maxSessions,
      bytes: hub.service(InFlight).bytes,
      idleMs: () => this.#pool.settings.idleChildSeconds * 1000,
      ended: (session) => this.#pool.sessionEnded(session.id),
    });
    // Start the call log now, so that old calls are pruned even if no new ones come.
    hub.service(CallLog);
    this.#watchAccess(hub.service(AccessWatcher));
  }

  /**
   * Answers an MCP request. `body` is a Failure if it could not be read. Throws a Failure if the caller may not use the
   * server.
   */
  async handle(request: Request, body: string | Failure, caller: CallerId, server: ServerAddress): Promise<Response> {
    const { hub } = this;
    // In lower case, or each spelling of one URL would take a place in the cache.
    const key = `access ${caller.tokenId ?? caller.userId} ${server.folderKey}/${server.slug}`.toLowerCase();
    const access = await hub.store.cached(key, async () => {
      const binding = await Binding.find(hub, caller, server.folderKey.toLowerCase(), server.slug);
      await this.#readSettings();
      return new GatewayAccess(hub, this.#pool, binding);
    });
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
      const definitions = usable(tools);
      for (const name of new Set(tools.keys()).difference(new Set(definitions.map(({ name }) => name)))) {
        hub.log.warn(`Skipped a tool of '${server.slug}' that has ${name ? `no input schema: ${name}` : "no name"}.`);
      }
      return definitions;
    } finally {
      await this.#pool.health.flush();
    }
  }

  get pool(): Pool {
    return this.#pool;
  }

  status(): GatewayStatus {
    return { sessions: this.#endpoint.sessions.size, children: this.#pool.children, callsInFlight: this.#pool.calls };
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
    await this.#pool.close();
  }

  #watchAccess(watcher: AccessWatcher): void {
    const [endpoint, pool] = [this.#endpoint, this.#pool];
    // Calls and streams.
    watcher.watch({
      list: () => endpoint.accesses(),
      holderOf: ({ binding }) => binding.caller,
      isAllowed: ({ binding }, holder) => binding.isAllowed(holder),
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
    // MCP sessions belong to the user, so they survive a revoked token. They also survive while the server is inactive.
    watcher.watch({
      list: () => endpoint.sessions.groups(),
      holderOf: ({ access }) => ({ userId: access.user }),
      isAllowed: async ({ access: { binding } }, holder) =>
        holder.may("use", binding.server.folderKey) && !!(await currentServer(this.hub.store, binding.server.id)),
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
    if (revision === this.#followedRevision) return;
    await this.#readSettings();
    await this.#pool.followChanges();
    this.#followedRevision = revision;
  }
}
