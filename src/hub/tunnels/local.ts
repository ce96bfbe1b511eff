import type { TunnelStatus } from "../../api/routes/tunnels.ts";
import { messageOf } from "../../diagnostics/failure.ts";
import { dismissedCode } from "../../net/tunnel/frames.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import { Tunnel } from "../../net/tunnel/tunnel.ts";
import { type Caller, currentCaller } from "../access/caller.ts";
import type { Hub, Service } from "../hub.ts";
import type { Socket, SocketEvents } from "./sockets.ts";
import type { Tunnels } from "./tunnels.ts";

/** The terms on which a tunnel is connected. */
export interface Admission {
  /** A newer tunnel of the same name takes the place of an older one, which may be dead without knowing it. */
  name: string;
  status: TunnelStatus;
  caller: Caller;
  /** Asked before each use, and every second, with the caller as they are now. */
  holds(caller: Caller): Promise<boolean>;
  /** Whether a newer tunnel of the same name has been admitted, perhaps by another replica. Asked as often. */
  isSuperseded?(): Promise<boolean>;
  /** Runs when the tunnel has ended and no other has taken its place. */
  onLost?(): Promise<void>;
}

interface Connected extends Admission {
  tunnel: Tunnel;
  socket: Socket;
}

const reviewMs = 1000;
const goingAway = 1001;

/** The tunnels that end in this process. */
export class LocalTunnels implements Tunnels, Service {
  /** Calls that are finishing may be using them. */
  readonly closesLast = true;
  readonly #connected = new Map<string, Connected>();
  readonly #reviews = setInterval(() => this.#reviewAll(), reviewMs).unref();

  constructor(private readonly hub: Hub) {}

  /** Makes a tunnel of the WebSocket that is given these events. */
  admit(admission: Admission): SocketEvents {
    let connected: Connected | undefined;
    return {
      open: (socket) => {
        const tunnel = new Tunnel({ send: (frame) => socket.send(frame), terminate: () => socket.terminate() });
        const previous = this.#connected.get(admission.name);
        this.#connected.delete(admission.name);
        if (previous) void this.#dismiss(previous);
        connected = { ...admission, tunnel, socket };
        this.#connected.set(admission.name, connected);
        this.hub.log.info(`${describe(admission.status)} has connected.`);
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
    if (connected) await this.#review(connected);
    return this.#connected.get(name)?.tunnel.open(request);
  }

  async close(): Promise<void> {
    clearInterval(this.#reviews);
    await Promise.all([...this.#connected.values()].map((one) => this.#end(one, goingAway, "the hub is stopping")));
  }

  #reviewAll(): void {
    for (const connected of this.#connected.values()) {
      this.#review(connected).catch((error) => this.hub.log.debug(`Could not review a tunnel: ${messageOf(error)}`));
    }
  }

  /** The other end dials again, and the refusal tells it why. */
  async #review(connected: Connected): Promise<void> {
    const caller = await currentCaller(this.hub, connected.caller);
    if (!caller || !(await connected.holds(caller))) await this.#end(connected, goingAway, "its access has ended");
    else if (await connected.isSuperseded?.()) await this.#dismiss(connected);
  }

  #dismiss(connected: Connected): Promise<void> {
    return this.#end(connected, dismissedCode, "another host of this server has connected");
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
    this.hub.log.info(`${describe(connected.status)} has disconnected.`);
    await connected.onLost?.().catch((error) => this.hub.log.warn(`Could not note it: ${messageOf(error)}`));
  }
}

function describe(status: TunnelStatus): string {
  return status.kind === "host" ? `The host of '${status.slug}'` : `A relay for ${status.allow.join(", ")}`;
}
