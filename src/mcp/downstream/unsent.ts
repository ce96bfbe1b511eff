import { soon } from "../../children/turns.ts";
import type { Hold } from "../shares.ts";

export const pieceLength = 256 * 1024;

/** A response's body, given out a piece at a time as the caller reads. The rest counts against the caller's share. */
export class Unsent {
  readonly body: ReadableStream<Uint8Array>;
  #controller?: ReadableStreamDefaultController<Uint8Array>;
  #text = "";
  #isWanted = false;
  #state: "open" | "ending" | "closed" = "open";
  lastReadAt = Date.now();

  constructor(
    private readonly hold: Hold,
    /** Called once, when all has been read or the rest is no longer wanted. */
    private readonly onClose: () => void,
  ) {
    const source: Bun.UnderlyingSource<Uint8Array> = {
      start: (controller) => {
        this.#controller = controller;
      },
      pull: () => {
        this.#isWanted = true;
        this.#send();
      },
      cancel: () => {
        this.#controller = undefined;
        this.close();
      },
    };
    this.body = new ReadableStream(source, { highWaterMark: 0 });
  }

  get length(): number {
    return this.#text.length;
  }

  get isClosed(): boolean {
    return this.#state === "closed";
  }

  /** `isBroadcast` if thousands of other streams may be getting the same text. */
  write(text: string, isBroadcast = false): void {
    if (this.#state !== "open") return;
    this.#text += text;
    this.hold.resize(this.#text.length);
    if (isBroadcast && this.#isWanted) soon(this.#send);
    else this.#send();
  }

  /** Closes once the caller has read the rest. */
  end(): void {
    if (this.#state === "open") this.#state = "ending";
    this.lastReadAt = Date.now();
    this.#send();
  }

  /** Drops the rest. */
  close(): void {
    if (this.isClosed) return;
    this.#state = "closed";
    this.#text = "";
    this.hold.release();
    this.#controller?.close();
    this.onClose();
  }

  readonly #send = (): void => {
    if (this.#isWanted && this.#text) {
      const splitsPair = (this.#text.codePointAt(pieceLength - 1) ?? 0) > 0xffff;
      const piece = this.#text.slice(0, splitsPair ? pieceLength + 1 : pieceLength);
      this.#text = this.#text.slice(piece.length);
      this.#isWanted = false;
      this.lastReadAt = Date.now();
      this.#controller?.enqueue(Buffer.from(piece));
    }
    if (this.#text) return;
    // Released only now, since a slice keeps the whole of its string in memory.
    this.hold.release();
    if (this.#state === "ending") this.close();
  };
}
