import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { auditRefusal } from "../access/audit-log.ts";
import { type Caller, currentCaller } from "../access/caller.ts";
import { addressInScope, scopeOf } from "../access/scope.ts";
import { accessTokenPrefix, apiTokenOf, hashToken, listedKinds, newSecret } from "../access/tokens.ts";
import type { Hub } from "../hub.ts";
import type { AuditEvent } from "../store/audit.ts";
import { type Db, type Store, system } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
import { type ClientApplication, requireSecret } from "./clients.ts";
import { type OAuthParameters, OAuthRequestError } from "./errors.ts";
import { RateLimits } from "./rate-limits.ts";
import { isLocalRedirect } from "./redirects.ts";
import { addressOfResource } from "./resources.ts";

// A grant is a row of `tokens`, so it is listed, revoked and watched like any token, and its id stays the same through
// every refresh. Only hashes of its code and its tokens are stored.

const lifetimeMs = { code: 5 * 60_000, accessToken: 3_600_000, grant: 90 * 86_400_000 };
const maxGrantsPerUser = 500;
const maxAccessTokensPerGrant = 20;
/** Repeats of one refresh within this time get the same access token, so that they do not crowd each other out. */
const repeatMs = 10 * 60_000;

interface TokenReply {
  access_token: string;
  token_type: "Bearer";
  expires_in: number;
  refresh_token: string;
  scope: string;
}

/** Who a request to the token endpoint says that it is from. */
export interface ClientCredentials {
  id?: string;
  secret?: string;
}

/** What a user has allowed a client. */
interface Consent {
  client: ClientApplication;
  redirectUri: string;
  codeChallenge: string;
  scope: string;
}

/** Like a token, a grant must not let a user outlast the token that an admin gave them. */
export async function grantTerms(db: Db, caller: Caller): Promise<{ expiresAt: string; parent?: Tables["tokens"] }> {
  const parent = caller.may("issueIndependentTokens") ? undefined : await apiTokenOf(db, caller);
  const latest = now(lifetimeMs.grant);
  return { parent, expiresAt: parent?.expires_at && parent.expires_at < latest ? parent.expires_at : latest };
}

export function issueCode(store: Store, caller: Caller, consent: Consent): Promise<string> {
  return store.write(caller, async ({ db, audit }) => {
    await db.deleteFrom("oauth_codes").where("expires_at", "<=", now()).execute();
    await db.deleteFrom("tokens").where("kind", "=", "grant").where("expires_at", "<=", now()).execute();
    await requireRoom(db, caller);
    const { expiresAt, parent } = await grantTerms(db, caller);
    const code = newSecret("uipc_");
    await db
      .insertInto("oauth_codes")
      .values({
        hash: hashToken(code),
        user_id: caller.userId,
        parent_id: parent?.id ?? null,
        client_id: consent.client.id,
        client_name: consent.client.name,
        redirect_uri: consent.redirectUri,
        code_challenge: consent.codeChallenge,
        scope: consent.scope,
        expires_at: now(lifetimeMs.code),
        grant_expires_at: expiresAt,
        grant_id: null,
      })
      .execute();
    await audit({
      action: "client.allow",
      target: consent.client.name,
      ...auditDetails(consent.scope, consent.redirectUri),
    });
    return code;
  });
}

/** Trades a code for a grant, once. */
export async function redeemCode(store: Store, client: ClientCredentials, given: OAuthParameters): Promise<TokenReply> {
  const hash = hashToken(given.required("code"));
  const find = async (db: Db): Promise<Tables["oauth_codes"]> => {
    const row = await db.selectFrom("oauth_codes").selectAll().where("hash", "=", hash).executeTakeFirst();
    if (row && row.expires_at > now()) return row;
    throw invalidGrant("The code is unknown or has expired.");
  };
  // Checked before the transaction, so that a stranger never holds the writers' lock.
  const code = await find(store.db);
  const user = await currentCaller(store, { userId: code.user_id });
  if (!user) throw invalidGrant("The user's access has ended.");
  try {
    requireClient(client, code.client_id);
    if (Bun.SHA256.hash(given.required("code_verifier"), "base64url") !== code.code_challenge)
      throw invalidGrant("The code_verifier does not match the code_challenge.");
    if ((given.optional("redirect_uri") ?? code.redirect_uri) !== code.redirect_uri)
      throw invalidGrant("The redirect_uri is not the one that the code was sent to.");
    await requireResource(store, given, code.scope);
  } catch (error) {
    await auditRefusal(store, { target: code.client_name, detail: messageOf(error), by: { user: user.userName } });
    throw error;
  }

  const event = {
    action: "client.sign-in",
    target: code.client_name,
    ...auditDetails(code.scope, code.redirect_uri),
  } as const;
  const reply = await store.change(user, event, async ({ db, describe }) => {
    const { grant_id } = await find(db);
    if (grant_id === null) return createGrant(db, code);
    // A second use means that the code and its verifier have leaked, perhaps to whoever used them first.
    describe({ action: "client.revoke", detail: "Its code was used twice." });
    await db.deleteFrom("tokens").where("id", "=", grant_id).execute();
    await db.deleteFrom("oauth_codes").where("hash", "=", hash).execute();
    return undefined;
  });
  if (!reply) throw invalidGrant("The code has already been used, so its tokens have been revoked.");
  return reply;
}

/**
 * Rotates a refresh token. The old one works until its successor is used, and yields that same successor, so a
 * client's processes may refresh together, or again after a lost reply.
 */
export async function refresh(hub: Hub, client: ClientCredentials, given: OAuthParameters): Promise<TokenReply> {
  const { store } = hub;
  const token = given.required("refresh_token");
  const hash = hashToken(token);
  const known = await grantWithRefreshToken(store.db, hash);
  if (!known) await answerReplay(store, client, token);
  if (!known || known.expires_at <= now()) throw staleRefreshToken();
  const { client_id, scope, id: tokenId, user_id: userId } = known;
  requireClient(client, client_id);
  await requireResource(store, given, scope);
  if (!(await currentCaller(store, { userId, tokenId }))) throw invalidGrant("The user's access has ended.");
  hub.service(RateLimits).count("refreshes", userId);

  return store.write(system, async ({ db }) => {
    const grant = await grantWithRefreshToken(db, hash);
    if (!grant) throw staleRefreshToken();
    if (grant.previous_hash === hash) return tokensOf(db, grant, derive(familyOf(token), grant.salt, token));
    const salt = newSecret("");
    const successor = derive(familyOf(token), salt, token);
    await db
      .updateTable("oauth_grants")
      .set({ refresh_hash: hashToken(successor), previous_hash: hash, salt })
      .where("id", "=", grant.id)
      .execute();
    return tokensOf(db, { ...grant, salt }, successor);
  });
}

/**
 * A refresh token from two or more rotations ago means that two parties hold the grant, so it ends (OAuth 2.1, 4.3.1).
 * For a program on the user's computer this is only recorded: an idle process of Claude Code sends such a token, and
 * would sign the others out.
 */
async function answerReplay(store: Store, client: ClientCredentials, token: string): Promise<void> {
  const grant = await store.db
    .selectFrom("tokens")
    .innerJoin("oauth_grants", "oauth_grants.id", "tokens.id")
    .innerJoin("users", "users.id", "user_id")
    .select(["tokens.id", "tokens.name", "users.name as user", "client_id", "redirect_uri"])
    .where("hash", "=", hashToken(familyOf(token)))
    .executeTakeFirst();
  if (!grant) return;
  requireClient(client, grant.client_id);
  const by = { user: grant.user, token: grant.name };
  const event = { target: grant.name, by, detail: "A refresh token that had been replaced was used." };
  if (isLocalRedirect(new URL(grant.redirect_uri))) return auditRefusal(store, event);
  await store.change(system, { action: "client.revoke", ...event }, async ({ db, omit }) => {
    if (!(await db.deleteFrom("tokens").where("id", "=", grant.id).returning("id").executeTakeFirst())) omit();
  });
}

/** The secret start that all of a grant's refresh tokens share, by which an old one is known without being stored. */
function familyOf(refreshToken: string): string {
  return refreshToken.slice(0, refreshToken.indexOf(".") + 1);
}

/** Ends the grant that a refresh or access token belongs to (RFC 7009). An unknown token is no error. */
export async function revoke(store: Store, client: ClientCredentials, given: OAuthParameters): Promise<void> {
  const hash = hashToken(given.required("token"));
  const grant =
    (await grantWithRefreshToken(store.db, hash)) ??
    (await store.db
      .selectFrom("oauth_access_tokens")
      .innerJoin("oauth_grants", "oauth_grants.id", "grant_id")
      .select(["id", "client_id"])
      .where("hash", "=", hash)
      .where("expires_at", ">", now())
      .executeTakeFirst());
  if (!grant) return;
  requireClient(client, grant.client_id);
  await store.change(system, { action: "client.revoke", target: "" }, async ({ db, describe, omit }) => {
    const ended = await db.deleteFrom("tokens").where("id", "=", grant.id).returningAll().executeTakeFirst();
    if (!ended) return omit();
    const user = await db.selectFrom("users").select("name").where("id", "=", ended.user_id).executeTakeFirstOrThrow();
    describe({ target: ended.name, by: { user: user.name, token: ended.name }, detail: "The client signed out." });
  });
}

type Grant = Tables["oauth_grants"] & { user_id: string; scope: string; expires_at: string };

function grantWithRefreshToken(db: Db, hash: string): Promise<Grant | undefined> {
  return db
    .selectFrom("oauth_grants")
    .innerJoin("tokens", "tokens.id", "oauth_grants.id")
    .selectAll("oauth_grants")
    .select(["user_id", "scope", "expires_at"])
    .where((is) => is.or([is("refresh_hash", "=", hash), is("previous_hash", "=", hash)]))
    .$narrowType<{ scope: string; expires_at: string }>()
    .executeTakeFirst();
}

async function createGrant(db: Db, code: Tables["oauth_codes"]): Promise<TokenReply> {
  const { user_id, parent_id, client_id, redirect_uri, scope, grant_expires_at: expires_at } = code;
  const [id, salt, refreshToken] = [crypto.randomUUID(), newSecret(""), newSecret(`${newSecret("uipr_")}.`)];
  const name = await freeName(db, user_id, code.client_name);
  // `answerReplay` finds the grant by this hash. It is not accepted as a token.
  const hash = hashToken(familyOf(refreshToken));
  await db
    .insertInto("tokens")
    .values({ id, hash, kind: "grant", name, user_id, parent_id, scope, created_at: now(), expires_at })
    .execute();
  await db
    .insertInto("oauth_grants")
    .values({ id, client_id, redirect_uri, salt, refresh_hash: hashToken(refreshToken), previous_hash: null })
    .execute();
  await db.updateTable("oauth_codes").set({ grant_id: id }).where("hash", "=", code.hash).execute();
  return tokensOf(db, { id, salt, scope, expires_at }, refreshToken);
}

/** Adds an access token. Earlier ones last until they expire, since another process may still be using them. */
async function tokensOf(
  db: Db,
  { id, salt, scope, expires_at }: Pick<Grant, "id" | "salt" | "scope" | "expires_at">,
  refreshToken: string,
): Promise<TokenReply> {
  const accessToken = derive(accessTokenPrefix, salt, `${refreshToken} ${Math.floor(Date.now() / repeatMs)}`);
  const stored = await db
    .insertInto("oauth_access_tokens")
    .values({ hash: hashToken(accessToken), grant_id: id, expires_at: now(lifetimeMs.accessToken) })
    .onConflict((conflict) => conflict.column("hash").doUpdateSet({ grant_id: id }))
    .returning("expires_at")
    .executeTakeFirstOrThrow();
  const own = db.selectFrom("oauth_access_tokens").select("hash").where("grant_id", "=", id);
  await db
    .deleteFrom("oauth_access_tokens")
    .where("grant_id", "=", id)
    .where("hash", "not in", own.orderBy("expires_at", "desc").limit(maxAccessTokensPerGrant))
    .execute();
  const end = Math.min(Date.parse(stored.expires_at), Date.parse(expires_at));
  const expires_in = Math.max(0, Math.round((end - Date.now()) / 1000));
  return { access_token: accessToken, token_type: "Bearer", expires_in, refresh_token: refreshToken, scope };
}

/** A token that can be made again, but only from the database's salt and the client's token together. */
function derive(prefix: string, salt: string, from: string): string {
  return prefix + new Bun.CryptoHasher("sha256", salt).update(from).digest("base64url");
}

/** Each device has a grant of its own, though they share a client's name and id. */
async function freeName(db: Db, userId: string, clientName: string): Promise<string> {
  const own = db.selectFrom("tokens").select("name").where("user_id", "=", userId).where("kind", "in", listedKinds);
  const taken = new Set((await own.execute()).map(({ name }) => name));
  let name = clientName;
  for (let number = 2; taken.has(name); number++) name = `${clientName} ${number}`;
  return name;
}

async function requireRoom(db: Db, { userId, userName }: Caller): Promise<void> {
  const grants = db.selectFrom("tokens").select("hash").where("user_id", "=", userId).where("kind", "=", "grant");
  const codes = db.selectFrom("oauth_codes").select("hash").where("user_id", "=", userId);
  if ((await grants.unionAll(codes).execute()).length < maxGrantsPerUser) return;
  throw new Failure("conflict", `${userName} already has the limit of ${maxGrantsPerUser} signed-in clients.`, {
    instructions: "Revoke some in the console, or with 'uip hub token revoke'.",
  });
}

/** The id may be left out, as it is by a client that sends an assertion which the hub does not ask for. */
function requireClient({ id, secret }: ClientCredentials, expected: string): void {
  if ((id ?? expected) !== expected) throw invalidGrant("That was issued to another client.");
  requireSecret(expected, secret);
}

/** Codex leaves `resource` out when it refreshes. */
async function requireResource(store: Store, given: OAuthParameters, scope: string): Promise<void> {
  const address = await addressOfResource(store, given.optional("resource"));
  // Not `invalid_target`: this is the error after which clients sign in again.
  if (address && scopeOf(address) !== scope) throw invalidGrant("That was granted for another resource.");
}

function auditDetails(scope: string, redirectUri: string): Pick<AuditEvent, "folderKey" | "detail"> {
  const { folderKey, slug = "every server" } = addressInScope(scope) ?? {};
  return { folderKey, detail: `for ${slug}, at ${redirectUri.replace(/\?.*/, "")}` };
}

function staleRefreshToken(): OAuthRequestError {
  return invalidGrant("The refresh token is unknown, replaced, expired or revoked.");
}

function invalidGrant(message: string): OAuthRequestError {
  return new OAuthRequestError("invalid_grant", message);
}
