import { defaultSettings, type HubSettings } from "../../api/settings.ts";
import { nextTurn } from "../../children/turns.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import type { ClientInfo } from "../../mcp/call.ts";
import type { SessionIdentity } from "../../mcp/downstream/server-access.ts";
import { Intake } from "../../mcp/intake.ts";
import type { Limits } from "../../mcp/message.ts";
import { Shares } from "../../mcp/shares.ts";
import type { Hub } from "../hub.ts";
import { currentServer } from "../registry/servers.ts";
import type { Store } from "../store/store.ts";
import type { Binding, PooledSpec } from "./binding.ts";
import { Children } from "./children/children.ts";
import { HealthMonitor } from "./health/monitor.ts";
import { type Home, PooledServer, type PoolResources } from "./pooled-server.ts";
import { announcePins } from "./steps/pin.ts";

/** Decides who shares an upstream, and how long it lives. */
export class Pool implements PoolResources {
  readonly log: Log;
  readonly health: HealthMonitor;
  readonly children: Children;
  readonly #store: Store;
  readonly #servers = new Map<string, PooledServer>();
  /** Those that were dropped, until their calls have finished. */
  readonly #closing = new Map<PooledServer, Promise<void>>();
  readonly #childShares = new Shares({
    setting: "maxChildren",
    unit: "children",
    size: () => this.settings.maxChildren,
  });
  readonly #intakes = new Map<string, Intake>();
  #refusal?: Failure;
  settings: HubSettings = defaultSettings;
  /** Set on a replica. */
  homeOf?: (key: string, pooled: PooledServer) => Home;
  /** The calls under way that other replicas have sent here. */
  visitingCalls = 0;

  constructor(hub: Hub) {
    this.log = hub.log;
    this.#store = hub.store;
    this.health = hub.service(HealthMonitor);
    this.children = hub.service(Children);
  }

  get limits(): Limits {
    return limitsIn(this.settings);
  }

  get childCount(): number {
    return this.#childShares.total;
  }

  get calls(): number {
    return this.#servers.values().reduce((sum, { home, supervisor }) => sum + (home?.isAway ? 0 : supervisor.calls), 0);
  }

  get isStopping(): boolean {
    return this.#refusal !== undefined;
  }

  async serverFor(
    binding: Binding,
    session?: SessionIdentity,
    client: ClientInfo | undefined = session?.client,
  ): Promise<PooledServer> {
    let spec: PooledSpec;
    try {
      spec = await binding.spec();
    } catch (error) {
      this.health.failed(binding, error);
      throw error;
    }
    if (this.#refusal) throw this.#refusal;
    const key = keyOf(binding, spec, session);
    let pooled = this.#servers.get(key);
    if (!pooled) {
      const isolation = spec.via === "tools" ? "user" : binding.server.isolation;
      const ownSession = isolation === "session" ? session : undefined;
      pooled = new PooledServer(this, binding, spec, isolation === "shared", ownSession);
      // A legacy session has one replica already, and local tools keep nothing between calls.
      if (!ownSession && spec.via !== "tools") pooled.home = this.homeOf?.(key, pooled);
      this.#servers.set(key, pooled);
    }
    pooled.adopt(binding, spec);
    if (client) pooled.expect(client);
    if (pooled.home) await pooled.home.confirm();
    return pooled;
  }

  /** Counts a call among `visitingCalls` until it ends. */
  hosting(call: Promise<void>): Promise<void> {
    this.visitingCalls++;
    return call.finally(() => this.visitingCalls--);
  }

  intakeOf(userOrServerId: string): Intake {
    return this.#intakes.getOrInsertComputed(userOrServerId, () => new Intake());
  }

  /** Past the holder's share, the longest idle children are ended to make room. */
  async reserveChild(holder: string, unwanted: AbortSignal): Promise<void> {
    unwanted.throwIfAborted();
    const stopping = this.#childShares.fits(holder) ? [] : this.#makeRoom(holder);
    this.#childShares.add(holder);
    unwanted.addEventListener("abort", () => this.#childShares.add(holder, -1));
    await Promise.all(stopping);
    // Starting a program takes milliseconds, and hundreds may be asked for at once.
    await nextTurn();
  }

  /** The bindings that keep an upstream alive. */
  bindings(): Set<Binding> {
    return new Set(this.#servers.values().flatMap((pooled) => pooled.bindings.values()));
  }

  /** Ends the upstreams that only this binding kept alive. */
  release(binding: Binding): void {
    for (const [key, pooled] of this.#servers) {
      if (pooled.release(binding) && pooled.bindings.size === 0) this.#drop(key);
    }
  }

  sessionEnded(sessionId: string): void {
    for (const [key, { session }] of this.#servers) if (session?.id === sessionId) this.#drop(key);
  }

  /** Ends what has been idle too long, and restarts a server whose resources someone subscribes to. */
  tidy(): void {
    const cutoff = Date.now() - this.settings.idleChildSeconds * 1000;
    for (const [key, pooled] of this.#servers) {
      const { supervisor, subscribers } = pooled;
      if (supervisor.calls > 0) continue;
      // Listeners would hear nothing more once the home has gone.
      const hasLostHome = pooled.home?.isAway && supervisor.running === 0 && subscribers.isListening;
      if (subscribers.awaitsUpdates || hasLostHome) {
        // Start one only if there is room: two that evicted each other would do so for ever.
        const hasRoom = !holdsChild(pooled) || this.#childShares.fits(pooled.holder);
        const mayStart = supervisor.backoff.isOver && !this.#refusal && hasRoom;
        if (supervisor.running === 0 && mayStart) pooled.describe().catch(() => {});
      } else if (supervisor.lastUsed < cutoff && !supervisor.isBusy) {
        if (!subscribers.isListening) this.#drop(key);
        else if (holdsChild(pooled)) void supervisor.retire();
      }
    }
  }

  /** Gives each upstream its server's current settings, and ends those that no caller would be sent to any more. */
  async followChanges(): Promise<void> {
    for (const [key, pooled] of this.#servers) {
      let isAllowed = false;
      let isWanted = false;
      for (const old of [...pooled.bindings.values()]) {
        const binding = await old.renewed().catch(unlessRefused);
        const spec = await binding?.spec().catch(() => undefined);
        isAllowed ||= binding !== undefined;
        if (!binding || !spec || keyOf(binding, spec, pooled.session) !== key) continue;
        pooled.adopt(binding, spec);
        await announcePins(this.#store, binding.server, pooled);
        isWanted = true;
      }
      // One that nobody may use any more is left to the access watcher, which first tells its callers why.
      if (isAllowed && !isWanted && this.#servers.get(key) === pooled) this.#drop(key, { callsMayFinish: true });
    }
    for (const pooled of [...this.#servers.values(), ...this.#closing.keys()]) {
      pooled.followForcedRestarts(await currentServer(this.#store, pooled.serverId));
    }
    this.#forgetUnusedIntakes();
  }

  /** Turns away every later call. */
  refuseWith(reason: Failure): void {
    this.#refusal = reason;
  }

  async close(): Promise<void> {
    // A server that was started for one command may still be listing its tools.
    await this.health.storeObservations();
    for (const key of this.#servers.keys()) this.#drop(key);
    await Promise.all(this.#closing.values());
  }

  #forgetUnusedIntakes(): void {
    const used = new Set([...this.#servers.values(), ...this.#closing.keys()].map(({ intake }) => intake));
    for (const [id, intake] of this.#intakes) if (!used.has(intake)) this.#intakes.delete(id);
  }

  #makeRoom(holder: string): Promise<void>[] {
    const longestIdle = [...this.#servers.values()]
      .filter((pooled) => holdsChild(pooled) && pooled.supervisor.upstream && !pooled.supervisor.isBusy)
      .sort((a, b) => a.supervisor.lastUsed - b.supervisor.lastUsed);
    const stopping: Promise<void>[] = [];
    for (const pooled of longestIdle) {
      if (this.#childShares.mayDisplace(holder, pooled.holder)) stopping.push(pooled.supervisor.retire());
      if (this.#childShares.fits(holder)) return stopping;
    }
    throw this.#childShares.refusal(holder);
  }

  #drop(key: string, { callsMayFinish = false } = {}): void {
    const pooled = this.#servers.get(key);
    if (!pooled) return;
    this.#servers.delete(key);
    const closing = pooled.supervisor.close({ callsMayFinish }).finally(() => this.#closing.delete(pooled));
    this.#closing.set(pooled, closing);
  }
}

export function limitsIn({ maxMessageBytes, maxNesting, silentCallSeconds }: HubSettings): Limits {
  return { messageBytes: maxMessageBytes, nesting: maxNesting, silenceMs: silentCallSeconds * 1000 };
}

function holdsChild({ isChild, home }: PooledServer): boolean {
  return isChild && !home?.isAway;
}

/** Callers with the same key share an upstream. */
function keyOf({ server, caller, owner }: Binding, spec: PooledSpec, session?: SessionIdentity): string {
  // Local tools act with the caller's own rights.
  if (spec.via === "tools") return `${owner} ${caller.tokenId}`;
  // Callers whose credentials differ cannot share, whatever the setting says.
  if (server.isolation === "shared") return spec.via === "http" ? `${server.id} ${spec.fingerprint}` : server.id;
  // A modern caller has no session, and its token is the nearest thing to one.
  return server.isolation === "session" ? `${owner} ${session?.id ?? caller.tokenId}` : owner;
}

/** Swallows only a refusal of access, so that a database outage does not end an upstream. */
function unlessRefused(error: unknown): undefined {
  if (error instanceof Failure && ["unauthenticated", "permission_denied"].includes(error.code)) return undefined;
  throw error;
}
