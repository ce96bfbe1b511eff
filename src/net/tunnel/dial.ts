import { Agent, type IncomingMessage } from "node:http";
// Bun replaces `ws` with its own client, which hides a refusal's body, takes no agent, and cannot reach a Unix socket
// whose path has a space.
import WebSocket from "node-ws";
import { networkFailure } from "../failures.ts";
import { socketOptionsFor } from "../socket-options.ts";
import { maxFrameBytes, noReconnectCode } from "./frames.ts";
import { type StreamHandler, Tunnel } from "./tunnel.ts";

interface Destination {
  url: URL;
  headers: Record<string, string>;
  /** Connects to this socket, whatever the URL's host. */
  socketPath?: string;
}

export interface Refusal {
  status: number;
  /** The start of the reply. */
  body: string;
}

export interface Dialled {
  /** Resolves when the connection has ended. */
  lost: Promise<{ cause: string; mustNotReconnect: boolean }>;
}

const handshakeTimeoutMs = 10_000;
const refusalCharacters = 16 * 1024;

/** Opens a tunnel and serves its streams until it is lost, or `signal` ends it. */
export async function dial(to: Destination, accept: StreamHandler, signal: AbortSignal): Promise<Dialled | Refusal> {
  const { url, headers, socketPath } = to;
  const socketOptions = socketPath
    ? { agent: new Agent({ socketPath } as object) }
    : await socketOptionsFor(url, { allowPrivate: () => true });
  signal.throwIfAborted();
  const options = { ...socketOptions, headers, handshakeTimeout: handshakeTimeoutMs, maxPayload: maxFrameBytes };
  const socket = new WebSocket(url, { ...options, perMessageDeflate: false });
  const hangUp = (): void => socket.terminate();
  signal.addEventListener("abort", hangUp);
  socket.on("close", () => signal.removeEventListener("abort", hangUp));

  return new Promise((resolve, reject) => {
    socket.on("error", (error) => reject(networkFailure(url, error, false)));
    socket.on("unexpected-response", (_, reply) => void refusalIn(reply).then(resolve, reject).finally(hangUp));
    socket.on("open", () => {
      const tunnel = new Tunnel({ send: (frame) => socket.send(frame), terminate: hangUp }, { accept });
      let mustNotReconnect = false;
      socket.on("message", (message: Buffer) => tunnel.receive(message));
      socket.on("close", (code, reason) => {
        mustNotReconnect = code === noReconnectCode;
        tunnel.drop(String(reason) || "the connection closed");
      });
      resolve({ lost: tunnel.lost.then((cause) => ({ cause, mustNotReconnect })) });
    });
  });
}

async function refusalIn(reply: IncomingMessage): Promise<Refusal> {
  let body = "";
  for await (const text of reply.setEncoding("utf8")) {
    body += text;
    if (body.length > refusalCharacters) break;
  }
  return { status: reply.statusCode ?? 0, body };
}
