import type { Card } from "../../api/agent-card.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Fetch } from "../../net/fetch.ts";
import { fetchJson } from "../../net/fetch-json.ts";
import { agentBase, cardPaths, endpointsOf } from "./agent-card.ts";

export const noEndpoint = "names no http URL for JSON-RPC or HTTP+JSON, in url or in supportedInterfaces.";

/** Reads a card from its own URL, or from below the agent's. */
export async function fetchCard(fetch: Fetch, url: string): Promise<Card> {
  const statuses: number[] = [];
  for (const place of placesOf(url)) {
    const { ok, status, body } = await fetchJson(fetch, place, { headers: { "a2a-version": "1.0" } });
    statuses.push(status);
    if (!ok || typeof body?.name !== "string") continue;
    if (endpointsOf(body).length > 0) return body;
    throw new Failure("upstream_failed", `The agent's card ${noEndpoint}`, {
      instructions: "A hub does not relay gRPC.",
    });
  }
  const { host } = new URL(url);
  const refusal = statuses.find((status) => status === 401 || status === 403);
  if (refusal) {
    throw new Failure("upstream_failed", `${host} wants other credentials for the agent's card (HTTP ${refusal}).`, {
      reason: refusal === 401 ? "SignInRequired" : undefined,
      action: { kind: "fill-in", fields: ["headers", "connectionId"] },
      instructions: "Give the agent a --header or a --connection-id that it accepts.",
    });
  }
  throw new Failure("upstream_failed", `${host} has no agent card at that URL (HTTP ${statuses[0]}).`, {
    instructions: `Give the agent's URL, or that of its card, which usually ends in ${cardPaths[0]}.`,
  });
}

function placesOf(url: string): Set<string> {
  const wellKnown = cardPaths.map((path) => {
    const place = new URL(agentBase(url));
    place.pathname = place.pathname.replace(/\/$/, "") + path;
    return place.href;
  });
  const { href, pathname } = new URL(url);
  return new Set(pathname.endsWith(".json") ? [href, ...wellKnown] : [...wellKnown, href]);
}
