import { Json } from "../../../mcp/json.ts";
import { errorCodes, errorReply, type Reply } from "../../../mcp/message.ts";
import { changingLists, resourceUpdated } from "../../../mcp/revisions.ts";
import { type Subscriber, Subscribers } from "../../../mcp/upstream/subscribers.ts";
import type { Located } from "./resources.ts";

export type Versions = Record<(typeof changingLists)[number]["capability"], string>;

/** What a feed needs of its toolset. Both throw a Failure if the caller may no longer use it. */
interface FeedSource {
  /** For each list, a text that changes when it does. */
  versions(): Promise<Versions>;
  /** The subscribers of the server that has a resource. Undefined if no one server has it. */
  serverOf(uri: string): Promise<(Located & { subscribers: Subscribers }) | undefined>;
}

/** How long a feed that belongs to no session lasts while nobody listens. */
const idleMs = 60_000;

/** A toolset's notifications, for one session or one token. */
export class Feed {
  readonly subscribers = new Subscribers(
    { subscribe: (uri) => this.#subscribe(uri), unsubscribe: (uri) => this.#unsubscribe(uri) },
    false,
  );
  lastUsed = Date.now();
  /** How to end each subscription, by the URI that callers know. */
  readonly #subscriptions = new Map<string, () => void>();
  /** The versions of the lists that subscribers were last told of. */
  #versions?: Versions;
  #revision = -1;

  /** The source is replaced on each use, since a session outlives the token that began it. */
  constructor(public source: FeedSource) {}

  /** Starts tracking changes. One that happens before a stream opens is announced when it opens. */
  async start(): Promise<void> {
    this.#versions ??= await this.source.versions();
  }

  async announceChanges(revision: number): Promise<void> {
    if (revision === this.#revision) return;
    const [before, after] = [this.#versions, await this.source.versions()];
    this.#versions = after;
    this.#revision = revision;
    for (const { capability, method } of changingLists) {
      if (before && before[capability] !== after[capability]) this.subscribers.announce(method, Json.empty);
    }
    for (const uri of this.#subscriptions.keys()) if (!(await this.source.serverOf(uri))) this.#unsubscribe(uri);
  }

  async #subscribe(uri: string): Promise<Reply> {
    const server = await this.source.serverOf(uri);
    if (!server) return errorReply(errorCodes.legacyResourceNotFound, `No one server has the resource ${uri}.`);
    const { subscribers } = server;
    const own = this.subscribers;
    const prefix = uri.slice(0, -server.uri.length);
    const relay: Subscriber = {
      uris: new Set(),
      get isListening() {
        return own.isListening;
      },
      notify(method, params) {
        if (method === resourceUpdated) own.announce(method, params.with({ uri: prefix + params.get("uri")?.string }));
      },
      // Close the callers' streams. They reconnect, and subscribe again.
      stopListening: () => {
        for (const other of this.#subscriptions.keys()) this.#unsubscribe(other);
        own.closeAll();
      },
    };
    this.#unsubscribe(uri);
    subscribers.add(relay);
    this.#subscriptions.set(uri, () => subscribers.remove(relay));
    try {
      return await subscribers.subscribe(relay, server.uri);
    } finally {
      if (relay.uris.size === 0) this.#unsubscribe(uri);
    }
  }

  #unsubscribe(uri: string): void {
    this.#subscriptions.get(uri)?.();
    this.#subscriptions.delete(uri);
  }
}

export class Feeds {
  readonly #bySession = new Map<string, Feed>();
  readonly #byToken = new Map<string, Feed>();

  /** `holder` names a token and a toolset. It is the key when the caller has no session. */
  feedFor(holder: string, sessionId: string | undefined, source: FeedSource): Feed {
    const feeds = sessionId === undefined ? this.#byToken : this.#bySession;
    const feed = feeds.getOrInsertComputed(sessionId ?? holder, () => new Feed(source));
    feed.source = source;
    feed.lastUsed = Date.now();
    return feed;
  }

  sessionEnded(sessionId: string): void {
    this.#bySession.delete(sessionId);
  }

  async announceChanges(revision: number): Promise<void> {
    for (const [holder, { subscribers, lastUsed }] of this.#byToken) {
      if (!subscribers.isListening && lastUsed < Date.now() - idleMs) this.#byToken.delete(holder);
    }
    for (const feed of [...this.#bySession.values(), ...this.#byToken.values()]) {
      // One that fails is tried again, until the access watcher ends its streams.
      if (feed.subscribers.isListening) await feed.announceChanges(revision).catch(() => {});
    }
  }
}
