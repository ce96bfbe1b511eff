import { headerSyntax, type Pairs, problemWithPairs } from "../../api/pairs.ts";
import type { TargetKind } from "../../api/routes/connections.ts";
import { type SecretBearing, secretsIn } from "../../api/secrets.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Fetch } from "../../net/fetch.ts";
import { checkAddress, outboundFetch } from "../../net/outbound.ts";
import type { Caller } from "../access/caller.ts";
import { resolveAssets } from "../folders/assets.ts";
import type { Hub } from "../hub.ts";
import { settings } from "../store/settings.ts";

/** How requests to a server, agent or OAuth server may leave the hub. */
export interface Destination {
  useRelay?: boolean;
  /** The hosts that an admin named. Only these, and those allowed to editors, may be loopback or private. */
  trustedHosts: string[];
}

/**
 * Holds the address rules as URLs are saved, and returns the hosts to trust. A URL that stays as it was keeps its
 * standing whoever saves it: an editor can rename an admin's server, and an admin does not vouch for an editor's.
 */
export async function approveUrls(
  hub: Hub,
  caller: Caller,
  field: string,
  { urls, useRelay = false }: { urls: string[]; useRelay?: boolean },
  before?: Destination & { urls: string[] },
): Promise<string[]> {
  const isUnchanged = (url: string): boolean => !!before && !before.useRelay && before.urls.includes(url);
  const trusted = new Set<string>();
  for (const url of urls) {
    const { hostname } = new URL(url);
    if (isUnchanged(url) ? before?.trustedHosts.includes(hostname) : caller.isAdmin) trusted.add(hostname);
    if (isUnchanged(url)) continue;
    await checkAddress(url, await rulesFor(hub, caller.isAdmin || useRelay ? [hostname] : [])).catch(
      (error: unknown) => {
        if (!(error instanceof Failure)) throw error;
        throw new Failure(error.code, error.message, { ...error.details, fields: { [field]: [error.message] } });
      },
    );
  }
  // A relay decides for itself which private hosts it reaches, and that gives them no standing here.
  return useRelay ? [] : [...trusted];
}

export async function fetchFor(hub: Hub, { useRelay, trustedHosts }: Destination): Promise<Fetch> {
  if (useRelay) return (await import("../tunnels/relays.ts")).relayedFetch(hub);
  return outboundFetch(await rulesFor(hub, trustedHosts));
}

export interface Credentialed {
  fetch: Fetch;
  /** Values to scrub from errors. */
  secrets: string[];
  /** Changes whenever what is sent, or where from, does. */
  identity: string;
}

/** A server, unless it says otherwise. */
interface Owner {
  kind?: TargetKind;
  id: string;
  /** For messages about its connection. */
  slug?: string;
  folderKey: string;
  connectionId?: string;
}

/**
 * A fetch that adds a server's or agent's headers, to the origins of `urls` and no others. A connection supplies
 * `Authorization` in place of the header: the caller's own, else the default.
 */
export async function credentialedFetch(
  hub: Hub,
  caller: Caller,
  { kind = "servers", id, slug = id, folderKey, connectionId: byDefault }: Owner,
  destination: Destination & SecretBearing,
  urls: string[],
): Promise<Credentialed> {
  const ownConnection = await hub.store.db
    .selectFrom("user_connections")
    .select("connection_id")
    .where("target_id", "=", id)
    .where("user_id", "=", caller.userId)
    .executeTakeFirst();
  const connectionId = ownConnection?.connection_id ?? byDefault;
  const isSent = ([name]: [string, string]): boolean => !connectionId || name.toLowerCase() !== "authorization";
  const written = Object.fromEntries(Object.entries(destination.headers ?? {}).filter(isSent));
  const { resolved, secrets } = await resolveAssets(hub, caller, folderKey, { ...destination, headers: written });
  secrets.push(...secretsIn(resolved).map(({ value }) => value));
  const own = sendable(resolved.headers);
  const origins = new Set(urls.map((url) => new URL(url).origin));
  const send = await fetchFor(hub, destination);
  const fetch: Fetch = (url, options = {}) => {
    if (!origins.has(new URL(url).origin)) return send(url, options);
    const headers = new Headers(options.headers);
    for (const [name, value] of own) headers.set(name, value);
    return send(url, { ...options, headers });
  };
  const { editorHosts } = await settings(hub);
  const identity = JSON.stringify([urls, own, destination.useRelay, destination.trustedHosts, editorHosts]);
  if (!connectionId) return { fetch, secrets, identity };

  const { withBearer } = await import("../connections/bearer.ts");
  const userId = ownConnection && caller.userId;
  return withBearer(
    hub,
    { connectionId, userId, target: { kind, slug, folderKey, urls } },
    { fetch, secrets, identity },
  );
}

async function rulesFor(hub: Hub, trustedHosts: string[]): Promise<{ allowPrivate(host: string): boolean }> {
  const bare = (host: string): string => host.replace(/^\[|\]$/g, "").toLowerCase();
  const allowed = new Set([...trustedHosts, ...(await settings(hub)).editorHosts].map(bare));
  return { allowPrivate: (host) => allowed.has(bare(host)) };
}

/** An asset can hold what a header cannot. */
function sendable(headers: Pairs): [string, string][] {
  const entries = Object.entries(headers).map(([name, value]): [string, string] => [name, value.trim()]);
  const problem = problemWithPairs(entries, headerSyntax);
  if (problem)
    throw new Failure("configuration_error", `A header cannot be sent: ${problem}`, {
      instructions: "Correct the asset behind it.",
    });
  return entries;
}
