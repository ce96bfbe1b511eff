import { Failure, messageOf } from "../../../diagnostics/failure.ts";
import { stoppedByHub, UpstreamFailure } from "../../../mcp/failures.ts";
import { Json } from "../../../mcp/json.ts";
import type { ToolDefinition } from "../../../mcp/tools.ts";
import type { Caller } from "../../access/caller.ts";
import type { Hub, Service } from "../../hub.ts";
import { currentAgent } from "../../registry/agents.ts";
import {
  afterCheck,
  type Basis,
  changeRecord,
  type Fault,
  type HealthRecord,
  ifCurrent,
  isServer,
  type Monitored,
  readRecords,
  recordIdOf,
  sameBasis,
} from "../../registry/health.ts";
import { currentServer, type StoredServer } from "../../registry/servers.ts";
import { followTools, storedToolsFingerprint } from "../../registry/tools.ts";
import { now } from "../../store/tables.ts";
import { approved, pinsOf } from "../pins.ts";
import { Allowances } from "./allowance.ts";
import { basisOf } from "./report.ts";

/** A caller's use of a server or an agent, with the settings of that moment. */
export interface Use<Target extends Monitored = Monitored> {
  /** The same for all of one user's uses of one target. */
  readonly owner: string;
  readonly caller: Caller;
  readonly target: Target;
  basis(): Promise<Basis>;
}

interface Check {
  use: Use;
  at: number;
  fault?: Fault;
}

const flushEveryMs = 500;

/** Stores what calls show of each server's and agent's health, and of a server's tools. No call waits for it. */
export class HealthMonitor implements Service {
  /** Calls that finish while the hub stops count too. */
  readonly closesLast = true;
  readonly #timer = setInterval(() => this.#writeWaiting(), flushEveryMs).unref();
  /** The latest unwritten check, by `Use.owner`. */
  #checks = new Map<string, Check>();
  /** The latest unwritten tool list, by `Use.owner`. It waits here while its server's allowance is spent. */
  readonly #lists = new Map<string, { use: Use<StoredServer>; tools: ToolDefinition[] }>();
  /** By server, since each of its sessions and children may list something else. */
  readonly #allowances = new Allowances();
  readonly #listings = new Set<Promise<unknown>>();
  #writing = Promise.resolve();

  constructor(private readonly hub: Hub) {}

  reached(use: Use): void {
    this.#checks.set(use.owner, { use, at: Date.now() });
  }

  /** Ignores errors that are not the target's fault, such as a cancellation or a caller's own limit. */
  failed(use: Use, error: unknown): void {
    const fault = faultOf(use.target, error);
    if (fault) this.#checks.set(use.owner, { use, at: Date.now(), fault });
  }

  /** An unpinned server's stored tools follow its list. For a pinned one, notes which of them are hidden. */
  listed(use: Use<StoredServer>, tools: ToolDefinition[]): void {
    this.#lists.set(use.owner, { use, tools });
    this.#writeLists();
  }

  /** Makes `storeObservations` wait for a listing that is under way. */
  waitFor(listing: Promise<unknown>): void {
    this.#listings.add(listing);
    void listing.finally(() => this.#listings.delete(listing));
  }

  /** Resolves once all that this process has seen is in the database. */
  async storeObservations(): Promise<void> {
    await Promise.all(this.#listings);
    this.#writeWaiting();
    await this.#writing;
  }

  close(): Promise<void> {
    clearInterval(this.#timer);
    return this.storeObservations();
  }

  #enqueue(write: () => Promise<void>): void {
    this.#writing = this.#writing
      .then(write)
      .catch((error) => this.hub.events.warn(`Could not store a server's health or tools: ${messageOf(error)}`));
  }

  #writeWaiting(): void {
    this.#writeLists();
    this.#writeChecks();
  }

  #writeLists(): void {
    if (this.#lists.size === 0) return;
    this.#enqueue(async () => {
      for (const [owner, list] of [...this.#lists]) {
        const { id } = list.use.target;
        if (this.#allowances.isSpent(id) || this.#lists.get(owner) !== list) continue;
        this.#lists.delete(owner);
        if (await this.#writeList(list.use, list.tools)) this.#allowances.spend(id);
      }
    });
  }

  /** False if there was nothing to write. */
  async #writeList(use: Use<StoredServer>, tools: ToolDefinition[]): Promise<boolean> {
    const current = await this.#current(use);
    if (!current) return false;
    const { target, basis } = current;
    if (target.pinTools) return this.#noteHidden(target, basis, tools);
    return (await this.#speaksForAll(target, basis)) && followTools(this.hub.store, target, tools);
  }

  #writeChecks(): void {
    if (this.#checks.size === 0) return;
    this.#enqueue(async () => {
      const checks = [...this.#checks.values()].sort((a, b) => a.at - b.at);
      this.#checks = new Map();
      const latest = new Map<string, Check & { target: Monitored; basis: Basis }>();
      for (const check of checks) {
        const current = await this.#current(check.use);
        if (current) latest.set(recordIdOf(current.target, current.basis), { ...check, ...current });
      }
      // Most checks confirm what is stored, so read before taking the writers' lock.
      const records = await readRecords(this.hub.store, [...latest.keys()]);
      for (const [id, { use, target, basis, at, fault }] of latest) {
        const check = { at: new Date(at).toISOString(), fault };
        const change = (record?: HealthRecord): HealthRecord | undefined => afterCheck(record, basis, check);
        if (!change(ifCurrent(records.get(id), target, basis))) continue;
        const before = await changeRecord(this.hub.store, target, basis, change);
        const name = basis.userId ? `${target.slug} (${use.caller.userName})` : target.slug;
        if (fault && fault.message !== before?.fault?.message)
          this.hub.events.warn(`${name}: ${fault.state}: ${fault.message}`);
        if (!fault && before?.fault) this.hub.events.info(`${name}: ready again`);
      }
    });
  }

  /** The target as it is now, unless its settings have changed since the use. */
  async #current<Target extends Monitored>(use: Use<Target>): Promise<{ target: Target; basis: Basis } | undefined> {
    const { store } = this.hub;
    const { id } = use.target;
    const target = isServer(use.target) ? await currentServer(store, id) : await currentAgent(store, id);
    const basis = target && (await basisOf(store, target, use.caller.userId));
    return basis && sameBasis(basis, await use.basis()) ? { target: target as Target, basis } : undefined;
  }

  /**
   * A user's own connection may see other tools than the rest do. So its list is stored only if no shared one is
   * available.
   */
  async #speaksForAll(server: StoredServer, basis: Basis): Promise<boolean> {
    if (!basis.userId || server.toolCount === 0) return true;
    const shared = (await readRecords(this.hub.store, [server.id])).get(server.id);
    return !server.connectionId && (!shared || shared.fault !== undefined);
  }

  async #noteHidden(server: StoredServer, basis: Basis, tools: ToolDefinition[]): Promise<boolean> {
    const { store } = this.hub;
    const pinned = await pinsOf(store, server);
    const hiddenTools = tools.filter((tool) => !approved(new Json(JSON.stringify(tool)), pinned));
    const names = hiddenTools.map(({ name }) => name.slice(0, 128));
    const pins = await storedToolsFingerprint(store, server);
    const change = (record?: HealthRecord): HealthRecord | undefined => {
      const known = record?.hidden?.pins === pins ? record.hidden : undefined;
      if (Bun.deepEquals(known?.names ?? [], names)) return undefined;
      const hidden = names.length > 0 ? { names, pins, since: known?.since ?? now() } : undefined;
      // `at` is old on purpose, so that a check that is waiting to be written still counts as later.
      return { at: server.createdAt, since: now(), ...record, ...basis, hidden };
    };
    const id = recordIdOf(server, basis);
    if (!change(ifCurrent((await readRecords(store, [id])).get(id), server, basis))) return false;
    await changeRecord(store, server, basis, change);
    if (names.length > 0) this.hub.events.warn(`${server.slug}: changed: pinning hides ${names.length} of its tools`);
    return true;
  }
}

function faultOf(target: Monitored, error: unknown): Fault | undefined {
  if (!(error instanceof Failure) || error.details.reason === stoppedByHub) return undefined;
  const upstream = error instanceof UpstreamFailure ? error : undefined;
  if (upstream ? upstream.circumstances.isRepeat : !["upstream_failed", "configuration_error"].includes(error.code))
    return undefined;
  const { message, details } = error;
  // If the server refuses a key in a header, the key is wrong, and a sign-in would not help.
  const hasWrongKey = upstream && Object.keys(target.settings.headers ?? {}).length > 0 && !target.connectionId;
  return {
    state: details.reason === "SignInRequired" && !hasWrongKey ? "needs-sign-in" : "failing",
    summary: upstream?.summary ?? message,
    message: message.slice(0, 2000),
    stderr: upstream?.circumstances.stderr || undefined,
    instructions: details.instructions,
    action: details.action,
  };
}
