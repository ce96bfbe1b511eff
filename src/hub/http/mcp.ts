import type { Failure } from "../../diagnostics/failure.ts";
import { readRequest } from "../../mcp/body.ts";
import { Gateway, type ServerAddress } from "../gateway/gateway.ts";
import { limitsIn } from "../gateway/pool.ts";
import { replicaOf } from "../replicas/index.ts";
import { settings } from "../store/settings.ts";
import type { Incoming } from "./authenticate.ts";

/** Serves a request to an `mcpUrl`. Access is checked after the body has arrived, however long that takes. */
export async function serveMcp(incoming: Incoming, server: ServerAddress): Promise<Response> {
  const { hub, request } = incoming;
  const body = incoming.shortBody ?? (await readLongBody(incoming));
  const caller = await incoming.identify();
  return (hub.isReplica ? await replicaOf(hub) : hub.service(Gateway)).handle(request, body, caller, server);
}

async function readLongBody({ hub, request, identify }: Incoming): Promise<string | Failure> {
  if (request.method !== "POST") return "";
  // Only a known caller may make the hub hold a long body.
  await identify();
  return readRequest(request, limitsIn(await settings(hub.store)));
}
