import { headerSyntax, type Pairs, problemWithPairs } from "../../api/pairs.ts";
import type { ConnectionTargetKind } from "../../api/routes/connections.ts";
import { valuesToScrub } from "../../api/secret-values.ts";
import type { SettingsWithSecrets } from "../../api/secrets.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { asUrl, type Fetch, headerRecord } from "../../net/fetch.ts";
import type { Caller } from "../access/caller.ts";
import { resolveAssets } from "../folders/assets.ts";
import type { Hub } from "../hub.ts";
import { fetchFor } from "../outbound/destination.ts";
import type { Destination } from "../registry/registrations.ts";
import { settings } from "../store/settings.ts";
import type { Credentialed } from "./bearer.ts";

/** The server or agent whose credentials are sent. `kind` defaults to a server. */
interface CredentialOwner {
  kind?: ConnectionTargetKind;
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
  { kind = "servers", id, slug = id, folderKey, connectionId: byDefault }: CredentialOwner,
  destination: Destination & SettingsWithSecrets,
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
  const { resolved, secrets } = await resolveAssets(hub.store, caller, folderKey, { ...destination, headers: written });
  secrets.push(...valuesToScrub(resolved));
  const own = sendable(resolved.headers);
  const ownHeaders = headerRecord(own);
  const origins = new Set(urls.map((url) => new URL(url).origin));
  const send = await fetchFor(hub, destination);
  const fetch: Fetch = (url, options = {}) => {
    if (!origins.has(asUrl(url).origin)) return send(url, options);
    const headers = headerRecord(options.headers);
    const sessionCookies = headers.cookie;
    Object.assign(headers, ownHeaders);
    if (sessionCookies && ownHeaders.cookie && ownHeaders.cookie !== sessionCookies) {
      headers.cookie = joinCookies(ownHeaders.cookie, sessionCookies);
    }
    return send(url, { ...options, headers });
  };
  const { editorHosts } = await settings(hub.store);
  const identity = JSON.stringify([urls, own, destination.useRelay, destination.trustedHosts, editorHosts]);
  if (!connectionId) return { fetch, secrets, identity };

  const { withBearer } = await import("./bearer.ts");
  const userId = ownConnection && caller.userId;
  return withBearer(
    hub,
    { connectionId, userId, target: { kind, slug, folderKey, urls } },
    { fetch, secrets, identity },
  );
}

/** Of two cookies with one name, the configured one is sent. */
function joinCookies(configured: string, others: string): string {
  const names = new Bun.CookieMap(configured);
  return [configured, ...others.split("; ").filter((pair) => !names.has(pair.split("=")[0] ?? ""))].join("; ");
}

/** Validates headers again, since an asset's value may have characters that a header cannot. */
function sendable(headers: Pairs): [string, string][] {
  const entries = Object.entries(headers).map(([name, value]): [string, string] => [name, value.trim()]);
  const problem = problemWithPairs(entries, headerSyntax);
  if (problem)
    throw new Failure("configuration_error", `A header cannot be sent: ${problem}`, {
      instructions: "Correct the asset behind it.",
    });
  return entries;
}
