import type { Card } from "../../api/agent-card.ts";
import type { ConnectionTargetKind } from "../../api/routes/connections.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { agentById, findAgent, type StoredAgent, urlsOf } from "../registry/agents.ts";
import type { Destination } from "../registry/registrations.ts";
import { findServer, type StoredServer, serverById } from "../registry/servers.ts";
import type { Store } from "../store/store.ts";

/** A remote server or an A2A agent: something that takes its `Authorization` header from a connection. */
export interface ConnectionTarget {
  kind: ConnectionTargetKind;
  id: string;
  slug: string;
  folderKey: string;
  /** A connection must be bound to one of these. */
  urls: string[];
  destination: Destination;
  connectionId?: string;
  card?: Card;
}

export async function findTarget(
  store: Store,
  kind: ConnectionTargetKind,
  folderKey: string,
  slug: string,
): Promise<ConnectionTarget> {
  if (kind === "agents") return fromAgent(await findAgent(store, folderKey, slug));
  const server = await findServer(store, folderKey, slug);
  if (server.settings.uri) return fromServer(server);
  const problem = `'${server.slug}' is a ${server.type} server, and only a remote one takes a connection.`;
  throw new Failure("invalid_argument", problem, { instructions: "Give it its credentials in headers or variables." });
}

export async function targetById(
  store: Store,
  kind: ConnectionTargetKind,
  id: string,
): Promise<ConnectionTarget | undefined> {
  if (kind === "agents") return agentById(store, id).then((agent) => agent && fromAgent(agent));
  return serverById(store, id).then((server) => server && fromServer(server));
}

function fromServer({ id, slug, folderKey, connectionId, settings }: StoredServer): ConnectionTarget {
  const { uri, useRelay, trustedHosts } = settings as unknown as Destination & { uri: string };
  return { kind: "servers", id, slug, folderKey, connectionId, urls: [uri], destination: { useRelay, trustedHosts } };
}

function fromAgent({ id, slug, folderKey, connectionId, settings }: StoredAgent): ConnectionTarget {
  const { useRelay, trustedHosts, card } = settings;
  const destination = { useRelay, trustedHosts };
  return {
    kind: "agents",
    id,
    slug,
    folderKey,
    connectionId,
    urls: urlsOf(settings),
    destination,
    card,
  };
}
