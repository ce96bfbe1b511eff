import { deepestNesting } from "../../../api/settings.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { parseJson } from "../../../mcp/message.ts";
import { bindingPaths, cardPaths, endpointsOf, type ProtocolBinding } from "../../registry/agent-card.ts";
import type { StoredAgent } from "../../registry/agents.ts";

/**
 * The paths of the HTTP+JSON binding, after a tenant or `v1`. No other path is relayed with the agent's credentials.
 */
const operation = /^(?:\/[^/]+){0,2}?\/(?:message:(?:send|stream)|tasks(?:\/[^/]+){0,3}|card|extendedAgentCard)$/;
/** Anything that a server might decode into a path traversal. */
const pathTraversal = /%2f|%5c|%25|\\|\/(?:\.|%2e){1,2}(?:[/;]|$)/i;

const cardMethods = ["GetExtendedAgentCard", "agent/getAuthenticatedExtendedCard"];

/** Where a request below the `a2aUrl` goes: the card's endpoint for its binding and, if there is one, its version. */
export function upstreamUrl({ slug, settings }: StoredAgent, request: Request, rest: string): URL {
  const restPrefix = `${bindingPaths["HTTP+JSON"]}/`;
  const binding: ProtocolBinding = rest.startsWith(restPrefix) ? "HTTP+JSON" : "JSONRPC";
  const below = rest.slice(bindingPaths[binding].length).replace(/\/$/, "");
  const isServed =
    binding === "JSONRPC"
      ? request.method === "POST" && below === ""
      : operation.test(below) && !pathTraversal.test(below);
  const { searchParams } = new URL(request.url);
  const version = request.headers.get("a2a-version") || searchParams.get("A2A-Version") || "0.3";
  const offered = endpointsOf(settings.card).filter((endpoint) => endpoint.binding === binding);
  const endpoint = offered.find((candidate) => version.startsWith(candidate.version)) ?? offered[0];
  if (!isServed || !endpoint) {
    throw new Failure("not_found", `The agent '${slug}' serves no ${request.method} at this path.`, {
      instructions: `Its card, at ${cardPaths[0]} below its a2aUrl, says where to send messages.`,
    });
  }
  const url = new URL(endpoint.url);
  if (below) url.pathname = url.pathname.replace(/\/$/, "") + below;
  // The endpoint's own parameters may be its credentials, so a caller cannot replace them.
  const own = new Set(url.searchParams.keys());
  for (const [name, value] of searchParams) if (!own.has(name)) url.searchParams.append(name, value);
  return url;
}

/** The JSON-RPC method, or the REST operation without its ids. Throws a Failure if the body is over a parsing limit. */
export async function methodOf(request: Request, rest: string, body: Uint8Array | null): Promise<string> {
  if (rest.startsWith(`${bindingPaths["HTTP+JSON"]}/`)) {
    const [, name = "", verb = ""] = /\/(tasks)(?:\/.*?(:\w+)?)?\/?$/.exec(rest) ?? /\/([^/]+)\/?$/.exec(rest) ?? [];
    return `${request.method} ${name}${verb}`;
  }
  return (await jsonRpcMethodIn(body)) ?? request.method;
}

export function asksForCard(method: string): boolean {
  return cardMethods.includes(method) || / (?:card|extendedAgentCard)$/.test(method);
}

async function jsonRpcMethodIn(body: Uint8Array | null): Promise<string | undefined> {
  try {
    const json = body && (await parseJson(new TextDecoder().decode(body), { nesting: deepestNesting }));
    return json?.get("method")?.string;
  } catch (error) {
    if ((error as Failure).code === "too_large") throw error;
    return undefined;
  }
}
