import { defaultSettings, type HubSettings } from "../../api/settings.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { countCopy } from "../../mcp/long-text.ts";
import { Hold, overhead, Shares } from "../../mcp/shares.ts";
import { largerThan } from "../../net/capped.ts";
import { ChurnMap } from "../../net/churn-map.ts";
import { settings } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { CallerId } from "./caller.ts";
import { AccessWatcher } from "./watcher.ts";

const tickMs = 500;

/** About the most that one read of a socket gives. */
const pieceBytes = 2 ** 20;

/** The deadline for a body whose sender is not known yet. Such a body fits in a few packets. */
const shortBodySeconds = 10;

/** The `reason` of the Failure at a body's deadline. */
export const lateBody = "LateBody";

/** A body that is still arriving. */
interface Reading {
  sender?: CallerId;
  fail(failure: unknown): void;
}

interface BodyRules {
  sender: CallerId;
  /** Takes the body's bytes. Its owner releases it when the body is no longer needed. */
  hold: Hold;
  maxBytes: number;
  /** Starts the sentence that says it is too large. */
  what: string;
}

interface HubParts {
  store: Store;
  service(Kind: typeof AccessWatcher): AccessWatcher;
  explain(error: unknown): Failure;
}

/** Counts the bytes that the hub holds for each user, and reads requests' bodies within that share and a deadline. */
export class InFlight {
  /** The other services need their requests read until they have closed. */
  readonly closesLast = true;
  settings: HubSettings = defaultSettings;
  readonly bytes = new Shares({
    setting: "maxBytesInFlight",
    unit: "bytes in flight",
    size: () => this.settings.maxBytesInFlight,
    // One call of the largest size, with its reply.
    leastShare: () => 2 * (this.settings.maxMessageBytes + overhead.request),
  });
  /** With the ticks that each has lasted. */
  readonly #readings = new ChurnMap<Reading, { ticks: number }>();
  readonly #arrived: (() => void)[] = [];
  /** One timer for all bodies costs less than one each. */
  readonly #timer = setInterval(() => this.#tick().catch(() => {}), tickMs).unref();

  constructor(private readonly hub: HubParts) {
    hub.service(AccessWatcher).watch({
      list: () => this.#readings.keys().filter((reading): reading is Required<Reading> => !!reading.sender),
      holderOf: ({ sender }) => sender,
      isAllowed: () => true,
      end: ({ fail }) => fail(new Failure("unauthenticated", "Access ended while the request was arriving.")),
    });
  }

  hold({ userId }: CallerId): Hold {
    return new Hold(this.bytes, userId);
  }

  /** For a body that is declared to be short. Throws a Failure at the deadline. */
  readShort(request: Request): Promise<string> {
    return this.#inTime(request.text());
  }

  /** Throws a Failure as soon as the body is known to be too large, past its sender's share, or late. */
  async read(request: Request, rules: BodyRules): Promise<Buffer<ArrayBuffer>> {
    this.settings = await settings(this.hub.store);
    const declared = Number(request.headers.get("content-length")) || 0;
    if (declared > rules.maxBytes) throw largerThan(rules.maxBytes, rules.what);
    rules.hold.take(declared + overhead.request);
    if (!request.body) return Buffer.alloc(0);
    const reader = request.body.getReader();
    try {
      return await this.#inTime(collect(reader, declared, rules), rules.sender);
    } catch (error) {
      reader.cancel().catch(() => {});
      throw error;
    }
  }

  /** The same for a body that goes to disk, of which only one piece at a time is held. */
  async pipe(request: Request, rules: BodyRules, write: (piece: Uint8Array) => Promise<void>): Promise<void> {
    const { sender, hold, maxBytes, what } = rules;
    this.settings = await settings(this.hub.store);
    if (Number(request.headers.get("content-length")) > maxBytes) throw largerThan(maxBytes, what);
    hold.take(overhead.request + pieceBytes);
    const stop = new AbortController();
    let length = 0;
    const sink = new WritableStream<Uint8Array>({
      write: (piece) => {
        length += piece.length;
        if (length > maxBytes) throw largerThan(maxBytes, what);
        return write(piece).catch((error) => Promise.reject(this.hub.explain(error)));
      },
    });
    try {
      if (request.body) await this.#inTime(request.body.pipeTo(sink, { signal: stop.signal }), sender);
    } finally {
      stop.abort();
      hold.release();
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
  }

  #inTime<Body>(body: Promise<Body>, sender?: CallerId): Promise<Body> {
    const { promise, resolve, reject } = Promise.withResolvers<Body>();
    const fail = (error: unknown): void => {
      this.#readings.delete(reading);
      reject(error instanceof Failure ? error : new Failure("invalid_argument", "The request's body broke off."));
    };
    const reading: Reading = { sender, fail };
    this.#readings.set(reading, { ticks: 0 });
    body.then((whole) => {
      this.#readings.delete(reading);
      if (this.#arrived.push(() => resolve(whole)) === 1) setImmediate(this.#passOn);
    }, fail);
    return promise;
  }

  /** Bodies that arrive in one turn go on together, so one later read of the revision serves the checks of them all. */
  readonly #passOn = (): void => {
    for (const resolve of this.#arrived.splice(0)) resolve();
  };

  async #tick(): Promise<void> {
    if (this.#readings.size === 0) return;
    const { maxBodySeconds } = await settings(this.hub.store);
    for (const [reading, age] of this.#readings) {
      const seconds = reading.sender ? maxBodySeconds : Math.min(maxBodySeconds, shortBodySeconds);
      if (age.ticks++ * tickMs < seconds * 1000) continue;
      const limit = `${seconds} s${seconds === maxBodySeconds ? " (maxBodySeconds)" : ""}`;
      const message = `The request's body did not arrive within the limit of ${limit}.`;
      reading.fail(new Failure("invalid_argument", message, { reason: lateBody }));
    }
  }
}

async function collect(
  reader: { read(): Promise<{ value?: Uint8Array }> },
  declared: number,
  { hold, maxBytes, what }: BodyRules,
): Promise<Buffer<ArrayBuffer>> {
  await countCopy(declared);
  let body = Buffer.allocUnsafe(declared);
  let length = 0;
  for (let { value } = await reader.read(); value; { value } = await reader.read()) {
    const needed = length + value.length;
    if (needed > maxBytes) throw largerThan(maxBytes, what);
    if (needed > body.length) {
      const size = Math.min(2 * needed, maxBytes);
      hold.take(size - body.length);
      body = Buffer.concat([body], size);
    }
    body.set(value, length);
    length = needed;
  }
  return body.subarray(0, length);
}
