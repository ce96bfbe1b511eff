import type { Notify } from "../exchange.ts";
import type { Json } from "../json.ts";
import { emptyResult, type Reply } from "../message.ts";
import { announcesChange, resourceUpdated } from "../revisions.ts";

/** A caller's standing interest in a server: a legacy session's GET stream, or a modern `subscriptions/listen`. */
export interface Listener {
  /** The resources that it follows. Only the audience changes it. */
  readonly uris: Set<string>;
  /** A session may have subscribed and then vanished, or never have opened its stream. */
  readonly isListening: boolean;
  notify: Notify;
  /** This audience is no more. */
  dismissed(): void;
}

interface Subscriptions {
  subscribe(uri: string): Promise<Reply>;
  unsubscribe(uri: string): void;
}

interface SubscriptionRequest {
  followers: Listener[];
  reply: Promise<Reply>;
}

/** Those who listen to one server. The server holds one subscription to a resource, however many follow it. */
export class Audience {
  readonly #listeners = new Set<Listener>();
  /** The subscriptions that the server has yet to confirm, by URI. */
  readonly #requested = new Map<string, SubscriptionRequest>();

  constructor(
    private readonly server: Subscriptions,
    /** Between users, what the server says outside any call is nobody's to hear, except that something changed. */
    private readonly spansUsers: boolean,
  ) {}

  get isListening(): boolean {
    return this.#listeners.values().some((listener) => listener.isListening);
  }

  get awaitsUpdates(): boolean {
    return this.#listeners.values().some((listener) => listener.isListening && listener.uris.size > 0);
  }

  get uris(): Set<string> {
    return new Set(this.#listeners.values().flatMap((listener) => listener.uris));
  }

  add(listener: Listener): void {
    if (this.#listeners.has(listener)) return;
    const fresh = [...listener.uris].filter((uri) => !this.#isFollowed(uri));
    this.#listeners.add(listener);
    for (const uri of fresh) this.server.subscribe(uri).catch(() => {});
  }

  remove(listener: Listener): void {
    if (!this.#listeners.delete(listener)) return;
    for (const uri of listener.uris) if (!this.#isFollowed(uri)) this.server.unsubscribe(uri);
  }

  async follow(listener: Listener, uri: string): Promise<Reply> {
    if (this.#isFollowed(uri)) {
      listener.uris.add(uri);
      return emptyResult;
    }
    const request = this.#requested.get(uri) ?? this.#request(uri);
    request.followers.push(listener);
    return request.reply;
  }

  unfollow(listener: Listener, uri: string): void {
    if (listener.uris.delete(uri) && !this.#isFollowed(uri)) this.server.unsubscribe(uri);
  }

  announce(method: string, params: Json): void {
    if (this.spansUsers && !announcesChange(method)) return;
    const uri = method === resourceUpdated ? (params.get("uri")?.string ?? "") : undefined;
    for (const listener of this.#listeners) {
      if (uri === undefined || listener.uris.values().some((own) => covers(own, uri))) listener.notify(method, params);
    }
  }

  dismiss(): void {
    const listeners = [...this.#listeners];
    this.#listeners.clear();
    for (const listener of listeners) listener.dismissed();
  }

  #request(uri: string): SubscriptionRequest {
    const followers: Listener[] = [];
    const answered = (reply: Reply): Reply => {
      if (reply.error) return reply;
      for (const { uris } of followers) uris.add(uri);
      // They may have left in the meantime.
      if (!this.#isFollowed(uri)) this.server.unsubscribe(uri);
      return reply;
    };
    const reply = this.server
      .subscribe(uri)
      .finally(() => this.#requested.delete(uri))
      .then(answered);
    this.#requested.set(uri, { followers, reply });
    return { followers, reply };
  }

  #isFollowed(uri: string): boolean {
    return this.#listeners.values().some((listener) => listener.uris.has(uri));
  }
}

/** An update may be about a part of the resource that was subscribed to. */
function covers(subscribed: string, updated: string): boolean {
  if (!updated.startsWith(subscribed)) return false;
  return subscribed.endsWith("/") || /^($|[/?#])/.test(updated.slice(subscribed.length));
}
