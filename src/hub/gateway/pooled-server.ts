import { remedy } from "../../api/remedies.ts";
import { spawnChild } from "../../children/spawn.ts";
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
import type { Binding, PooledSpec } from "./binding.ts";
import type { Reachability } from "./reachability.ts";

/** What a pooled server needs from its pool. */
export interface PoolResources {
  readonly log: Log;
  readonly limits: Limits;
  readonly reachability: Reachability;
  intakeOf(holder: string): Intake;
  /** Counts a child from now until it is `unwanted`. Throws a Failure if there is no room for it. */
  reserveChild(holder: string, unwanted: AbortSignal): Promise<void>;
}

/** One process or upstream session of a server, and the callers who share it. */
export class PooledServer implements Backend {
  readonly supervisor: Supervisor;
  /** Knows the secrets that its upstreams were opened with. */
  readonly scrubber = new Scrubber();
  /** Whose share it counts against. Shared servers have one of their own, since they are no one user's. */
  readonly holder: string;
  /** The latest binding of each token that has used it. It lasts as long as any of them is allowed. */
  readonly bindings = new Map<string, Binding>();
  /** The pins by which its tools were last listed, if they were pinned. */
  listedPins?: unknown;
  /** Skips `server/discover` on restart: some legacy servers crash on it. */
  #isLegacy = false;
  readonly #offer: SharedOffer;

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
    this.#offer = new SharedOffer(spansUsers);
    this.supervisor = new Supervisor({
      open: (owner) => this.#open(owner),
      limits: () => pool.limits,
      log: { ...log, debug: (text) => log.debug(`${this.binding.server.slug}: ${scrub(text, this.scrubber.secrets)}`) },
      intake: pool.intakeOf(spansUsers ? binding.server.id : this.holder),
      spansUsers,
      broke: (error) => this.#recordFailure(error),
    });
  }

  get subscribers(): Subscribers {
    return this.supervisor.subscribers;
  }

  /** Here, or at the far end of a tunnel. */
  get isChild(): boolean {
    return this.spec.via === "child" || this.spec.via === "duplex";
  }

  /** Takes on the settings of a binding, unless it already has newer ones. */
  adopt(binding: Binding, spec: PooledSpec): void {
    if (binding === this.binding && this.bindings.size > 0) return;
    this.bindings.set(tokenOf(binding), binding);
    if (binding.revision < this.binding.revision) return;
    const { upstream } = this.supervisor;
    if (spec.fingerprint !== this.spec.fingerprint) this.#replace();
    else if (upstream instanceof LocalUpstream && spec.via === "tools") void upstream.use(this.#monitored(spec.tools));
    if (!Bun.deepEquals(binding.server.toolFilter, this.binding.server.toolFilter)) {
      this.subscribers.announce("notifications/tools/list_changed", Json.empty);
    }
    this.binding = binding;
    this.spec = spec;
  }

  /** Has a legacy server told of a client's own extensions: now if nothing would be lost, else when it next starts. */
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
    const tools = await this.use((upstream) => upstream.tools.current());
    if (this.scrubber.isEmpty) return tools;
    const scrubbed = tools.values().map((tool) => this.scrubber.json(tool));
    return new Map(scrubbed.map((tool) => [tool.get("name")?.string ?? "", tool]));
  }

  async call(call: Call): Promise<Reply> {
    if (this.spansUsers && call.method.startsWith("tasks/")) {
      return errorReply(errorCodes.methodNotFound, "A server that users share offers no tasks.");
    }
    // Roots would widen what a program may touch.
    const sent = this.isChild ? withoutRoots(call) : call;
    const reply = await this.use((upstream) => this.supervisor.send(upstream, sent));
    this.supervisor.backoff.reset();
    return reply;
  }

  async use<Result>(work: (upstream: Upstream) => Result | Promise<Result>): Promise<Result> {
    try {
      const result = await this.supervisor.use(work);
      if (this.spec.via !== "tools") this.pool.reachability.reached(this.binding.server.id);
      return result;
    } catch (error) {
      throw this.#recordFailure(error);
    }
  }

  #replace(): void {
    this.#isLegacy = false;
    this.supervisor.backoff.reset();
    void this.supervisor.retire();
  }

  async #open(owner: UpstreamOwner): Promise<Upstream> {
    const { spec } = this;
    const { server } = this.binding;
    if (spec.via === "tools") return new LocalUpstream(server.name, this.#monitored(spec.tools), owner);
    this.scrubber.add(spec.secrets);
    const { announce } = owner;
    owner.announce = (method, params) => announce(method, this.scrubber.json(params));
    // Pins are compared with what the server shows the gateway, so it must show every caller the same.
    const declared = (!server.pinTools && this.session?.client) || this.#offer;
    const roots = spec.via === "http" ? this.session?.client.capabilities.get("roots") : undefined;
    const client = { info: this.session?.client.info, capabilities: declared.capabilities.with({ roots }) };
    const opening = { owner, client, isLegacy: this.#isLegacy, spansUsers: this.spansUsers };
    this.#isLegacy = false;
    if (this.isChild) await this.pool.reserveChild(this.holder, owner.signal);
    const upstream = await (spec.via === "http"
      ? openRemote(spec, { ...opening, isLegacy: false })
      : openProgram(async () => (spec.via === "child" ? spawnChild(spec.launch) : spec.open()), opening));
    upstream.description.info = this.scrubber.json(upstream.description.info);
    this.#isLegacy = upstream.description.era === "legacy";
    this.pool.reachability.forget(server.id);
    return upstream;
  }

  /** Local tools can always be listed, so only a call shows whether the API behind them is up. */
  #monitored(tools: LocalTools): LocalTools {
    const call: LocalTools["call"] = async (request) => {
      try {
        const result = await tools.call(request);
        this.pool.reachability.reached(this.binding.server.id);
        return result;
      } catch (error) {
        if (!(error instanceof Failure && error.code === "network_error")) throw error;
        const failure = new UpstreamFailure("The connection to the API failed.", { evidence: error.message });
        this.pool.reachability.failed(this.binding.server.id, failure);
        throw this.binding.disclosed(failure);
      }
    };
    return { list: () => tools.list(), call };
  }

  /** Records a failure of the server, and returns it without the secrets that the server's words may hold. */
  #recordFailure(error: unknown): unknown {
    if (!(error instanceof UpstreamFailure)) return error;
    const { server } = this.binding;
    const evidence = scrub(error.circumstances.evidence ?? "", this.scrubber.secrets);
    const { slug, folderKey } = server;
    const failure = new UpstreamFailure(error.summary, {
      ...error.circumstances,
      evidence,
      ...(error.circumstances.reason === signInRequired && remedy({ kind: "give-credentials", slug, folderKey })),
    });
    this.pool.reachability.failed(server.id, failure);
    return failure;
  }
}

function tokenOf({ caller }: Binding): string {
  return caller.tokenId ?? caller.userId;
}
