import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { Endpoint } from "../../mcp/downstream/endpoint.ts";
import type { ToolDefinition } from "../../mcp/tools.ts";
import { type Caller, requireRole } from "../access/caller.ts";
import { asFailure } from "../failures.ts";
import type { Hub, Service } from "../hub.ts";
import { findServer, type StoredServer } from "../registry/servers.ts";
import { settings } from "../store/settings.ts";
import { CallLog } from "./call-log.ts";
import { Pool } from "./pool.ts";
import { Route } from "./server-access.ts";

export interface GatewayStatus {
  sessions: number;
  children: number;
  callsInFlight: number;
}

const tickMs = 500;
/** How often quiet streams get a comment, and tokens are checked for expiry. */
const ticksPerBeat = 10;
const drainMs = 60_000;

/** Serves every server at its `mcpUrl`. */
export class Gateway implements Service {
  readonly callLog: CallLog;
  readonly pool: Pool;
  readonly #endpoint: Endpoint<Route>;
  readonly #timer: NodeJS.Timeout;
  #ticks = 0;
  #reviewedRevision = -1;
  #review?: Promise<void>;

  constructor(readonly hub: Hub) {
    this.callLog = new CallLog(hub);
    this.pool = new Pool(hub);
    this.#endpoint = new Endpoint({
      prefix: `${hub.replicaId}.`,
      maxSessions: () => this.pool.settings.maxSessions,
      idleMs: () => this.pool.settings.idleChildSeconds * 1000,
      ended: (session) => this.pool.sessionEnded(session.id),
    });
    this.#timer = setInterval(() => this.#tick(), tickMs).unref();
  }

  /** What serves this caller's requests to a server, until the configuration next changes. */
  async admit(caller: Caller, folderKey: string, slug: string): Promise<(request: Request) => Promise<Response>> {
    // In lower case, or each spelling of one URL would take a place in the cache.
    const key = `route ${caller.tokenId ?? caller.userId} ${folderKey}/${slug}`.toLowerCase();
    const route = await this.hub.store.cached(key, async () => {
      const revision = this.hub.store.revision();
      requireRole(caller, "user", folderKey.toLowerCase());
      const server = await findServer(this.hub, folderKey.toLowerCase(), slug);
      if (!server.isActive) throw inactive(server);
      return this.#route(server, caller, revision);
    });
    return (request) => this.#endpoint.handle(request, route);
  }

  /** What the server lists now, from all pages and whatever is pinned. Throws a Failure that says why not. */
  async liveTools(server: StoredServer, caller: Caller): Promise<ToolDefinition[]> {
    const slot = await (await this.#route(server, caller, this.hub.store.revision())).slot();
    // Someone is asking on purpose, perhaps having just fixed the cause.
    slot.supervisor.backoff.reset();
    try {
      const tools = await slot.use((upstream) => upstream.tools.current());
      return [...tools].flatMap(([name, tool]) => {
        if (name && tool.get("inputSchema")?.isObject) return [tool.toData() as ToolDefinition];
        // One tool that no client could use is no reason to refuse the others.
        this.hub.log.warn(
          `Skipped a tool of '${server.slug}' that has ${name ? `no input schema: ${name}` : "no name"}.`,
        );
        return [];
      });
    } finally {
      await this.pool.reachability.written();
    }
  }

  status(): GatewayStatus {
    return { sessions: this.#endpoint.sessions.size, children: this.pool.children, callsInFlight: this.pool.calls };
  }

  /** Lets calls finish, ends children and writes the last of the call log. */
  async close(): Promise<void> {
    const reason = new Failure("network_error", "The hub is shutting down.", { instructions: "Try again shortly." });
    this.pool.refuseWith(reason);
    for (const deadline = Date.now() + drainMs; Date.now() < deadline; await Bun.sleep(20)) {
      for (const route of this.#endpoint.accesses()) this.#endpoint.expel(route, reason, { callsMayFinish: true });
      // The port is closed, so an answer could only come by way of another replica.
      if (!this.hub.replica) this.#endpoint.sessions.refuseQuestions(reason);
      if (this.#endpoint.unanswered === 0) break;
    }
    clearInterval(this.#timer);
    for (const route of this.#endpoint.accesses()) this.#endpoint.expel(route, reason);
    await this.#review;
    await this.pool.close();
    await this.callLog.flush();
  }

  async #route(server: StoredServer, caller: Caller, revision: number): Promise<Route> {
    this.pool.settings = await settings(this.hub);
    return new Route(this, server, caller, revision);
  }

  #tick(): void {
    const isBeat = ++this.#ticks % ticksPerBeat === 0;
    if (isBeat) {
      this.#endpoint.keepAlive(tickMs * ticksPerBeat);
      this.#endpoint.sessions.expire();
    }
    this.pool.tidy();
    void this.callLog.flush();
    let revision: number;
    try {
      revision = this.hub.store.revision();
    } catch (outage) {
      // Without the database a revocation would go unseen.
      for (const route of this.#endpoint.accesses()) this.#endpoint.expel(route, asFailure(this.hub, outage));
      return;
    }
    this.#review ??= this.#reviewAccess(revision, isBeat)
      .catch((error) => this.hub.log.warn(`Could not review open streams and children: ${messageOf(error)}`))
      .finally(() => {
        this.#review = undefined;
      });
  }

  /** Requests see a change by themselves. Streams and children, which outlive their requests, are brought in line here. */
  async #reviewAccess(revision: number, evenIfUnchanged: boolean): Promise<void> {
    const hasChanged = revision !== this.#reviewedRevision;
    if (!hasChanged && !evenIfUnchanged) return;
    this.pool.settings = await settings(this.hub);
    for (const route of this.#endpoint.accesses()) {
      if (await route.renewed()) continue;
      const reason = new Failure("permission_denied", "Access to this server has ended, or the server is gone.");
      this.#endpoint.expel(route, reason);
    }
    await this.pool.review(hasChanged);
    this.#reviewedRevision = revision;
  }
}

function inactive({ slug }: StoredServer): Failure {
  return new Failure("conflict", `The MCP server '${slug}' is inactive.`, {
    instructions: "An editor can activate it by updating it with isActive set to true.",
  });
}
