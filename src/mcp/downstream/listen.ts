import type { ServerDescription } from "../exchange.ts";
import { Json } from "../json.ts";
import { notificationText, withMeta } from "../message.ts";
import { changingLists, metaKeys, resourceUpdated } from "../revisions.ts";
import type { Subscriber, Subscribers } from "../upstream/subscribers.ts";
import { answer, type Round } from "./modern-call.ts";

/** Serves `subscriptions/listen`: acknowledges the part of the filter that the server can honour, then relays it. */
export async function listen(round: Round, subscribers: Subscribers, server: ServerDescription): Promise<void> {
  const { id, params, channel } = round;
  const filter = params.get("notifications") ?? Json.empty;
  const tag = { [metaKeys.subscriptionId]: id };
  const lists = changingLists.filter(
    (list) => filter.get(list.filter)?.isTrue && server.capabilities.get(list.capability)?.get("listChanged")?.isTrue,
  );
  const send = (method: string, body: Json): boolean => channel.send(notificationText(method, withMeta(body, tag)));

  // The acknowledgement must come first, so what is said until then waits.
  let waiting: [string, Json][] | undefined = [];
  let isOver = false;
  const subscriber: Subscriber = {
    uris: new Set(),
    isListening: true,
    notify(method, body) {
      if (method !== resourceUpdated && !lists.some((list) => list.method === method)) return;
      if (waiting) waiting.push([method, body]);
      else send(method, body);
    },
    dismissed() {
      isOver = true;
      subscribers.remove(subscriber);
      answer(round, { result: withMeta(Json.empty, tag) }, server);
    },
  };
  channel.onInterrupt = subscriber.dismissed;
  subscribers.add(subscriber);

  const canSubscribe = server.capabilities.get("resources")?.get("subscribe")?.isTrue;
  const uris = canSubscribe
    ? (filter.get("resourceSubscriptions")?.items ?? []).flatMap((uri) => uri.string ?? [])
    : [];
  await Promise.allSettled(uris.map((uri) => subscribers.follow(subscriber, uri)));
  if (isOver) return;

  const notifications = {
    ...Object.fromEntries(lists.map((list) => [list.filter, true])),
    resourceSubscriptions: subscriber.uris.size > 0 ? uris.filter((uri) => subscriber.uris.has(uri)) : undefined,
  };
  if (!send("notifications/subscriptions/acknowledged", Json.of({ notifications }))) return subscriber.dismissed();
  for (const [method, body] of waiting.splice(0)) send(method, body);
  waiting = undefined;
}
