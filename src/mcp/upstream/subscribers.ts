import type { Notify } from "../exchange.ts";
import type { Json } from "../json.ts";
import { emptyResult, type Reply } from "../message.ts";
import { announcesChange, resourceUpdated } from "../revisions.ts";

/** A caller's standing interest in a server: a legacy session's GET stream, or a modern `subscriptions/listen`. */
export interface Subscriber {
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
  followers: Subscriber[];
  reply: Promise<Reply>;
}

/** Those who listen to one server. The server holds one subscription to a resource, however many follow it. */
export class Subscribers {
  readonly #members = new Set<Subscriber>();
  /** The subscriptions that the server has yet to confirm, by URI. */
  readonly #requested = new Map<string, SubscriptionRequest>();

  constructor(
    private readonly server: Subscriptions,
    /** Between users, what the server says outside any call is nobody's to hear, except that something changed. */
    private readonly spansUsers: boolean,
  ) {}

  get isListening(): boolean {
    return this.#members.values().some((subscriber) => subscriber.isListening);
  }

  get awaitsUpdates(): boolean {
    return this.#members.values().some((subscriber) => subscriber.isListening && subscriber.uris.size > 0);
  }

  get uris(): Set<string> {
    return new Set(this.#members.values().flatMap((subscriber) => subscriber.uris));
  }

  add(subscriber: Subscriber): void {
    if (this.#members.has(subscriber)) return;
    const fresh = [...subscriber.uris].filter((uri) => !this.#isFollowed(uri));
    this.#members.add(subscriber);
    for (const uri of fresh) this.server.subscribe(uri).catch(() => {});
  }

  remove(subscriber: Subscriber): void {
    if (!this.#members.delete(subscriber)) return;
    for (const uri of subscriber.uris) if (!this.#isFollowed(uri)) this.server.unsubscribe(uri);
  }

  async follow(subscriber: Subscriber, uri: string): Promise<Reply> {
    if (this.#isFollowed(uri)) {
      subscriber.uris.add(uri);
      return emptyResult;
    }
    const request = this.#requested.get(uri) ?? this.#request(uri);
    request.followers.push(subscriber);
    return request.reply;
  }

  unfollow(subscriber: Subscriber, uri: string): void {
    if (subscriber.uris.delete(uri) && !this.#isFollowed(uri)) this.server.unsubscribe(uri);
  }

  announce(method: string, params: Json): void {
    if (this.spansUsers && !announcesChange(method)) return;
    const uri = method === resourceUpdated ? (params.get("uri")?.string ?? "") : undefined;
    for (const subscriber of this.#members) {
      if (uri === undefined || subscriber.uris.values().some((own) => covers(own, uri)))
        subscriber.notify(method, params);
    }
  }

  dismiss(): void {
    const members = [...this.#members];
    this.#members.clear();
    for (const subscriber of members) subscriber.dismissed();
  }

  #request(uri: string): SubscriptionRequest {
    const followers: Subscriber[] = [];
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
    return this.#members.values().some((subscriber) => subscriber.uris.has(uri));
  }
}

/** An update may be about a part of the resource that was subscribed to. */
function covers(subscribed: string, updated: string): boolean {
  if (!updated.startsWith(subscribed)) return false;
  return subscribed.endsWith("/") || /^($|[/?#])/.test(updated.slice(subscribed.length));
}
