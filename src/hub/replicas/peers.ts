import { messageOf } from "../../diagnostics/failure.ts";
import type { Tunnel } from "../../net/tunnel/tunnel.ts";
import type { Hub } from "../hub.ts";
import { dialPeer, type PeerLink } from "./link.ts";
import type { PeerRequest, Report } from "./peer-requests.ts";
import { type Member, otherMembers } from "./roster.ts";

interface PeerReport {
  id: string;
  url: string;
  /** Missing if the replica cannot be reached. */
  report?: Report;
}

/** This replica's links to the others. They outlast an outage of the database. */
export class Peers {
  #members: Member[] = [];
  /** A failure stays here until `reconnect` mends it, so that no request waits a second time for a dead replica. */
  readonly #links = new Map<string, Promise<PeerLink | undefined>>();

  constructor(private readonly hub: Hub) {}

  /** Undefined if that replica is gone. */
  async tunnelTo(id: string): Promise<Tunnel | undefined> {
    if (this.#links.has(id)) return (await this.#links.get(id))?.tunnel;
    const member = (await this.#readMembers()).find((other) => other.id === id);
    return member && (await this.#linkTo(member))?.tunnel;
  }

  async reports(): Promise<PeerReport[]> {
    const ask = async (member: Member): Promise<PeerReport> => {
      const stream = (await this.#linkTo(member))?.tunnel.open({ kind: "report" } satisfies PeerRequest);
      return { id: member.id, url: member.url, report: (await stream?.answered) as Report | undefined };
    };
    return Promise.all((await this.#readMembers()).map(ask));
  }

  /** Links to every live replica, so that a wrong address is in the log before any request suffers from it. */
  async reconnect(): Promise<void> {
    const members = await this.#readMembers();
    const mend = async (member: Member): Promise<void> => {
      if (await this.#linkTo(member)) return;
      const link = await this.#dial(member).catch(() => undefined);
      if (link) this.#links.set(member.id, Promise.resolve(link));
    };
    await Promise.all(members.map(mend));
    for (const [id, link] of this.#links) {
      if (!members.some((member) => member.id === id) && !(await link)) this.#links.delete(id);
    }
  }

  async close(): Promise<void> {
    for (const link of await Promise.all(this.#links.values())) link?.close();
  }

  async #readMembers(): Promise<Member[]> {
    this.#members = await otherMembers(this.hub.store, this.hub.replicaId).catch(() => this.#members);
    return this.#members;
  }

  #linkTo(member: Member): Promise<PeerLink | undefined> {
    const { id, url } = member;
    const link =
      this.#links.get(id) ??
      this.#dial(member).catch((error) => {
        this.hub.log.warn(
          `Cannot reach replica ${id} at ${url}: ${messageOf(error)}. If it runs, give it an --advertise-url.`,
        );
        return undefined;
      });
    this.#links.set(id, link);
    return link;
  }

  async #dial(member: Member): Promise<PeerLink> {
    const link = await dialPeer(member);
    void link.tunnel.lost.then(() => this.#links.delete(member.id));
    return link;
  }
}
