import { Failure, messageOf } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import type { Store } from "../store/store.ts";
import { type Caller, type CallerId, currentCaller } from "./caller.ts";

/** One kind of thing that outlives the request that began it: streams, sessions, children, tunnels, jobs. */
export interface Watched<Resource extends object> {
  /** Those that are open now. Each must stay the same object, which is how its last check is remembered. */
  list(): Iterable<Resource>;
  holderOf(resource: Resource): CallerId;
  /** Called with the holder's current roles, and only if their token and user still exist. */
  isAllowed(resource: Resource, holder: Caller): boolean | Promise<boolean>;
  end(resource: Resource): void;
  /** Called while the database has been unreachable for so long that a revocation could be missed. */
  onOutage?(failure: Failure): void;
}

const tickMs = 500;

/** Ends whatever outlives its holder's access. Requests need no watching, since each is checked when it runs. */
export class AccessWatcher {
  /** Calls that finish while the hub stops can still be revoked. */
  readonly closesLast = true;
  readonly #kinds = new Set<Watched<object>>();
  /** The revision at which each was last allowed, and its holder as they were then. */
  readonly #allowed = new WeakMap<object, { revision: number; holder: Caller }>();
  readonly #timer = setInterval(() => this.#tick(), tickMs).unref();
  #review?: Promise<void>;

  constructor(private readonly hub: { store: Store; log: Log }) {}

  watch<Resource extends object>(kind: Watched<Resource>): void {
    this.#kinds.add(kind);
  }

  /** Checks one now, without waiting for the next tick. */
  async check<Resource extends object>(kind: Watched<Resource>, resource: Resource): Promise<void> {
    const { store } = this.hub;
    const revision = store.revision();
    const last = this.#allowed.get(resource);
    if (last?.revision === revision && !last.holder.hasExpired) return;
    const holder = await currentCaller(store, kind.holderOf(resource));
    if (holder && (await kind.isAllowed(resource, holder))) this.#allowed.set(resource, { revision, holder });
    else kind.end(resource);
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#review;
  }

  #tick(): void {
    try {
      this.hub.store.revision();
    } catch (error) {
      const outage =
        error instanceof Failure ? error : new Failure("server_error", "The hub cannot read its database.");
      for (const kind of this.#kinds) kind.onOutage?.(outage);
      return;
    }
    this.#review ??= this.#reviewAll().finally(() => {
      this.#review = undefined;
    });
  }

  /** One that cannot be checked is tried again at the next tick, and does not keep the others from being checked. */
  async #reviewAll(): Promise<void> {
    const errors: unknown[] = [];
    for (const kind of this.#kinds) {
      for (const resource of [...kind.list()]) await this.check(kind, resource).catch((error) => errors.push(error));
    }
    if (errors.length > 0) this.hub.log.warn(`Could not check who still has access: ${messageOf(errors[0])}`);
  }
}
