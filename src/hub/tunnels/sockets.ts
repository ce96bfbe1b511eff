import { Failure } from "../../diagnostics/failure.ts";
import { maxFrameBytes } from "../../net/tunnel/frames.ts";

/** The handlers of one WebSocket. */
export interface SocketEvents {
  open(socket: Socket): void;
  message(message: Buffer): void;
  close(): void;
}

export type Socket = Bun.ServerWebSocket<SocketEvents>;

export type Listener = Bun.Server<SocketEvents>;

/** Only the listener that took a request can upgrade it, and routes know nothing of listeners. */
const listeners = new WeakMap<Request, Listener>();

const websocket: Bun.WebSocketHandler<SocketEvents> = {
  open: (socket) => socket.data.open(socket),
  message: (socket, message) => socket.data.message(typeof message === "string" ? Buffer.from(message) : message),
  close: (socket) => socket.data.close(),
  maxPayloadLength: maxFrameBytes,
  // Flow control keeps far less than this waiting. Past the limit Bun would drop frames unless told to close.
  backpressureLimit: 256 * 1024 * 1024,
  closeOnBackpressureLimit: true,
};

/** The options with which a listener serves `handle` and lets its routes upgrade. */
export function withWebSockets(handle: (request: Request, listener: Listener) => Promise<Response>): {
  fetch(request: Request, listener: Listener): Promise<Response>;
  websocket: Bun.WebSocketHandler<SocketEvents>;
} {
  return {
    fetch(request, listener) {
      if (request.headers.has("upgrade")) listeners.set(request, listener);
      return handle(request, listener);
    },
    websocket,
  };
}

/** The way to upgrade a request. Throws at once if the request does not ask for it. */
export function upgraderFor(request: Request): (events: SocketEvents) => void {
  const notWebSocket = (): Failure =>
    new Failure("invalid_argument", "A tunnel needs a WebSocket, and the request did not arrive as one.", {
      instructions: "If a proxy stands in front of the hub, have it pass on the Upgrade and Connection headers.",
    });
  const listener = listeners.get(request);
  if (!listener) throw notWebSocket();
  return (events) => {
    if (!listener.upgrade(request, { data: events })) throw notWebSocket();
  };
}
