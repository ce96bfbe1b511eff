import WebSocket from "node-ws";
import { replicaPath } from "../../api/route.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { maxFrameBytes } from "../../net/tunnel/frames.ts";
import { type StreamHandler, Tunnel } from "../../net/tunnel/tunnel.ts";
import { upgraderFor } from "../tunnels/sockets.ts";
import { FrameCipher, handshake, nonceIn, randomText } from "./cipher.ts";

// A link is a tunnel from one replica to another, encrypted with the listener's secret. The dialler's nonce is in its
// handshake header, and the listener's is its first message.

export interface PeerLink {
  tunnel: Tunnel;
  receive(message: Buffer): void;
  close(): void;
}

interface Wire {
  send(message: Buffer): unknown;
  terminate(): void;
}

const handshakeHeader = "x-uip-replica";
const dialTimeoutMs = 3000;
/** A replica that goes silent is given up after three of these. */
const heartbeatMs = 2000;

export function dialPeer({ url, secret }: { url: string; secret: string }): Promise<PeerLink> {
  const own = randomText();
  const socket = new WebSocket(url + replicaPath, {
    headers: { [handshakeHeader]: handshake(secret, own) },
    maxPayload: maxFrameBytes,
    perMessageDeflate: false,
    // The certificate is for the hub's public name, not this replica's. The secret authenticates it and encrypts the
    // frames.
    rejectUnauthorized: false,
  });
  return new Promise((resolve, reject) => {
    const deadline = setTimeout(() => {
      reject(new Error("it did not answer"));
      socket.terminate();
    }, dialTimeoutMs).unref();
    socket.on("error", reject);
    socket.on("close", () => reject(new Error("it closed the connection")));
    socket.once("message", (nonce: Buffer) => {
      clearTimeout(deadline);
      const link = linkOver(socket, secret, { own, other: String(nonce) });
      socket.on("message", link.receive);
      socket.on("close", link.close);
      resolve(link);
    });
  });
}

/** Upgrades the request of a replica that knows `secret`, and serves its streams. */
export function acceptLink(
  request: Request,
  secret: string,
  accept: StreamHandler,
  opened: (link: PeerLink) => void,
): void {
  const other = nonceIn(secret, request.headers.get(handshakeHeader) ?? "");
  if (!other) throw new Failure("permission_denied", "Only this hub's replicas may connect here.");
  let link: PeerLink | undefined;
  upgraderFor(request)({
    open(socket) {
      const own = randomText();
      socket.send(own);
      link = linkOver(socket, secret, { own, other }, accept);
      opened(link);
    },
    message: (message) => link?.receive(message),
    close: () => link?.close(),
  });
}

function linkOver(
  wire: Wire,
  secret: string,
  { own, other }: { own: string; other: string },
  accept?: StreamHandler,
): PeerLink {
  const outgoing = new FrameCipher(secret, own, other, accept ? "listener" : "dialler");
  const incoming = new FrameCipher(secret, other, own, accept ? "dialler" : "listener");
  const batch = new FrameBatch((message) => wire.send(outgoing.seal(message)));
  const terminate = (): void => {
    batch.flush();
    wire.terminate();
  };
  const tunnel = new Tunnel({ send: (frame) => batch.add(frame), terminate }, { accept, heartbeatMs });
  const close = (): void => {
    tunnel.drop("the connection closed");
    terminate();
  };
  const receive = (sealed: Buffer): void => {
    const message = incoming.open(sealed);
    if (!message) close();
    else for (const frame of framesIn(message)) tunnel.receive(frame);
  };
  return { tunnel, receive, close };
}

const lengthBytes = 4;
const maxBatchBytes = 64 * 1024;

/**
 * Sends the frames of one turn of the event loop as one message, each after its length. A call takes seven frames, and
 * encrypting and writing each by itself would cost more than the call.
 */
class FrameBatch {
  #frames: Uint8Array[] = [];
  #bytes = 0;

  constructor(private readonly send: (message: Buffer) => void) {}

  add(frame: Uint8Array): void {
    if (this.#bytes + frame.length > maxBatchBytes) this.flush();
    if (this.#frames.push(frame) === 1) setImmediate(this.flush);
    this.#bytes += lengthBytes + frame.length;
  }

  readonly flush = (): void => {
    if (this.#bytes === 0) return;
    const message = Buffer.allocUnsafe(this.#bytes);
    let at = 0;
    for (const frame of this.#frames.splice(0)) {
      message.set(frame, message.writeUInt32BE(frame.length, at));
      at += lengthBytes + frame.length;
    }
    this.#bytes = 0;
    this.send(message);
  };
}

function* framesIn(message: Buffer): Generator<Buffer> {
  for (let at = 0; at < message.length; ) {
    const start = at + lengthBytes;
    at = start + message.readUInt32BE(at);
    // A copy, since a frame that waits to be read would keep all of the message in memory.
    yield Buffer.from(message.subarray(start, at));
  }
}
