import { scrub } from "../../../diagnostics/scrub.ts";
import { type StoredAgent, urlsOf } from "../../registry/agents.ts";

// Only these headers are relayed, so neither side sees the credentials or cookies of the other.
const bothWays = ["content-type", "a2a-version", "a2a-extensions", "x-a2a-extensions"];
const requestHeaders = [...bothWays, "accept", "last-event-id", "traceparent", "tracestate"];
const responseHeaders = [...bothWays, "retry-after", "cache-control", "x-accel-buffering"];

export function headersForAgent(request: Request): Headers {
  return only(requestHeaders, request.headers);
}

export function headersForCaller(response: Response, agent: StoredAgent, secrets: string[]): Headers {
  const headers = only(responseHeaders, response.headers);
  // A browser must not run what the agent sends as a page of the hub's.
  headers.set("content-security-policy", "sandbox");
  // These would let a shared cache give one caller's reply to anyone.
  if (/public|s-maxage|must-revalidate/i.test(headers.get("cache-control") ?? "")) {
    const kept = headers
      .get("cache-control")
      ?.match(/\b(no-store|no-cache|no-transform|must-revalidate|max-age=\d+)/gi);
    headers.set("cache-control", ["private", ...(kept ?? [])].join(", "));
  }
  if (headers.get("content-type")?.startsWith("text/event-stream")) {
    // A proxy in front of the agent may have consumed these, and one in front of the hub needs them.
    if (!headers.has("cache-control")) headers.set("cache-control", "no-cache");
    headers.set("x-accel-buffering", "no");
  }
  const challenge = response.headers.get("www-authenticate");
  if (challenge || response.status === 401) {
    headers.set("www-authenticate", agentsChallenge(scrub(challenge ?? "", secrets), agent));
  }
  return headers;
}

/**
 * The agent's first challenge, marked as the agent's. It refused the hub's credentials, not the caller's, so nothing
 * that says where to sign in is kept: a client would get a token there and send it to the hub.
 */
function agentsChallenge(challenge: string, { slug, settings }: StoredAgent): string {
  const scheme = /^[\w-]+(?=[ ,]|$)/.exec(challenge)?.[0] ?? "Bearer";
  const hosts = urlsOf(settings).map((url) => new URL(url).hostname);
  const parameters = new Map<string, string>();
  for (const [, name = "", quoted, bare] of challenge
    .slice(0, 4096)
    .matchAll(/(?<![\w-])([\w-]+) *= *(?:"((?:[^"\\]|\\.)*)"|([\w.:/-]*))/g)) {
    const [key, value] = [name.toLowerCase(), quoted ?? bare ?? ""];
    const namesAddress =
      hosts.some((host) => value.toLowerCase().includes(host)) || (key !== "scope" && value.includes("://"));
    const isKept = /^(realm|error|error_description|scope)$/.test(key) && !namesAddress;
    if (isKept && !parameters.has(key)) parameters.set(key, value);
  }
  // The agent may be behind another hub.
  if ((parameters.get("realm") ?? "uip") === "uip") parameters.set("realm", `agent ${slug}`);
  parameters.set("agent", slug);
  return `${scheme} ${Array.from(parameters, ([key, value]) => `${key}="${value}"`).join(", ")}`;
}

function only(names: string[], headers: Headers): Headers {
  return new Headers([...headers].filter(([name]) => names.includes(name)));
}
