import { Failure, messageOf } from "../diagnostics/failure.ts";
import { type Log, throttled } from "../diagnostics/log.ts";
import type { Tracer } from "../diagnostics/tracer.ts";
import type { Caller } from "./access/caller.ts";
import type { HubPaths } from "./store/paths.ts";
import type { Store } from "./store/store.ts";

/** A long-lived part of a hub that has something to end. */
export interface Service {
  /** Stays open until the others have closed. */
  readonly closesLast?: boolean;
  /** Stores what it has noted about servers and agents, and has yet to write. */
  storeObservations?(): Promise<void>;
  close(): Promise<void>;
}

/** Anyone who can reach the port can cause a refusal, and must not fill a disk with them. */
const eventsPerSecond = 50;

/** What the long-lived parts of a hub share. A function that needs only the database takes the `Store`. */
export class Hub {
  /** Tells this process from other replicas, and from its own earlier runs. */
  readonly replicaId: string = crypto.randomUUID().slice(0, 8);
  /** False while a command runs the hub in its own process. */
  isServing = false;
  /** Whether it serves as one of several on a shared database. */
  isReplica = false;
  #events?: Log;
  /** Set while it serves, if traces are to be sent. */
  tracer?: Tracer;
  /** True while its services close, when nothing should go on waiting. */
  isStopping = false;
  readonly #services = new Map<unknown, Service>();

  constructor(
    readonly store: Store,
    readonly paths: HubPaths,
    readonly log: Log,
    /** The REST API, which `platform` servers offer as tools. It is passed in, since they may not import `http/`. */
    readonly serveApi: (request: Request, caller: Caller) => Promise<Response>,
  ) {}

  /** For starts, exits, failures and refusals. A command that runs the hub reports its own, and needs no such lines. */
  get events(): Log {
    const { debug } = this.log;
    this.#events ??= throttled(this.log, eventsPerSecond);
    return this.isServing ? this.#events : { debug, info: debug, warn: debug, error: debug };
  }

  /** This hub's one instance of a service, started on first use and closed with the hub. */
  service<Instance extends Service>(Kind: new (hub: Hub) => Instance): Instance {
    let instance = this.#services.get(Kind) as Instance | undefined;
    if (!instance) {
      instance = new Kind(this);
      this.#services.set(Kind, instance);
    }
    return instance;
  }

  /** Call it before reading health or stored tools. It starts and loads no service. */
  async storeObservations(): Promise<void> {
    for (const service of this.#services.values()) await service.storeObservations?.();
  }

  /** What to tell a caller about an error. An unexpected one may hold anything, so only the log gets it. */
  explain(error: unknown): Failure {
    const known = error instanceof Failure ? error : this.store.driver.explain(error);
    if (known) return known;
    this.log.error(`Unexpected fault: ${messageOf(error)}`);
    this.log.debug(String((error as Error | undefined)?.stack));
    return new Failure("server_error", "The hub met an unexpected fault.", { instructions: "Its log has the cause." });
  }

  /** Ends the services in the order in which they started, since an early one may still be using a later one. */
  async stopServices(): Promise<void> {
    this.isStopping = true;
    for (const isLastRound of [false, true]) {
      for (const [Kind, service] of this.#services) {
        if (service.closesLast && !isLastRound) continue;
        await service.close();
        this.#services.delete(Kind);
      }
    }
    this.isStopping = false;
  }

  async close(): Promise<void> {
    await this.stopServices();
    await this.store.driver.close();
  }
}
