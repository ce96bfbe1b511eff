import type { TunnelStatus } from "../../api/routes/tunnels.ts";
import { messageOf } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import { noReconnectCode } from "../../net/tunnel/frames.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import { Tunnel } from "../../net/tunnel/tunnel.ts";
import type { Caller } from "../access/caller.ts";
import { AccessWatcher, type Watched } from "../access/watcher.ts";
import type { Hub, Service } from "../hub.ts";
import type { Socket, SocketEvents } from "./sockets.ts";

/** All that the rest of the hub knows of tunnels. */
export interface Tunnels {
  /** By name, oldest first. */
  list(): Promise<Map<string, TunnelStatus>>;
  /** Opens a stream on the tunnel of that name. Undefined if none is connected. */
  open(name: string, request: unknown): Promise<Stream | undefined>;
}

/** Who connects a tunnel, and for how long they may keep it. */
export interface TunnelTerms {
  /** A newer tunnel of the same name replaces an older one, whose connection may have died unnoticed. */
  name: string;
  status: TunnelStatus;
  caller: Caller;
  /** Called with the caller's current roles. */
  isAllowed(caller: Caller): Promise<boolean>;
  /** Whether a newer tunnel of the same name has connected, perhaps to another replica. */
  isSuperseded?(): Promise<boolean>;
  /** Runs when the tunnel has ended and no other has taken its place. */
  onLost?(): Promise<void>;
}

interface Connected extends TunnelTerms {
  tunnel: Tunnel;
  socket: Socket;
}

const goingAway = 1001;

export function tunnelsOf(hub: Hub): Tunnels {
  const local = hub.service(LocalTunnels);
  return local.acrossReplicas ?? local;
}

/** The tunnels that end in this process. */
export class LocalTunnels implements Tunnels, Service {
  /** Calls that finish while the hub stops still need their tunnels. */
  readonly closesLast = true;
  /** Set on a replica. It covers the other replicas' tunnels too. */
  acrossReplicas?: Tunnels;
  readonly #connected = new Map<string, Connected>();
  readonly #log: Log;
  readonly #watcher: AccessWatcher;
  readonly #watched: Watched<Connected> = {
    list: () => this.#connected.values(),
    holderOf: ({ caller }) => caller,
    isAllowed: async (connected, holder) => {
      if (!(await connected.isAllowed(holder))) return false;
      if (await connected.isSuperseded?.()) await this.#dismiss(connected);
      return true;
    },
    // The other end reconnects, and then learns why from the refusal.
    end: (connected) => void this.#end(connected, goingAway, "its access has ended"),
  };

  constructor(hub: Hub) {
    this.#log = hub.log;
    this.#watcher = hub.service(AccessWatcher);
    this.#watcher.watch(this.#watched);
  }

  /** Makes a tunnel of the WebSocket that is given these events. */
  accept(terms: TunnelTerms): SocketEvents {
    let connected: Connected | undefined;
    return {
      open: (socket) => {
        const tunnel = new Tunnel({ send: (frame) => socket.send(frame), terminate: () => socket.terminate() });
        const previous = this.#connected.get(terms.name);
        this.#connected.delete(terms.name);
        if (previous) void this.#dismiss(previous);
        connected = { ...terms, tunnel, socket };
        this.#connected.set(terms.name, connected);
        this.#log.info(`${describe(terms.status)} has connected.`);
      },
      message: (message) => connected?.tunnel.receive(message),
      close: () => connected && void this.#forget(connected),
    };
  }

  async list(): Promise<Map<string, TunnelStatus>> {
    return new Map([...this.#connected].map(([name, { status }]) => [name, status]));
  }

  async open(name: string, request: unknown): Promise<Stream | undefined> {
    const connected = this.#connected.get(name);
    if (connected) await this.#watcher.check(this.#watched, connected);
    return this.#connected.get(name)?.tunnel.open(request);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#connected.values()].map((one) => this.#end(one, goingAway, "the hub is stopping")));
  }

  #dismiss(connected: Connected): Promise<void> {
    return this.#end(connected, noReconnectCode, "another host of this server has connected");
  }

  #end(connected: Connected, code: number, reason: string): Promise<void> {
    const forgotten = this.#forget(connected);
    connected.socket.close(code, reason);
    return forgotten;
  }

  async #forget(connected: Connected): Promise<void> {
    connected.tunnel.drop("the connection closed");
    if (this.#connected.get(connected.name) !== connected) return;
    this.#connected.delete(connected.name);
    this.#log.info(`${describe(connected.status)} has disconnected.`);
    await connected.onLost?.().catch((error) => this.#log.warn(`Could not note it: ${messageOf(error)}`));
  }
}

function describe(status: TunnelStatus): string {
  return status.kind === "host" ? `The host of '${status.slug}'` : `A relay for ${status.allow.join(", ")}`;
}
