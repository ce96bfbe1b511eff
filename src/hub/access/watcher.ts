import { Failure, messageOf } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import type { Store } from "../store/store.ts";
import { type Caller, type CallerId, currentCaller } from "./caller.ts";

/** One kind of thing that outlives the request that began it: streams, sessions, children, tunnels, jobs. */
export interface Watched<Held extends object> {
  /** Those that are open now. Each must stay the same object, which is how its last check is remembered. */
  list(): Iterable<Held>;
  holderOf(held: Held): CallerId;
  /** Asked with the holder as they are now, if their token and user are still there. */
  isAllowed(held: Held, holder: Caller): boolean | Promise<boolean>;
  end(held: Held): void;
  /** Told while the database has been away for so long that a revocation could go unseen. */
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

  watch<Held extends object>(kind: Watched<Held>): void {
    this.#kinds.add(kind);
  }

  /** Checks one now, without waiting for the next tick. */
  async check<Held extends object>(kind: Watched<Held>, held: Held): Promise<void> {
    const { store } = this.hub;
    const revision = store.revision();
    const last = this.#allowed.get(held);
    if (last?.revision === revision && !last.holder.hasExpired) return;
    const holder = await currentCaller(store, kind.holderOf(held));
    if (holder && (await kind.isAllowed(held, holder))) this.#allowed.set(held, { revision, holder });
    else kind.end(held);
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
      for (const held of [...kind.list()]) await this.check(kind, held).catch((error) => errors.push(error));
    }
    if (errors.length > 0) this.hub.log.warn(`Could not check who still has access: ${messageOf(errors[0])}`);
  }
}
