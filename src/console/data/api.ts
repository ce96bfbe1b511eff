import { type Route, type RouteInput, type RouteReply, toWireRequest } from "../../api/route.ts";
import { validate } from "../../api/schema.ts";
import { asFailure } from "./http.ts";
import { requestTenant, session } from "./session.ts";
import { Store } from "./store.ts";

/** Incremented whenever the screen may be out of date. Every view then loads again. */
export const reloadCount = new Store(0);

export function reloadViews(): void {
  reloadCount.set(reloadCount.value + 1);
}

// Changes made in a terminal show as soon as the user comes back.
addEventListener("focus", reloadViews);
addEventListener("online", reloadViews);
session.watch(() => session.value && reloadViews());

/** Calls a route. Its own schema checks the body first, so that most mistakes need no round trip. */
export async function send<R extends Route>(
  route: R,
  input: RouteInput<R>,
  signal?: AbortSignal,
): Promise<RouteReply<R>> {
  if (route.body) validate(route.body, (input as { body?: unknown }).body);
  const { path, ...init } = toWireRequest(route, input);
  try {
    const text = await (await requestTenant(path, { ...init, signal })).text();
    return text ? JSON.parse(text) : (undefined as RouteReply<R>);
  } finally {
    if (route.method !== "GET") reloadViews();
  }
}

/** Repeats `ask`, backing off to once a second, until `isFinal` accepts the result. It waits out a lost network. */
export async function poll<Value>(
  ask: () => Promise<Value>,
  isFinal: (value: Value) => boolean,
  signal?: AbortSignal,
): Promise<Value> {
  for (let pauseMs = 100; ; pauseMs = Math.min(1000, 2 * pauseMs)) {
    const value = await ask().catch((error) => {
      if (asFailure(error).code !== "network_error") throw error;
    });
    signal?.throwIfAborted();
    if (value !== undefined && isFinal(value)) return value;
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}
