import { Failure } from "../../diagnostics/failure.ts";
import type { Call, Client, ServerDescription } from "../call.ts";
import { unanswered } from "../cancellation.ts";
import { argumentHeaders, mismatchedHeader, routingHeaders } from "../headers.ts";
import { Json } from "../json.ts";
import {
  errorCodes,
  errorReply,
  notificationText,
  type Reply,
  type RequestMessage,
  responseText,
  withMeta,
} from "../message.ts";
import { changingLists, legacyVersions, metaKeys, modernVersion, resourceUpdated } from "../revisions.ts";
import { overhead } from "../shares.ts";
import type { Subscriber, Subscribers } from "../upstream/subscribers.ts";
import type { Tools } from "../upstream/tool-cache.ts";
import { answer, ModernCall, type Round } from "./modern-call.ts";
import type { ResponseChannel } from "./response-channel.ts";
import type { Backend, ServerAccess } from "./server-access.ts";
import { discoverResult } from "./translate.ts";

const removedMethods = /^(initialize|ping|logging\/setLevel|resources\/(un)?subscribe)$/;

/** How many resources one stream may follow, and how many notifications may wait for it to begin. */
const maxPerStream = 1000;

const revisionKeys = {
  [metaKeys.version]: undefined,
  [metaKeys.capabilities]: undefined,
  [metaKeys.clientInfo]: undefined,
  [metaKeys.logLevel]: undefined,
};

export function hasModernMeta(params: Json): boolean {
  return params.get("_meta")?.get(metaKeys.version) !== undefined;
}

/** Serves modern callers, who have no sessions. Its only state is the calls that are held for their input. */
export class ModernHandler {
  readonly #held = new Map<string, { call: ModernCall; expiry: NodeJS.Timeout }>();

  /** `prefix` is what the state of a held call starts with. */
  constructor(private readonly prefix: string) {}

  /** `headers` are those of an HTTP request. */
  async request(
    message: RequestMessage,
    access: ServerAccess,
    channel: ResponseChannel,
    headers?: Headers,
  ): Promise<void> {
    const refusal = refusalOf(message, headers);
    if (refusal) return channel.finish(responseText(message.id, refusal), 400);
    const round = roundOf(message, access, channel);
    if (removedMethods.test(round.method)) {
      return answer(round, errorReply(errorCodes.methodNotFound, `${modernVersion} has no method ${round.method}.`));
    }
    const state = round.params.get("requestState")?.string ?? "";
    const held = this.#held.get(state)?.call;
    if (held?.isRepeatedBy(round, access)) {
      this.#release(state);
      return held.resume(round);
    }

    // Created before the first await, so that it notices a caller who disconnects while the server starts.
    const call = new ModernCall(round, access, this.#hold);
    if (round.method !== "subscriptions/listen")
      return call.run((passed, ...server) => ownReply(passed, ...server, headers));
    try {
      const backend = await access.backend();
      const server = await backend.describe();
      call.cancellation.throwIfCancelled();
      await listen(round, backend.subscribers, server);
    } catch (error) {
      answer(round, access.explain(error));
    }
  }

  /** The access of each held call. */
  accesses(): ServerAccess[] {
    return Array.from(this.#held.values(), ({ call }) => call.access);
  }

  disconnect(access: ServerAccess, reason: Failure): void {
    for (const [state, { call }] of this.#held)
      if (call.access === access) this.#release(state)?.cancellation.cancel(reason);
  }

  readonly #hold = (call: ModernCall): string => {
    const state = this.prefix + crypto.randomUUID();
    const expire = (): void => this.#release(state)?.cancellation.cancel(unanswered());
    this.#held.set(state, { call, expiry: setTimeout(expire, call.access.limits.silenceMs).unref() });
    return state;
  };

  #release(state: string): ModernCall | undefined {
    const held = this.#held.get(state);
    clearTimeout(held?.expiry);
    this.#held.delete(state);
    return held?.call;
  }
}

function refusalOf({ method, params }: RequestMessage, headers?: Headers): Reply | undefined {
  const meta = params.get("_meta");
  const version = meta?.get(metaKeys.version)?.string;
  if (version === undefined || !meta?.get(metaKeys.capabilities)?.isObject) {
    return errorReply(errorCodes.invalidParams, `_meta needs ${metaKeys.version} and ${metaKeys.capabilities}.`);
  }
  if (headers && headers.get("mcp-protocol-version") !== version) return mismatch("mcp-protocol-version");
  if (version !== modernVersion) {
    const data = { supported: [modernVersion, ...legacyVersions], requested: version };
    return errorReply(errorCodes.unsupportedVersion, "Unsupported protocol version.", data);
  }
  const wrong = headers && mismatchedHeader(headers, routingHeaders(method, params));
  return wrong ? mismatch(wrong) : undefined;
}

function roundOf(message: RequestMessage, { user }: ServerAccess, channel: ResponseChannel): Round {
  const meta = message.params.get("_meta");
  const client: Client = {
    era: "modern",
    user,
    identity: channel,
    capabilities: meta?.get(metaKeys.capabilities) as Json,
    info: meta?.get(metaKeys.clientInfo),
    logLevel: meta?.get(metaKeys.logLevel)?.string,
  };
  return { ...message, params: withMeta(message.params, revisionKeys), client, channel };
}

/** The gateway's own reply, or undefined if the request should go to the server. */
async function ownReply(
  { method, params, isNested }: Call,
  backend: Backend,
  server: ServerDescription,
  headers?: Headers,
): Promise<Reply | undefined> {
  if (method === "server/discover") return { result: discoverResult(server, backend.spansUsers) };
  if (server.era === "legacy") {
    // A legacy server would ignore the state, and run the call a second time.
    const expired = "The requestState is unknown, used or expired. Make the call again without it.";
    return params.get("requestState") && errorReply(errorCodes.invalidParams, expired);
  }
  if (method !== "tools/call" || !headers || isNested) return undefined;
  const toolCache = await backend.toolCache();
  const check = async (listing: Promise<Tools>): Promise<string | undefined> => {
    const tool = (await listing.catch(() => undefined))?.get(params.get("name")?.string ?? "");
    return mismatchedHeader(headers, argumentHeaders(tool, params));
  };
  const wrong = (await check(toolCache.known())) && (await check(toolCache.current()));
  return wrong ? mismatch(wrong) : undefined;
}

function mismatch(header: string): Reply {
  return errorReply(errorCodes.headerMismatch, `The ${header} header is missing or does not match the body.`);
}

/** Serves `subscriptions/listen`: acknowledges the part of the filter that the server can honour, then relays it. */
export async function listen(round: Round, subscribers: Subscribers, server: ServerDescription): Promise<void> {
  const { id, params, channel } = round;
  const filter = params.get("notifications") ?? Json.empty;
  const canSubscribe = server.capabilities.get("resources")?.get("subscribe")?.isTrue;
  const asked = canSubscribe ? (filter.get("resourceSubscriptions")?.items ?? []) : [];
  if (asked.length > maxPerStream) {
    throw new Failure("too_large", `The stream would follow more than the limit of ${maxPerStream} resources.`);
  }
  const uris = asked.flatMap((uri) => uri.string ?? []);
  channel.hold?.take(uris.length * overhead.subscription);
  const tag = { [metaKeys.subscriptionId]: id };
  const lists = changingLists.filter(
    (list) => filter.get(list.filter)?.isTrue && server.capabilities.get(list.capability)?.get("listChanged")?.isTrue,
  );
  const send = (method: string, body: Json): boolean => channel.send(notificationText(method, withMeta(body, tag)));

  // The acknowledgement must come first, so earlier notifications are queued.
  let waiting: [string, Json][] | undefined = [];
  let isOver = false;
  const subscriber: Subscriber = {
    uris: new Set(),
    isListening: true,
    notify(method, body) {
      if (method !== resourceUpdated && !lists.some((list) => list.method === method)) return;
      if (!waiting) send(method, body);
      else if (waiting.push([method, body]) > maxPerStream) subscriber.stopListening();
    },
    stopListening() {
      isOver = true;
      subscribers.remove(subscriber);
      answer(round, { result: withMeta(Json.empty, tag) }, server);
    },
  };
  channel.onInterrupt = subscriber.stopListening;
  subscribers.add(subscriber);

  await Promise.allSettled(uris.map((uri) => subscribers.subscribe(subscriber, uri)));
  if (isOver) return;

  const notifications = {
    ...Object.fromEntries(lists.map((list) => [list.filter, true])),
    resourceSubscriptions: subscriber.uris.size > 0 ? uris.filter((uri) => subscriber.uris.has(uri)) : undefined,
  };
  if (!send("notifications/subscriptions/acknowledged", Json.of({ notifications }))) return subscriber.stopListening();
  for (const [method, body] of waiting.splice(0)) send(method, body);
  waiting = undefined;
}
