import { defaultSettings, type HubSettings } from "../../api/settings.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { SessionIdentity } from "../../mcp/downstream/server-access.ts";
import type { Limits } from "../../mcp/message.ts";
import type { Hub } from "../hub.ts";
import { Slot } from "./pooled-server.ts";
import { Reachability } from "./reachability.ts";
import type { Route } from "./server-access.ts";
import { announcePins } from "./steps/pin.ts";
import type { Target } from "./target.ts";

/** Decides who shares an upstream, and how long it lives. */
export class Pool {
  readonly reachability: Reachability;
  readonly #slots = new Map<string, Slot>();
  readonly #closing = new Set<Promise<void>>();
  #children = 0;
  #refusal?: Failure;
  settings: HubSettings = defaultSettings;

  constructor(readonly hub: Hub) {
    this.reachability = new Reachability(hub);
  }

  get limits(): Limits {
    const { maxMessageBytes, maxNesting, silentCallSeconds } = this.settings;
    return { messageBytes: maxMessageBytes, nesting: maxNesting, silenceMs: silentCallSeconds * 1000 };
  }

  get children(): number {
    return this.#children;
  }

  get calls(): number {
    return this.#slots.values().reduce((sum, slot) => sum + slot.supervisor.calls, 0);
  }

  slotFor(route: Route, target: Target, session?: SessionIdentity): Slot {
    if (this.#refusal) throw this.#refusal;
    const key = keyOf(route, target, session);
    let slot = this.#slots.get(key);
    if (!slot) {
      const isolation = target.reach.via === "tools" ? "user" : route.server.isolation;
      slot = new Slot(this, route, target, isolation === "shared", isolation === "session" ? session : undefined);
      this.#slots.set(key, slot);
    }
    slot.adopt(route, target);
    return slot;
  }

  /** Counts a child from now until it is `unwanted`. At the limit, the longest idle ones give way. */
  async admitChild(unwanted: AbortSignal): Promise<void> {
    unwanted.throwIfAborted();
    const stopping = this.#hasRoom ? [] : this.#makeRoom();
    this.#children++;
    unwanted.addEventListener("abort", () => this.#children--);
    await Promise.all(stopping);
  }

  sessionEnded(sessionId: string): void {
    this.#drop(sessionId);
  }

  /** Ends what has been idle too long, and brings back a server whose resources someone is following. */
  tidy(): void {
    const cutoff = Date.now() - this.settings.idleChildSeconds * 1000;
    for (const [key, slot] of this.#slots) {
      const { supervisor } = slot;
      if (supervisor.calls > 0) continue;
      if (supervisor.subscribers.awaitsUpdates) {
        // Followers that pushed each other out would do so for ever.
        const mayStart = supervisor.backoff.isOver && !this.#refusal && (!slot.isChild || this.#hasRoom);
        if (supervisor.running === 0 && mayStart) slot.describe().catch(() => {});
      } else if (supervisor.lastUsed < cutoff) {
        if (!supervisor.subscribers.isListening) this.#drop(key);
        else if (slot.isChild) void supervisor.retire();
      }
    }
  }

  /** Ends the upstreams that nobody may use any more, and replaces those whose settings have changed. */
  async review(settingsMayDiffer: boolean): Promise<void> {
    for (const [key, slot] of this.#slots) {
      let isWanted = false;
      for (const [token, old] of [...slot.routes]) {
        const route = await old.renewed();
        if (!route) slot.routes.delete(token);
        else if (!settingsMayDiffer) isWanted = true;
        else {
          const target = await route.target().catch(() => undefined);
          if (!target || keyOf(route, target, slot.session) !== key) continue;
          slot.adopt(route, target);
          await announcePins(this.hub, route.server, slot);
          isWanted = true;
        }
      }
      if (isWanted) continue;
      // Calls of those who are still allowed may finish.
      this.#drop(key, { callsMayFinish: slot.routes.size > 0 });
    }
  }

  /** Turns away every later call. */
  refuseWith(reason: Failure): void {
    this.#refusal = reason;
  }

  async close(): Promise<void> {
    for (const key of this.#slots.keys()) this.#drop(key);
    await Promise.all(this.#closing);
    await this.reachability.written();
  }

  get #hasRoom(): boolean {
    return this.#children < this.settings.maxChildren;
  }

  #makeRoom(): Promise<void>[] {
    const { maxChildren } = this.settings;
    const idle = [...this.#slots.values()]
      .filter(({ isChild, supervisor }) => isChild && supervisor.upstream && supervisor.calls === 0)
      .sort((a, b) => a.supervisor.lastUsed - b.supervisor.lastUsed);
    if (idle.length > 0)
      return idle.slice(0, this.#children + 1 - maxChildren).map(({ supervisor }) => supervisor.retire());
    throw new Failure("rate_limited", `The hub already runs its limit of ${maxChildren} children, and all are busy.`, {
      instructions: "Try again, or have an admin raise it: uip hub config set maxChildren <number>",
    });
  }

  #drop(key: string, { callsMayFinish = false } = {}): void {
    const supervisor = this.#slots.get(key)?.supervisor;
    if (!supervisor) return;
    this.#slots.delete(key);
    const closing = supervisor.close({ callsMayFinish }).finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}

function keyOf({ server, caller, owner }: Route, { reach, fingerprint }: Target, session?: SessionIdentity): string {
  // Tools that the hub makes act with the caller's own rights.
  if (reach.via === "tools") return `${owner} ${caller.tokenId}`;
  // Callers whose credentials differ cannot share, whatever the setting says.
  if (server.isolation === "shared") return reach.via === "http" ? `${server.id} ${fingerprint}` : server.id;
  // A modern caller has no session, and its token is the nearest thing to one.
  return server.isolation === "session" ? (session?.id ?? `${owner} ${caller.tokenId}`) : owner;
}
