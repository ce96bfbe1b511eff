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
  const terminate = (): void => wire.terminate();
  const tunnel = new Tunnel({ send: (frame) => wire.send(outgoing.seal(frame)), terminate }, { accept, heartbeatMs });
  const close = (): void => {
    tunnel.drop("the connection closed");
    terminate();
  };
  const receive = (message: Buffer): void => {
    const frame = incoming.open(message);
    if (frame) tunnel.receive(frame);
    else close();
  };
  return { tunnel, receive, close };
}
