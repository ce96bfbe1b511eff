import type { Log } from "../diagnostics/log.ts";
import type { Replica } from "./replicas/replica.ts";
import type { HubPaths } from "./store/paths.ts";
import type { Store } from "./store/store.ts";

export const organization = "local";
export const tenant = "default";
/** Where replicas connect to one another. */
export const replicaPath = "/.well-known/uip-replica";

interface HubIdentity {
  organizationId: string;
  tenantId: string;
  ownerId: string;
}

/** A long-lived part of a hub that has something to end. */
export interface Service {
  /** Stays open until the others have closed. */
  readonly closesLast?: boolean;
  close(): Promise<void>;
}

/** What every part of a hub shares. The rules are functions that take it; it has none of its own. */
export class Hub {
  /** Tells this process from other replicas, and from its own earlier runs. */
  readonly replicaId: string = crypto.randomUUID().slice(0, 8);
  /** False while a command runs the hub in its own process. */
  isServing = false;
  /** Set while it serves from a shared database. */
  replica?: Replica;
  readonly #services = new Map<unknown, Service>();

  constructor(
    readonly store: Store,
    readonly identity: HubIdentity,
    readonly paths: HubPaths,
    readonly log: Log,
  ) {}

  /** This hub's one instance of a service, started on first use and closed with the hub. */
  service<Instance extends Service>(Kind: new (hub: Hub) => Instance): Instance {
    const instance = (this.#services.get(Kind) as Instance | undefined) ?? new Kind(this);
    this.#services.set(Kind, instance);
    return instance;
  }

  /** Ends the services in the order in which they started, since an early one may still be using a later one. */
  async stopServices(): Promise<void> {
    for (const isLastRound of [false, true]) {
      for (const [Kind, service] of this.#services) {
        if (service.closesLast && !isLastRound) continue;
        await service.close();
        this.#services.delete(Kind);
      }
    }
  }

  async close(): Promise<void> {
    await this.stopServices();
    await this.store.driver.close();
  }
}
