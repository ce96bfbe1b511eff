import type { Notify } from "../call.ts";
import type { Json } from "../json.ts";
import { emptyResult, type Reply } from "../message.ts";
import { announcesChange, resourceUpdated } from "../revisions.ts";

/** A caller that receives a server's notifications: a legacy session's GET stream, or a `subscriptions/listen`. */
export interface Subscriber {
  /** The resources that it has subscribed to. Only `Subscribers` changes this set. */
  readonly uris: Set<string>;
  /** False for a session that has subscribed but has no open stream. */
  readonly isListening: boolean;
  notify: Notify;
  /** Called when the server is closed and no more notifications will come. */
  stopListening(): void;
}

interface Subscriptions {
  subscribe(uri: string): Promise<Reply>;
  unsubscribe(uri: string): void;
}

interface SubscriptionRequest {
  waiting: Subscriber[];
  reply: Promise<Reply>;
}

/** One server's subscribers. The server sees one subscription to a resource, however many callers subscribe. */
export class Subscribers {
  readonly #members = new Set<Subscriber>();
  /** How many members subscribe to each URI. */
  readonly #counts = new Map<string, number>();
  /** The subscriptions that the server has yet to confirm, by URI. */
  readonly #requested = new Map<string, SubscriptionRequest>();

  constructor(
    private readonly server: Subscriptions,
    /** If several users share the server, only change notifications are relayed: any other could leak a user's data. */
    private readonly spansUsers: boolean,
  ) {}

  get isListening(): boolean {
    return this.#members.values().some((subscriber) => subscriber.isListening);
  }

  get awaitsUpdates(): boolean {
    return this.#members.values().some((subscriber) => subscriber.isListening && subscriber.uris.size > 0);
  }

  get uris(): Set<string> {
    return new Set(this.#counts.keys());
  }

  add(subscriber: Subscriber): void {
    if (this.#members.has(subscriber)) return;
    this.#members.add(subscriber);
    for (const uri of subscriber.uris) if (this.#count(uri, 1) === 1) this.server.subscribe(uri).catch(() => {});
  }

  remove(subscriber: Subscriber): void {
    if (!this.#members.delete(subscriber)) return;
    for (const uri of subscriber.uris) if (this.#count(uri, -1) === 0) this.server.unsubscribe(uri);
  }

  async subscribe(subscriber: Subscriber, uri: string): Promise<Reply> {
    if (this.#counts.has(uri)) {
      this.#note(subscriber, uri);
      return emptyResult;
    }
    const request = this.#requested.get(uri) ?? this.#request(uri);
    request.waiting.push(subscriber);
    return request.reply;
  }

  unsubscribe(subscriber: Subscriber, uri: string): void {
    if (subscriber.uris.delete(uri) && this.#members.has(subscriber) && this.#count(uri, -1) === 0)
      this.server.unsubscribe(uri);
  }

  announce(method: string, params: Json): void {
    if (this.spansUsers && !announcesChange(method)) return;
    const uri = method === resourceUpdated ? (params.get("uri")?.string ?? "") : undefined;
    for (const subscriber of this.#members) {
      if (uri === undefined || subscriber.uris.values().some((own) => covers(own, uri)))
        subscriber.notify(method, params);
    }
  }

  closeAll(): void {
    const members = [...this.#members];
    this.#members.clear();
    this.#counts.clear();
    for (const subscriber of members) subscriber.stopListening();
  }

  #request(uri: string): SubscriptionRequest {
    const waiting: Subscriber[] = [];
    const onReply = (reply: Reply): Reply => {
      if (reply.error) return reply;
      for (const subscriber of waiting) this.#note(subscriber, uri);
      // The subscribers may have left while the request was under way.
      if (!this.#counts.has(uri)) this.server.unsubscribe(uri);
      return reply;
    };
    const reply = this.server
      .subscribe(uri)
      .finally(() => this.#requested.delete(uri))
      .then(onReply);
    this.#requested.set(uri, { waiting, reply });
    return { waiting, reply };
  }

  #note(subscriber: Subscriber, uri: string): void {
    if (!subscriber.uris.has(uri) && this.#members.has(subscriber)) this.#count(uri, 1);
    subscriber.uris.add(uri);
  }

  #count(uri: string, change: number): number {
    const count = (this.#counts.get(uri) ?? 0) + change;
    if (count > 0) this.#counts.set(uri, count);
    else this.#counts.delete(uri);
    return count;
  }
}

/** An update may be about a part of the resource that was subscribed to. */
function covers(subscribed: string, updated: string): boolean {
  if (!updated.startsWith(subscribed)) return false;
  return subscribed.endsWith("/") || /^($|[/?#])/.test(updated.slice(subscribed.length));
}
