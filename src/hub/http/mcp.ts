import type { Failure } from "../../diagnostics/failure.ts";
import { takeText } from "../../mcp/long-text.ts";
import { tooLarge } from "../../mcp/message.ts";
import { InFlight } from "../access/in-flight.ts";
import type { McpAddress } from "../access/scope.ts";
import { Gateway } from "../gateway/gateway.ts";
import { limitsIn } from "../gateway/pool.ts";
import { replicaOf } from "../replicas/index.ts";
import { settings } from "../store/settings.ts";
import type { Incoming } from "./authenticate.ts";

/** Serves a request to an `mcpUrl`. Access is checked after the body has arrived. */
export async function serveMcp(incoming: Incoming, server: McpAddress): Promise<Response> {
  const { hub, request } = incoming;
  const body = incoming.shortBody ?? (await readLongBody(incoming, server));
  const caller = await incoming.identify(server);
  return (hub.isReplica ? await replicaOf(hub) : hub.service(Gateway)).handle(request, body, caller, server);
}

async function readLongBody({ hub, request, identify }: Incoming, server: McpAddress): Promise<string | Failure> {
  if (request.method !== "POST") return "";
  // Only a known caller may make the hub hold a long body.
  const sender = await identify(server);
  const limits = limitsIn(await settings(hub.store));
  const inFlight = hub.service(InFlight);
  // Once it has arrived, the gateway counts it.
  using hold = inFlight.hold(sender);
  try {
    const rules = { sender, hold, maxBytes: limits.messageBytes, what: "The message" };
    return await takeText([await inFlight.read(request, rules)]);
  } catch (error) {
    // The gateway words these as JSON-RPC errors.
    const failure = error as Failure;
    if (failure.code === "too_large") return tooLarge(limits);
    if (failure.code === "rate_limited") return failure;
    throw error;
  }
}
