import { messageOf } from "../../diagnostics/failure.ts";
import { ChurnMap } from "../churn-map.ts";
import { decodeFrame, encodeFrame, fromPayload, kinds, toPayload } from "./frames.ts";
import { type Stream, TunnelStream } from "./stream.ts";

/** The WebSocket under a tunnel. */
interface TunnelSocket {
  send(frame: Uint8Array): void;
  /** Drops the connection without waiting for the other end. */
  terminate(): void;
}

/** Serves a stream that the other end opened. */
export type StreamHandler = (stream: Stream, request: unknown) => Promise<void>;

interface TunnelOptions {
  /** Set only at the end that dialled, since the hub opens every stream. */
  accept?: StreamHandler;
  heartbeatMs?: number;
}

/** Often enough for proxies that drop a connection after a minute of silence. */
const defaultHeartbeatMs = 15_000;
const maxMissedHeartbeats = 2;

/** Many streams over one WebSocket. */
export class Tunnel {
  readonly #lost = Promise.withResolvers<string>();
  /** Resolves with the cause when the tunnel closes. */
  readonly lost = this.#lost.promise;
  readonly #streams = new ChurnMap<number, TunnelStream>();
  readonly #heartbeatTimer: Timer;
  #lastId = 0;
  #missedHeartbeats = 0;
  #isLost = false;

  constructor(
    private readonly socket: TunnelSocket,
    private readonly options: TunnelOptions = {},
  ) {
    this.#heartbeatTimer = setInterval(() => this.#heartbeat(), options.heartbeatMs ?? defaultHeartbeatMs);
  }

  open(request: unknown): Stream {
    this.#lastId = (this.#lastId + 1) % 2 ** 32;
    const id = this.#lastId;
    const stream = this.#track(id);
    if (this.#isLost) stream.drop();
    else this.#send(kinds.open, id, toPayload(request));
    return stream;
  }

  /** Takes a message from the WebSocket. */
  receive(message: Buffer): void {
    if (this.#isLost) return;
    this.#missedHeartbeats = 0;
    try {
      const { kind, id, payload } = decodeFrame(message);
      if (kind === kinds.open) this.#accept(id, fromPayload(payload));
      else this.#streams.get(id)?.receive(kind, payload);
    } catch (error) {
      this.#fail(`the other end broke the protocol: ${messageOf(error)}`);
    }
  }

  /** Call this when the WebSocket has closed. */
  drop(cause: string): void {
    this.#isLost = true;
    clearInterval(this.#heartbeatTimer);
    for (const stream of this.#streams.values()) stream.drop();
    this.#lost.resolve(cause);
  }

  #accept(id: number, request: unknown): void {
    if (!this.options.accept || this.#streams.has(id)) throw new Error("it opened a stream");
    const stream = this.#track(id);
    this.options.accept(stream, request).catch(() => stream.close());
  }

  #track(id: number): TunnelStream {
    const stream = new TunnelStream((kind, payload) => this.#send(kind, id, payload));
    this.#streams.set(id, stream);
    void stream.closed.then(() => this.#streams.delete(id));
    return stream;
  }

  #send(kind: number, id: number, payload: Uint8Array): void {
    this.socket.send(encodeFrame({ kind, id, payload }));
  }

  #heartbeat(): void {
    if (this.#missedHeartbeats++ > maxMissedHeartbeats) this.#fail("the other end went silent");
    else this.#send(kinds.heartbeat, 0, toPayload());
  }

  #fail(cause: string): void {
    this.drop(cause);
    this.socket.terminate();
  }
}
