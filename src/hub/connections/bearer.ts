import { remedy } from "../../api/remedies.ts";
import type { ConnectionTargetKind } from "../../api/routes/connections.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { scrub } from "../../diagnostics/scrub.ts";
import { asUrl, type Fetch, type FetchOptions, headerRecord } from "../../net/fetch.ts";
import type { Tokens } from "../../oauth/client.ts";
import { challengeOf } from "../../oauth/scopes.ts";
import type { Hub } from "../hub.ts";
import type { Store } from "../store/store.ts";
import { isBoundTo } from "./default-connection.ts";
import { isRenewable, readConnection, type StoredConnection, signInRequired } from "./records.ts";
import { Renewals } from "./renewal.ts";
import { noteMissingScope } from "./step-up.ts";

export interface Credentialed {
  fetch: Fetch;
  /** Values to scrub from errors. */
  secrets: string[];
  /** Changes when the credentials or the network path do, so that the pool replaces the upstream session. */
  identity: string;
}

/** The connection that a caller has for a server or agent. */
interface Assignment {
  connectionId: string;
  /** Set if it is the caller's own, and not the default. */
  userId?: string;
  target: { kind: ConnectionTargetKind; slug: string; folderKey: string; urls: string[] };
}

/** Adds a connection's token to the requests that go to its origin, and keeps the token last among the secrets. */
export async function withBearer(hub: Hub, assignment: Assignment, plain: Credentialed): Promise<Credentialed> {
  const { fetch: send, secrets, identity } = plain;
  const { connection } = await cachedConnection(hub.store, assignment);
  if (!isBoundTo(connection.url, assignment.target.urls)) throw unusable(assignment, "is bound to another URL");
  tokensOf(connection);
  const { origin } = new URL(connection.url);
  const firstTokenIndex = secrets.length;

  const sendWith = ({ access }: Tokens, url: string | URL, options: FetchOptions): Promise<Response> => {
    // Keep scrubbing the previous token too: the reply to an earlier request may quote it.
    if (secrets.at(-1) !== access)
      secrets.splice(firstTokenIndex, Infinity, ...secrets.slice(firstTokenIndex).slice(-1), access);
    return send(url, { ...options, headers: { ...headerRecord(options.headers), authorization: `Bearer ${access}` } });
  };
  /** Whether another token might do. Throws if only a sign-in with more scopes would. */
  const isRefused = async (response: Response, { connection }: CachedConnection): Promise<boolean> => {
    const { status } = response;
    if ((status !== 401 && status !== 403) || URL.parse(response.url)?.origin !== origin) return false;
    const { lacksScope, scope } = challengeOf(response.headers);
    if (status === 403 && !lacksScope) return false;
    await response.body?.cancel();
    if (!lacksScope) return true;
    throw signInRequired(connection, await noteMissingScope(hub.store, connection, scope && scrub(scope, secrets)));
  };

  const fetch: Fetch = async (url, options = {}) => {
    if (asUrl(url).origin !== origin) return send(url, options);
    const cached = await cachedConnection(hub.store, assignment);
    const startedAt = Date.now();
    let tokens = await freshTokens(hub, cached);
    for (let attempt = 1; ; attempt++) {
      const response = await sendWith(tokens, url, options);
      if (!(await isRefused(response, cached))) return response;
      // The first replacement may be a token that another process got earlier, and may be stale too.
      const isLast = !isRenewable(cached.connection) || (attempt > 1 && tokens.askedAt >= startedAt) || attempt === 3;
      if (isLast) throw signInRequired(cached.connection, "The server does not accept its token.");
      tokens = await renewed(hub, cached, tokens);
    }
  };
  // The upstream session survives a token refresh, but not a new sign-in. One that uses a user's own connection is
  // never shared.
  return { fetch, secrets, identity: [identity, connection.grant?.id, assignment.userId].join(" ") };
}

interface CachedConnection {
  connection: StoredConnection;
}

/** In memory until the configuration changes, so that a call with a fresh token reads nothing. */
function cachedConnection(store: Store, assignment: Assignment): Promise<CachedConnection> {
  const { connectionId } = assignment;
  return store
    .cached(`connection ${connectionId}`, async () => {
      const connection = await readConnection(store, connectionId);
      return connection && { connection };
    })
    .then((cached) => cached ?? Promise.reject(unusable(assignment, "has been deleted")));
}

async function freshTokens(hub: Hub, cached: CachedConnection): Promise<Tokens> {
  const tokens = tokensOf(cached.connection);
  const { renewAt = Infinity, expiresAt = Infinity } = tokens;
  if (Date.now() < (isRenewable(cached.connection) ? renewAt : expiresAt)) return tokens;
  try {
    const newer = await renewed(hub, cached, tokens);
    // Another process may have made them long ago.
    return Date.now() < (newer.expiresAt ?? Infinity) ? newer : await renewed(hub, cached, newer);
  } catch (error) {
    if (cached.connection.grant && Date.now() < expiresAt) return tokens;
    throw error;
  }
}

async function renewed(hub: Hub, cached: CachedConnection, { serial }: Tokens): Promise<Tokens> {
  cached.connection = await hub.service(Renewals).renew(cached.connection.id, serial);
  return tokensOf(cached.connection);
}

function tokensOf(connection: StoredConnection): Tokens {
  if (connection.grant) return connection.grant.tokens;
  throw signInRequired(connection, connection.problem);
}

function unusable({ userId, target: { kind, slug, folderKey } }: Assignment, problem: string): Failure {
  const message = `${userId ? "Your own" : "The"} connection for '${slug}' ${problem}.`;
  const details = remedy({ kind: "replace-connection", target: { kind, slug, folderKey }, isPersonal: !!userId });
  return new Failure("configuration_error", message, { reason: "SignInRequired", ...details });
}
