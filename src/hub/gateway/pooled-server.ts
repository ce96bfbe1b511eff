import { spawnChild } from "../../children/spawn.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { scrub } from "../../diagnostics/scrub.ts";
import type { SessionIdentity } from "../../mcp/downstream/server-access.ts";
import type { Call, ServerDescription } from "../../mcp/exchange.ts";
import { UpstreamFailure } from "../../mcp/failures.ts";
import { Json } from "../../mcp/json.ts";
import { errorCodes, errorReply, type Reply } from "../../mcp/message.ts";
import { withoutRoots } from "../../mcp/roots.ts";
import type { LocalTools } from "../../mcp/tools.ts";
import { signInRequired } from "../../mcp/transports/remote.ts";
import { LocalUpstream } from "../../mcp/upstream/local.ts";
import { openProgram, openRemote } from "../../mcp/upstream/open.ts";
import { Supervisor } from "../../mcp/upstream/supervisor.ts";
import type { Upstream, UpstreamOwner } from "../../mcp/upstream/upstream.ts";
import type { StoredServer } from "../registry/servers.ts";
import type { Pool } from "./pool.ts";
import type { Route } from "./server-access.ts";
import type { Target } from "./target.ts";

/** A session that callers share is offered all that the gateway can relay. Each question is checked against its caller. */
const relayable = Json.of({ sampling: {}, elicitation: { form: {}, url: {} } });

/** One place in the pool: a server, for those callers who share one process or upstream session of it. */
export class Slot {
  readonly supervisor: Supervisor;
  /** Those who have used it, by token. It lasts as long as any of them may. */
  readonly routes = new Map<string, Route>();
  /** The pins by which its tools were last listed, if they were pinned. */
  listedPins?: unknown;
  /** Spares a program that is known to be legacy the probe, which may kill it. */
  #isLegacy = false;

  constructor(
    private readonly pool: Pool,
    private route: Route,
    private target: Target,
    readonly spansUsers: boolean,
    /** The one legacy session that it serves, under `--isolation session`. */
    readonly session?: SessionIdentity,
  ) {
    const { log } = pool.hub;
    this.supervisor = new Supervisor({
      open: (owner) => this.#open(owner),
      limits: () => pool.limits,
      log: { ...log, debug: (text) => log.debug(`${this.route.server.slug}: ${scrub(text, this.target.secrets)}`) },
      spansUsers,
      broke: (error) => this.#noted(error),
    });
  }

  get serverId(): string {
    return this.route.server.id;
  }

  /** Here, or at the far end of a tunnel. */
  get isChild(): boolean {
    return this.target.reach.via === "child" || this.target.reach.via === "duplex";
  }

  /** Takes on the settings of a route, unless it already has newer ones. */
  adopt(route: Route, target: Target): void {
    if (route === this.route && this.routes.size > 0) return;
    this.routes.set(route.caller.tokenId ?? route.user, route);
    if (route.revision < this.route.revision) return;
    const { upstream } = this.supervisor;
    if (target.fingerprint !== this.target.fingerprint) this.#replace();
    else if (upstream instanceof LocalUpstream && target.reach.via === "tools")
      void upstream.use(this.#watched(target.reach.tools));
    this.route = route;
    this.target = target;
  }

  #replace(): void {
    this.#isLegacy = false;
    this.supervisor.backoff.reset();
    void this.supervisor.retire();
  }

  async describe(): Promise<ServerDescription> {
    return this.supervisor.upstream?.description ?? this.use((upstream) => upstream.description);
  }

  async call(call: Call): Promise<Reply> {
    if (this.spansUsers && call.method.startsWith("tasks/")) {
      return errorReply(errorCodes.methodNotFound, "A server that users share offers no tasks.");
    }
    // Roots would widen what a program may touch.
    const sent = this.isChild ? withoutRoots(call) : call;
    const reply = await this.use((upstream) => upstream.call(sent));
    this.supervisor.backoff.reset();
    return reply;
  }

  async use<Result>(work: (upstream: Upstream) => Result | Promise<Result>): Promise<Result> {
    try {
      const result = await this.supervisor.use(work);
      if (this.target.reach.via !== "tools") this.pool.reachability.reached(this.serverId);
      return result;
    } catch (error) {
      throw this.#noted(error);
    }
  }

  async #open(owner: UpstreamOwner): Promise<Upstream> {
    const { reach } = this.target;
    if (reach.via === "tools") return new LocalUpstream(this.route.server.name, this.#watched(reach.tools), owner);
    const own = this.session?.client;
    const client = own
      ? { ...own, capabilities: reach.via === "http" ? own.capabilities : own.capabilities.with({ roots: undefined }) }
      : { capabilities: relayable };
    const opening = { owner, client, isLegacy: this.#isLegacy };
    this.#isLegacy = false;
    if (this.isChild) await this.pool.admitChild(owner.signal);
    const upstream = await (reach.via === "http"
      ? openRemote(reach, { ...opening, isLegacy: false })
      : openProgram(async () => (reach.via === "child" ? spawnChild(reach.launch) : reach.open()), opening));
    this.#isLegacy = upstream.description.era === "legacy";
    this.pool.reachability.forget(this.serverId);
    return upstream;
  }

  /** Tools that are made here can always be listed. Whether what stands behind them is up shows only in a call. */
  #watched(set: LocalTools): LocalTools {
    const call: LocalTools["call"] = async (request) => {
      try {
        const result = await set.call(request);
        this.pool.reachability.reached(this.serverId);
        return result;
      } catch (error) {
        if (!(error instanceof Failure && error.code === "network_error")) throw error;
        const failure = new UpstreamFailure("The connection to the API failed.", { evidence: error.message });
        this.pool.reachability.failed(this.serverId, failure);
        throw this.route.disclosed(failure);
      }
    };
    return { list: () => set.list(), call };
  }

  /** Records a failure of the server, and returns it without the secrets that the server's words may hold. */
  #noted(error: unknown): unknown {
    if (!(error instanceof UpstreamFailure)) return error;
    const evidence = scrub(error.circumstances.evidence ?? "", this.target.secrets);
    const { reason, instructions } = error.circumstances;
    const failure = new UpstreamFailure(error.summary, {
      ...error.circumstances,
      evidence,
      instructions: reason === signInRequired ? howToSignIn(this.route.server) : instructions,
    });
    this.pool.reachability.failed(this.serverId, failure);
    return failure;
  }
}

function howToSignIn({ slug, folderKey }: StoredServer): string {
  const command = `uip is connections create --mcp ${slug} --folder-key ${folderKey}`;
  return `If it uses OAuth, sign in with '${command}'; else check its headers.`;
}
