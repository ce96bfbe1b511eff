import type { Card } from "../../api/agent-card.ts";
import { isRecord } from "../../formats/json.ts";
import type { OAuthHints } from "../../oauth/discovery.ts";

// An agent's card, in the shapes of A2A 0.3 and 1.0. One card may have the fields of both.

/** The protocol bindings that run over HTTP, each with its path below the `a2aUrl`. gRPC is not relayed. */
export const bindingPaths = { JSONRPC: "", "HTTP+JSON": "/rest" } as const;

export type ProtocolBinding = keyof typeof bindingPaths;

interface Endpoint {
  url: string;
  binding: ProtocolBinding;
  /** Major and minor, as the `A2A-Version` header has it. */
  version: string;
}

/** Where an agent publishes its card: the current path, then the one from before A2A 0.3. */
export const cardPaths = ["/.well-known/agent-card.json", "/.well-known/agent.json"];

/** The URL of an agent, given that or the URL of its card. */
export function agentBase(url: string): string {
  const parsed = new URL(url);
  const path = cardPaths.find((candidate) => parsed.pathname.endsWith(candidate));
  if (!path) return url;
  parsed.pathname = parsed.pathname.slice(0, -path.length);
  return parsed.href;
}

/** Where the hub can call the agent, in the card's order of preference. */
export function endpointsOf(card: Card): Endpoint[] {
  const current = objectsIn(card.supportedInterfaces).map((one) =>
    endpoint(one.url, one.protocolBinding, one.protocolVersion),
  );
  return [...current, ...legacyInterfaces(card).map((one) => endpoint(one.url, one.transport, "0.3"))].flat();
}

/** The card that the gateway serves: it has the gateway's URLs, and asks for a hub token. */
export function gatewayCard(card: Card, a2aUrl: string): Card {
  const rerouted = (interfaces: Card[], bindingField: string): Card[] => {
    const usable = interfaces.flatMap((one) =>
      endpoint(one.url, one[bindingField], "").map(({ binding }) => ({ ...one, url: a2aUrl + bindingPaths[binding] })),
    );
    return [...new Map(usable.map((one) => [JSON.stringify(one), one])).values()];
  };
  const [preferred, ...additional] = rerouted(legacyInterfaces(card), "transport");
  const current = rerouted(objectsIn(card.supportedInterfaces), "protocolBinding");
  // Signatures cover the agent's own URLs, and so no longer hold.
  const rest = without(card, [
    "url",
    "preferredTransport",
    "additionalInterfaces",
    "supportedInterfaces",
    "signatures",
  ]);
  return {
    ...withoutSecurity(rest),
    ...(Array.isArray(card.skills) && { skills: objectsIn(card.skills).map(withoutSecurity) }),
    securitySchemes: {
      uip: {
        ...(preferred && { type: "http", scheme: "bearer" }),
        ...(current.length > 0 && { httpAuthSecurityScheme: { scheme: "bearer" } }),
      },
    },
    ...(current.length > 0 && {
      supportedInterfaces: current,
      securityRequirements: [{ schemes: { uip: { list: [] } } }],
    }),
    ...(preferred && {
      protocolVersion: card.protocolVersion ?? "0.3.0",
      url: preferred.url,
      preferredTransport: preferred.transport,
      additionalInterfaces: [preferred, ...additional],
      security: [{ uip: [] }],
    }),
  };
}

/** Where the card says that a person or a machine signs in. */
export function signInHints(card: Card, grant: "authorizationCode" | "clientCredentials"): OAuthHints | undefined {
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  for (const scheme of objectsIn(Object.values(card.securitySchemes ?? {}))) {
    const [details = scheme] = objectsIn([
      scheme.oauth2SecurityScheme,
      scheme.openIdConnectSecurityScheme,
      chosen(scheme.scheme),
    ]);
    const [flow] = objectsIn(isRecord(details.flows) ? [details.flows[grant], chosen(details.flows.flow, grant)] : []);
    const metadataUrl = text(details.oauth2MetadataUrl ?? details.openIdConnectUrl);
    const issuer = metadataUrl?.replace(/\/\.well-known\/[^/]+/, "");
    const scope = Object.keys(flow?.scopes ?? {}).join(" ") || undefined;
    if (issuer) return { issuer, scope };
    if (flow) return { authorizationUrl: text(flow.authorizationUrl), tokenUrl: text(flow.tokenUrl), scope };
  }
  return undefined;
}

/** The JavaScript SDK serves a protobuf `oneof` as it holds it in memory: `{ $case, value }`. */
function chosen(oneOf: unknown, wanted?: string): unknown {
  return isRecord(oneOf) && (!wanted || oneOf.$case === wanted) ? oneOf.value : undefined;
}

function legacyInterfaces(card: Card): Card[] {
  if (card.url === undefined) {
    const old = objectsIn(card.supportedInterfaces).filter((one) => String(one.protocolVersion).startsWith("0."));
    return old.map(({ url, protocolBinding }) => ({ url, transport: protocolBinding }));
  }
  return [{ url: card.url, transport: card.preferredTransport ?? "JSONRPC" }, ...objectsIn(card.additionalInterfaces)];
}

function endpoint(url: unknown, named: unknown, version: unknown): Endpoint[] {
  const binding = String(named).toUpperCase();
  const isHttp = typeof url === "string" && /^https?:\/\//i.test(url) && URL.canParse(url);
  if (!isHttp || !Object.hasOwn(bindingPaths, binding)) return [];
  return [{ url, binding: binding as ProtocolBinding, version: /^\d+\.\d+/.exec(String(version))?.[0] ?? "1.0" }];
}

function withoutSecurity(holder: Card): Card {
  return without(holder, ["security", "securityRequirements"]);
}

function without(holder: Card, fields: string[]): Card {
  return Object.fromEntries(Object.entries(holder).filter(([field]) => !fields.includes(field)));
}

function objectsIn(list: unknown): Card[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}
