import { Failure } from "../../../diagnostics/failure.ts";
import { scrub } from "../../../diagnostics/scrub.ts";
import { isRecord } from "../../../formats/json.ts";
import { readCapped } from "../../../net/capped.ts";
import { type Caller, hasRole, requireRole } from "../../access/caller.ts";
import type { Hub } from "../../hub.ts";
import { credentialedFetch } from "../../outbound/destination.ts";
import { cardPaths, gatewayCard } from "../../registry/agent-card.ts";
import { a2aUrlOf, findAgent, type StoredAgent, urlsOf } from "../../registry/agents.ts";
import { settings } from "../../store/settings.ts";
import { Unanswered, Vigil } from "./calls.ts";
import { asksForCard, upstreamUrl } from "./endpoint.ts";

// Only these cross the hub, so neither side sees the other's credentials or cookies.
const bothWays = ["content-type", "a2a-version", "a2a-extensions", "x-a2a-extensions"];
const requestHeaders = [...bothWays, "accept", "last-event-id", "traceparent", "tracestate"];
const responseHeaders = [...bothWays, "retry-after"];

const ofTheNetwork = ["network_error", "timeout", "permission_denied", "upstream_failed"];

export interface AgentPath {
  folderKey: string;
  slug: string;
  /** What follows the slug. */
  rest: string;
}

/** Serves an agent at its `a2aUrl`. Messages pass as they are, whatever the version of A2A. */
export async function relayToAgent(hub: Hub, request: Request, caller: Caller, path: AgentPath): Promise<Response> {
  const folderKey = path.folderKey.toLowerCase();
  requireRole(caller, "user", folderKey);
  const agent = await hub.store.cached(`agent ${folderKey}/${path.slug.toLowerCase()}`, () =>
    findAgent(hub, folderKey, path.slug),
  );
  if (!agent.isActive) {
    throw new Failure("conflict", `The A2A agent '${agent.slug}' is inactive.`, {
      instructions: "An editor can update it with --is-active true.",
    });
  }
  if (request.method === "GET" && cardPaths.includes(path.rest)) {
    return Response.json(gatewayCard(agent.settings.card, await a2aUrlOf(hub, agent)));
  }
  try {
    return await hub.service(Unanswered).track(forward(hub, request, caller, agent, path.rest));
  } catch (error) {
    const namesAddress = error instanceof Failure && ofTheNetwork.includes(error.code);
    if (!namesAddress || hasRole(caller, "editor", folderKey)) throw error;
    throw new Failure("upstream_failed", "The agent could not be reached.", {
      instructions: "An editor can see more.",
    });
  }
}

async function forward(
  hub: Hub,
  request: Request,
  caller: Caller,
  agent: StoredAgent,
  rest: string,
): Promise<Response> {
  const url = upstreamUrl(agent, request, rest);
  const { maxMessageBytes, silentCallSeconds } = await settings(hub);
  const { fetch, secrets } = await hub.store.cached(`agent ${agent.etag} for ${caller.userId}`, () =>
    credentialedFetch(hub, caller, { ...agent, kind: "agents" }, agent.settings, urlsOf(agent.settings)),
  );
  const body = request.body && (await readCapped(request, maxMessageBytes, "The message"));
  const vigil = new Vigil(hub, caller, agent, request.signal, silentCallSeconds);
  try {
    const headers = only(requestHeaders, request.headers);
    const response = await fetch(url, { method: request.method, headers, body, signal: vigil.signal });
    const head = { status: response.status, headers: only(responseHeaders, response.headers) };
    // Whatever the agent sends, it is no page of the hub's.
    head.headers.set("content-security-policy", "sandbox");
    const isCard = asksForCard(rest, body);
    if (response.ok && response.body && !isCard) return new Response(vigil.over(response.body), head);

    const text = new TextDecoder().decode(await readCapped(response, maxMessageBytes, "The agent's answer"));
    vigil.end();
    const answer = response.ok && isCard ? withGatewayCard(text, await a2aUrlOf(hub, agent)) : scrub(text, secrets);
    return new Response(answer || null, head);
  } catch (error) {
    vigil.end();
    throw error;
  }
}

/** An extended card, bare or as a JSON-RPC result, would send its reader past the hub. */
function withGatewayCard(text: string, a2aUrl: string): string {
  let answer: unknown;
  try {
    answer = JSON.parse(text);
  } catch {}
  if (!isRecord(answer)) throw new Failure("upstream_failed", "The agent's extended card is not a JSON object.");
  if (isRecord(answer.result)) return JSON.stringify({ ...answer, result: gatewayCard(answer.result, a2aUrl) });
  return answer.jsonrpc ? text : JSON.stringify(gatewayCard(answer, a2aUrl));
}

function only(names: string[], headers: Headers): Headers {
  return new Headers([...headers].filter(([name]) => names.includes(name)));
}
