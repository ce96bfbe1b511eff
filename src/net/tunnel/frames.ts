/** Each WebSocket message is one frame: a byte for its kind, four for its stream, then its payload. */
export const kinds = {
  /** Shows that the sender is alive. */
  heartbeat: 0,
  /** Starts a stream. JSON: what it is for. */
  open: 1,
  /** JSON: the one answer to `open`. */
  answer: 2,
  data: 3,
  /** JSON: how many bytes were read, and so how many more may be sent. */
  credit: 4,
  /** No more data follows in this direction. */
  end: 5,
  /** Ends both directions. JSON: why. */
  close: 6,
  /** JSON: something beside the data, such as a child's stderr. It has no flow control, and may be ignored. */
  note: 7,
} as const;

interface Frame {
  kind: number;
  id: number;
  payload: Uint8Array;
}

export const maxFrameBytes = 1024 * 1024;

/** The WebSocket close code with which a hub tells the other end not to reconnect. */
export const noReconnectCode = 4000;

const headerBytes = 5;

export function encodeFrame({ kind, id, payload }: Frame): Buffer {
  const frame = Buffer.allocUnsafe(headerBytes + payload.length);
  frame.writeUInt8(kind);
  frame.writeUInt32BE(id, 1);
  frame.set(payload, headerBytes);
  return frame;
}

export function decodeFrame(frame: Buffer): Frame {
  return { kind: frame.readUInt8(), id: frame.readUInt32BE(1), payload: frame.subarray(headerBytes) };
}

export function toPayload(value: unknown = null): Uint8Array {
  return Buffer.from(JSON.stringify(value));
}

export function fromPayload(payload: Uint8Array): unknown {
  return JSON.parse(new TextDecoder().decode(payload)) ?? undefined;
}
