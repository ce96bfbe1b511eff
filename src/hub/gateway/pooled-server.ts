import { remedy } from "../../api/remedies.ts";
import type { RunningProgram } from "../../children/program.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import { scrub } from "../../diagnostics/scrub.ts";
import { type Call, type ClientInfo, type ServerDescription, withoutRoots } from "../../mcp/call.ts";
import type { Backend, SessionIdentity } from "../../mcp/downstream/server-access.ts";
import { UpstreamFailure } from "../../mcp/failures.ts";
import type { Intake } from "../../mcp/intake.ts";
import { Json } from "../../mcp/json.ts";
import { errorCodes, errorReply, type Limits, type Reply } from "../../mcp/message.ts";
import { Scrubber } from "../../mcp/scrubber.ts";
import type { LocalTools } from "../../mcp/tools.ts";
import { signInRequired } from "../../mcp/transports/remote.ts";
import { LocalUpstream } from "../../mcp/upstream/local.ts";
import { SharedOffer } from "../../mcp/upstream/offers.ts";
import { openProgram, openRemote } from "../../mcp/upstream/open.ts";
import type { Subscribers } from "../../mcp/upstream/subscribers.ts";
import { Supervisor } from "../../mcp/upstream/supervisor.ts";
import type { ToolCache, Tools } from "../../mcp/upstream/tool-cache.ts";
import type { Upstream, UpstreamOwner } from "../../mcp/upstream/upstream.ts";
import type { StoredServer } from "../registry/servers.ts";
import type { Binding, PooledSpec } from "./binding.ts";
import type { Children } from "./children/children.ts";
import type { HealthMonitor } from "./health/monitor.ts";
import { ToolWatch } from "./health/tool-watch.ts";

/** What a pooled server needs from its pool. */
export interface PoolResources {
  readonly log: Log;
  readonly limits: Limits;
  readonly health: HealthMonitor;
  readonly children: Children;
  /** One for each user's own servers, and one for each shared server. */
  intakeOf(userOrServerId: string): Intake;
  /** Counts a child from now until it is `unwanted`. Throws a Failure if there is no room for it. */
  reserveChild(holder: string, unwanted: AbortSignal): Promise<void>;
}

/** Among replicas, the one that runs a pooled server. */
export interface Home {
  /** The same on every replica. */
  readonly id: string;
  /** Whether it was another replica when an upstream was last opened. */
  readonly isAway: boolean;
  /** Makes the next request start the server there, even if it is backing off after failures. */
  skipsBackoff?: boolean;
  /** The server as another replica runs it, or undefined if it is to run here. */
  open(owner: UpstreamOwner): Promise<Upstream | undefined>;
  /** Retires the upstream if the home has moved. Unless told to look `now`, it does so every few seconds. */
  confirm(options?: { now?: boolean }): Promise<void> | undefined;
}

/** One process or upstream session of a server, and the callers who share it. */
export class PooledServer implements Backend {
  readonly supervisor: Supervisor;
  /** Knows the secrets that its upstreams were opened with. */
  readonly scrubber = new Scrubber();
  /** Whose share it counts against. Shared servers have one of their own, since they are no one user's. */
  readonly holder: string;
  readonly intake: Intake;
  /** The latest binding of each token that has used it. It lasts as long as any of them is allowed. */
  readonly bindings = new Map<string, Binding>();
  /** The pins by which its tools were last listed, if they were pinned. */
  listedPins?: unknown;
  home?: Home;
  /** Skips `server/discover` on restart: some legacy servers crash on it. */
  #isLegacy = false;
  readonly #offer: SharedOffer;
  readonly #toolWatch: ToolWatch;
  #forcedRestarts: number;
  /** The tool calls that the current child has been sent. */
  #tally = { calls: 0 };

  constructor(
    private readonly pool: PoolResources,
    private binding: Binding,
    private spec: PooledSpec,
    readonly spansUsers: boolean,
    /** The one legacy session that it serves, under `--isolation session`. */
    readonly session?: SessionIdentity,
  ) {
    const { log } = pool;
    this.holder = spansUsers ? "shared" : binding.caller.userId;
    this.intake = pool.intakeOf(spansUsers ? binding.server.id : this.holder);
    this.#offer = new SharedOffer(spansUsers);
    this.supervisor = new Supervisor({
      open: (owner) => this.#open(owner),
      limits: () => pool.limits,
      log: { ...log, debug: (text) => log.debug(`${this.binding.server.slug}: ${scrub(text, this.scrubber.secrets)}`) },
      intake: this.intake,
      spansUsers,
      opened: () => this.#toolWatch.opened(),
      broke: (error) => this.#recordFailure(this.binding, error),
    });
    this.#forcedRestarts = binding.server.forcedRestarts;
    this.#toolWatch = new ToolWatch(pool.health, async () => {
      const { binding, supervisor } = this;
      const tools = this.#hasOwnTools && (await supervisor.upstream?.tools.current());
      return tools ? { binding, tools: this.#scrubbed(tools) } : undefined;
    });
  }

  get serverId(): string {
    return this.binding.server.id;
  }

  get subscribers(): Subscribers {
    return this.supervisor.subscribers;
  }

  /** Whether it is a program, on this machine or at the far end of a tunnel. */
  get isChild(): boolean {
    return this.spec.via === "child" || this.spec.via === "duplex";
  }

  /** Local tools are stored whenever they change, unless they are pinned. */
  get #hasOwnTools(): boolean {
    return this.spec.via !== "tools" || this.binding.server.pinTools;
  }

  /** Takes on the settings of a binding, unless it already has newer ones. */
  adopt(binding: Binding, spec: PooledSpec): void {
    if (binding === this.binding && this.bindings.size > 0) return;
    this.bindings.set(tokenOf(binding), binding);
    if (binding.revision < this.binding.revision) return;
    const { upstream } = this.supervisor;
    if (spec.fingerprint !== this.spec.fingerprint) this.#replace();
    else if (upstream instanceof LocalUpstream && spec.via === "tools") void upstream.use(this.#monitored(spec));
    if (!Bun.deepEquals(listBasisOf(binding), listBasisOf(this.binding))) {
      this.subscribers.announce("notifications/tools/list_changed", Json.empty);
    }
    const pinsChanged = binding.server.pinTools !== this.binding.server.pinTools;
    this.binding = binding;
    this.spec = spec;
    if (pinsChanged) this.#toolWatch.check();
  }

  /** Once `adopt` has retired the upstreams from before a forced restart, this ends them. */
  followForcedRestarts(server: StoredServer | undefined): void {
    if (!server || server.forcedRestarts <= this.#forcedRestarts) return;
    this.#forcedRestarts = server.forcedRestarts;
    if (this.binding.server.restarts < server.restarts) this.#replace();
    this.supervisor.stopRetired();
  }

  /**
   * Adds a client's extensions to those offered to the server. A legacy server hears them only in its handshake, so it
   * is restarted now if it is still unused.
   */
  expect(client: ClientInfo): void {
    if (this.session || this.binding.server.pinTools || !this.#offer.widen(client)) return;
    if (this.#isLegacy && this.supervisor.isUnused) void this.supervisor.retire();
  }

  /** False if it did not hold this binding. */
  release(binding: Binding): boolean {
    return this.bindings.get(tokenOf(binding)) === binding && this.bindings.delete(tokenOf(binding));
  }

  async describe(): Promise<ServerDescription> {
    const description = this.supervisor.upstream?.description ?? (await this.use((upstream) => upstream.description));
    const tools = description.capabilities.get("tools");
    if (!tools?.isObject || tools.get("listChanged")?.isTrue) return description;
    // Disabling a tool changes the list, even if the server itself never does.
    return {
      ...description,
      capabilities: description.capabilities.with({ tools: tools.with({ listChanged: true }) }),
    };
  }

  toolCache(): Promise<ToolCache> {
    return this.use((upstream) => upstream.tools);
  }

  /** Asks the server for its tools, and gives them as a caller would see them. */
  async liveTools(): Promise<Tools> {
    const { binding } = this;
    const tools = this.#scrubbed(await this.use((upstream) => upstream.tools.current()));
    if (this.#hasOwnTools) this.#toolWatch.listed(binding, tools);
    return tools;
  }

  async call(call: Call): Promise<Reply> {
    if (this.spansUsers && call.method.startsWith("tasks/")) {
      return errorReply(errorCodes.methodNotFound, "A server that users share offers no tasks.");
    }
    // Roots would widen what a program may touch.
    const sent = this.isChild ? withoutRoots(call) : call;
    const reply = await this.use((upstream) => {
      if (call.method === "tools/call") this.#tally.calls++;
      return this.supervisor.send(upstream, sent);
    });
    this.supervisor.backoff.reset();
    const page = call.method === "tools/list" && this.#hasOwnTools && reply.result?.get("tools");
    if (page) this.#toolWatch.relayed(this.binding, page.items);
    return reply;
  }

  async use<Result>(work: (upstream: Upstream) => Result | Promise<Result>): Promise<Result> {
    // The settings may change before it ends, and its outcome says nothing of the new ones.
    const { binding } = this;
    try {
      const result = await this.supervisor.use(work);
      if (this.spec.via !== "tools" || !this.spec.failureIn) this.pool.health.reached(binding);
      return result;
    } catch (error) {
      throw this.#recordFailure(binding, error);
    }
  }

  #scrubbed(tools: Tools): Tools {
    if (this.scrubber.isEmpty) return tools;
    const scrubbed = tools.values().map((tool) => this.scrubber.json(tool));
    return new Map(scrubbed.map((tool) => [tool.get("name")?.string ?? "", tool]));
  }

  #replace(): void {
    this.#isLegacy = false;
    this.supervisor.backoff.reset();
    void this.supervisor.retire();
  }

  async #open(owner: UpstreamOwner): Promise<Upstream> {
    const { spec } = this;
    const { server } = this.binding;
    if (spec.via === "tools") return new LocalUpstream(server.name, this.#monitored(spec), owner);
    this.scrubber.add(spec.secrets);
    const { announce } = owner;
    owner.announce = (method, params) => {
      announce(method, this.scrubber.json(params));
      if (method === "notifications/tools/list_changed") this.#toolWatch.check();
    };
    const elsewhere = await this.home?.open(owner);
    if (elsewhere) return elsewhere;
    // Pins are compared with what the server shows the gateway, so it must show every caller the same.
    const declared = (!server.pinTools && this.session?.client) || this.#offer;
    const roots = spec.via === "http" ? this.session?.client.capabilities.get("roots") : undefined;
    const client = { info: this.session?.client.info, capabilities: declared.capabilities.with({ roots }) };
    const opening = { owner, client, isLegacy: this.#isLegacy, spansUsers: this.spansUsers };
    this.#isLegacy = false;
    if (this.isChild) await this.pool.reserveChild(this.holder, owner.signal);
    const upstream = await (spec.via === "http"
      ? openRemote(spec, { ...opening, isLegacy: false })
      : openProgram(() => this.#startChild(spec, owner), opening));
    upstream.description.info = this.scrubber.json(upstream.description.info);
    this.#isLegacy = upstream.description.era === "legacy";
    return upstream;
  }

  async #startChild(
    spec: PooledSpec & { via: "child" | "duplex" },
    upstreamOwner: UpstreamOwner,
  ): Promise<RunningProgram> {
    const { server, caller } = this.binding;
    const tally = { calls: 0 };
    this.#tally = tally;
    const user = this.spansUsers ? undefined : caller.userName;
    const owner = { server, user, activity: () => ({ ...tally, ...this.supervisor.activityOf(upstreamOwner) }) };
    const { children } = this.pool;
    return spec.via === "child" ? children.spawn(spec.launch, owner) : children.hosted(await spec.open(), owner);
  }

  /** Local tools can always be listed, so only a call shows whether the API behind them is up. */
  #monitored({ tools, failureIn }: PooledSpec & { via: "tools" }): LocalTools {
    if (!failureIn) return tools;
    const call: LocalTools["call"] = async (request) => {
      const { binding } = this;
      try {
        const result = await tools.call(request);
        const failure = failureIn(result);
        if (failure) this.pool.health.failed(binding, failure);
        else this.pool.health.reached(binding);
        return result;
      } catch (error) {
        if (!(error instanceof Failure && error.code === "network_error")) {
          this.pool.health.failed(binding, error);
          throw error;
        }
        const failure = new UpstreamFailure("The connection to the API failed.", { evidence: error.message });
        this.pool.health.failed(binding, failure);
        throw binding.disclosed(failure);
      }
    };
    return { list: () => tools.list(), call };
  }

  /** Records a failure of the server, and returns it without the secrets that the server's words may hold. */
  #recordFailure(binding: Binding, error: unknown): unknown {
    const failure = error instanceof UpstreamFailure ? this.#explained(error) : error;
    // A job that outlasts the limit is no fault of a built-in server.
    if (this.spec.via !== "tools" || this.spec.failureIn) this.pool.health.failed(binding, failure);
    return failure;
  }

  #explained(error: UpstreamFailure): UpstreamFailure {
    const { server } = this.binding;
    const evidence = scrub(error.circumstances.evidence ?? "", this.scrubber.secrets);
    const { slug, folderKey } = server;
    return new UpstreamFailure(error.summary, {
      ...error.circumstances,
      evidence,
      ...(error.circumstances.reason === signInRequired && remedy({ kind: "give-credentials", slug, folderKey })),
    });
  }
}

function tokenOf({ caller }: Binding): string {
  return caller.tokenId ?? caller.userId;
}

/** The settings that decide which of a server's tools a caller is shown. */
function listBasisOf({ server: { toolFilter, rules = [], readOnlyTools } }: Binding): unknown[] {
  return [toolFilter, rules.filter(({ action }) => action === "deny"), readOnlyTools];
}
