import type { Token } from "../../api/routes/users.ts";
import { slugify } from "../../api/schema.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Db, Store } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
import { type Caller, currentCaller, readCaller, unauthenticated } from "./caller.ts";
import { addressInScope, describeScope, type McpAddress, scopeOf } from "./scope.ts";
import { findUser } from "./users.ts";

const defaultLifetime = "90d";
/** Tokens made with tokens form a chain, and databases limit how deep a cascading delete goes. */
const maxOwnTokens = 100;

const unitMs: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

type NewToken = Pick<Tables["tokens"], "user_id" | "kind" | "name" | "parent_id" | "expires_at"> & {
  scope?: string | null;
};

/** The kinds that have a name of their own, by which they are listed and revoked. */
export const listedKinds = ["api", "grant"] as const;

export const accessTokenPrefix = "uipa_";

export function newSecret(prefix: string): string {
  return prefix + Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
}

export function hashToken(token: string): string {
  return Bun.SHA256.hash(token, "hex");
}

/** Throws a Failure unless the token is one of that kind, and is still good. */
export async function callerWithToken(store: Store, kind: Tables["tokens"]["kind"], token: string): Promise<Caller> {
  const hash = hashToken(token);
  const caller = await store.cached(`token ${kind} ${hash}`, async () => {
    const row = await store.db
      .selectFrom("tokens")
      .select(["id as tokenId", "user_id as userId"])
      .where("hash", "=", hash)
      .where("kind", "=", kind)
      .executeTakeFirst();
    return row && readCaller(store.db, row);
  });
  if (!caller) throw unauthenticated("The token is unknown or has been revoked.");
  if (caller.isUnconfirmed) throw unconfirmed(caller);
  if (caller.hasExpired) throw unauthenticated("The token has expired.");
  return caller;
}

export function unconfirmed({ userName }: Caller): Failure {
  return new Failure("unauthenticated", `The sign-in provider has not confirmed ${userName} lately.`, {
    instructions: "Sign in again, in the console or with 'uip login --authority <hub>'. Your tokens then work again.",
  });
}

/** For an OAuth access token. The caller is its grant, so their streams and children outlast a refresh. */
export async function callerWithAccessToken(store: Store, token: string): Promise<Caller> {
  const hash = hashToken(token);
  const found = await store.cached(`access token ${hash}`, async () => {
    const row = await store.db
      .selectFrom("oauth_access_tokens as access")
      .innerJoin("tokens", "tokens.id", "grant_id")
      .select(["id as tokenId", "user_id as userId", "access.expires_at"])
      .where("access.hash", "=", hash)
      .executeTakeFirst();
    const caller = row && (await currentCaller(store, row));
    return row && caller && { caller, expiresAt: Math.min(Date.parse(row.expires_at), caller.expiresAt ?? Infinity) };
  });
  if (found && found.expiresAt > Date.now() && !found.caller.isUnconfirmed) return found.caller;
  throw new Failure("unauthenticated", "The access token is unknown, expired or revoked.", {
    instructions: "Refresh it, or sign in again.",
  });
}

/** Stores a new token's hash and returns the token, which cannot be read back later. */
export async function issueToken(db: Db, token: NewToken): Promise<string> {
  const secret = newSecret("uip_");
  await db
    .insertInto("tokens")
    .values({ ...token, id: crypto.randomUUID(), hash: hashToken(secret), created_at: now() })
    .execute();
  return secret;
}

export function createToken(
  store: Store,
  caller: Caller,
  {
    name,
    user,
    expiresIn = defaultLifetime,
    scope,
  }: { name: string; user?: string; expiresIn?: string; scope?: string },
): Promise<Token & { token: string }> {
  return store.change(caller, { action: "token.create", target: name }, async ({ db, describe }) => {
    const holder = await holderFor(db, caller, user);
    describe({ detail: `for ${holder.name}${scope ? `, with the scope ${scope}` : ""}` });
    if (scope === "metrics" && !(await readCaller(db, { userId: holder.id }))?.may("readMetrics")) {
      throw new Failure("permission_denied", `Only an admin can read the metrics, and ${holder.name} is not one.`, {
        instructions: "Make the token for an admin. It gives none of their other rights.",
      });
    }
    const existing = await db
      .selectFrom("tokens")
      .select(["name", "kind"])
      .where("kind", "in", listedKinds)
      .where("user_id", "=", holder.id)
      .execute();
    const isIndependent = caller.may("issueIndependentTokens");
    if (!isIndependent && existing.filter(({ kind }) => kind === "api").length >= maxOwnTokens) {
      throw new Failure("conflict", `${holder.name} already has the limit of ${maxOwnTokens} tokens.`, {
        instructions: "Revoke some with 'uip hub token revoke'.",
      });
    }
    if (existing.some((token) => token.name === name)) {
      throw new Failure("conflict", `${holder.name} already has a token '${name}'.`, {
        instructions: "Choose another name, or revoke that token first.",
        fields: { name: ["is taken."] },
      });
    }
    // Otherwise a user could outlast the expiry or revocation of the token that an admin gave them.
    const parent = isIndependent ? undefined : await apiTokenOf(db, caller);
    const end = Math.min(
      Date.now() + lifetimeMs(expiresIn),
      parent?.expires_at ? Date.parse(parent.expires_at) : Infinity,
    );
    const expiresAt = end === Infinity ? undefined : new Date(end).toISOString();
    const token = await issueToken(db, {
      user_id: holder.id,
      kind: "api",
      name,
      parent_id: parent?.id ?? null,
      expires_at: expiresAt ?? null,
      scope,
    });
    return { ...toToken(await findToken(db, caller, name, holder.name)), token };
  });
}

/** The token that a terminal gets by single sign-on. Its name says which machine holds it. */
export async function issueLoginToken(
  db: Db,
  user: { id: string; name: string },
  machine: string,
): Promise<{ name: string; token: string; expiresAt: string }> {
  const own = db.selectFrom("tokens").select("id").where("user_id", "=", user.id).where("kind", "=", "api");
  await db
    .deleteFrom("tokens")
    .where("id", "in", own.where("name", "like", "login-%").where("expires_at", "<=", now()))
    .execute();
  if ((await own.execute()).length >= maxOwnTokens) {
    throw new Failure("conflict", `${user.name} already has the limit of ${maxOwnTokens} tokens.`, {
      instructions: "Revoke some on the console's Tokens page.",
    });
  }
  const name = ["login", slugify(machine), crypto.randomUUID().slice(0, 6)].filter(Boolean).join("-");
  const expiresAt = now(lifetimeMs(defaultLifetime));
  const token = await issueToken(db, { user_id: user.id, kind: "api", name, parent_id: null, expires_at: expiresAt });
  return { name, token, expiresAt };
}

function lifetimeMs(expiresIn: string): number {
  return expiresIn === "never" ? Infinity : Number.parseInt(expiresIn, 10) * (unitMs[expiresIn.slice(-1)] ?? 0);
}

export async function listTokens({ db }: Store, caller: Caller, user: string | undefined): Promise<Token[]> {
  const current = await apiTokenOf(db, caller);
  return (await visibleTokens(db, caller, user)).map((token) => ({
    ...toToken(token),
    isCurrent: token.id === current?.id,
  }));
}

/** The tokens made with it go too. */
export function revokeToken(store: Store, caller: Caller, name: string, user: string | undefined): Promise<Token> {
  return store.change(caller, { action: "token.revoke", target: name }, async ({ db, describe }) => {
    const token = await findToken(db, caller, name, user);
    describe({ detail: `of ${token.user}` });
    await db.deleteFrom("tokens").where("id", "=", token.id).execute();
    return toToken(token);
  });
}

/** The tokens and grants that are good only for this URL. */
export function tokensFor(db: Db, address: McpAddress): Promise<{ name: string; owner: string }[]> {
  return db
    .selectFrom("tokens")
    .innerJoin("users", "users.id", "user_id")
    .select(["tokens.name", "users.name as owner"])
    .where("scope", "=", scopeOf(address))
    .orderBy("users.name_key")
    .orderBy("tokens.name")
    .execute();
}

/** For when what the URL serves is deleted: whatever takes its slug later was never granted. */
export async function revokeTokensFor(db: Db, address: McpAddress): Promise<void> {
  await db.deleteFrom("tokens").where("scope", "=", scopeOf(address)).execute();
  await db.deleteFrom("oauth_codes").where("scope", "=", scopeOf(address)).execute();
}

/** The new token has an id of its own, so the streams and sessions that the old one opened end. */
export function rotateToken(
  store: Store,
  caller: Caller,
  name: string,
  user: string | undefined,
): Promise<Token & { token: string }> {
  return store.change(caller, { action: "token.rotate", target: name }, async ({ db, describe }) => {
    const old = await findToken(db, caller, name, user);
    describe({ detail: `of ${old.user}` });
    if (old.kind === "grant") {
      throw new Failure("conflict", `'${name}' is a signed-in client, which replaces its own tokens.`, {
        instructions: "Revoke it, and sign in again from the client.",
      });
    }
    const current = await apiTokenOf(db, caller);
    const isCurrent = old.id === current?.id;
    // Otherwise a token could be traded for one that outlasts it.
    if (current && !isCurrent && !(await tokensMadeWith(db, current)).some(({ id }) => id === old.id)) {
      caller.require("issueIndependentTokens", "rotate a token that is neither the one in use nor made with it");
    }
    if (old.expires_at !== null && old.expires_at <= now()) {
      throw new Failure("conflict", `The token '${name}' has expired, and so would its replacement.`, {
        instructions: "Revoke it, and create another.",
      });
    }
    const { user_id, kind, parent_id, expires_at, scope } = old;
    const token = await issueToken(db, { user_id, kind, name, parent_id, expires_at, scope });
    await db
      .updateTable("tokens")
      .set({ parent_id: db.selectFrom("tokens").select("id").where("hash", "=", hashToken(token)) })
      .where("parent_id", "=", old.id)
      .where((is) => is.or([is("kind", "in", listedKinds), is("id", "=", caller.tokenId ?? "")]))
      .execute();
    await db.deleteFrom("tokens").where("id", "=", old.id).execute();
    return { ...toToken(old), createdAt: now(), isCurrent, token };
  });
}

/** With no user named, an admin's own token wins over others of the same name. */
export async function findToken(
  db: Db,
  caller: Caller,
  name: string,
  user: string | undefined,
): Promise<TokenWithUser> {
  const named = (await visibleTokens(db, caller, user)).filter((token) => token.name === name);
  const token = named.length === 1 ? named[0] : named.find(({ user_id }) => user_id === caller.userId);
  if (token) return token;
  if (named.length === 0)
    throw new Failure("not_found", `There is no token '${name}'.`, { instructions: "See 'uip hub token list'." });
  throw new Failure("invalid_argument", `Several users have a token '${name}'.`, {
    instructions: "Say whose with --user.",
    data: { candidates: named.map(toToken) },
  });
}

/** The tokens and grants made with a token, and those made with them. */
export async function tokensMadeWith(db: Db, { id, user_id }: Tables["tokens"]): Promise<Tables["tokens"][]> {
  const own = db.selectFrom("tokens").selectAll().where("user_id", "=", user_id).where("kind", "in", listedKinds);
  const byParent = Map.groupBy(await own.orderBy("name").execute(), (token) => token.parent_id);
  const below = (parent: string): Tables["tokens"][] =>
    (byParent.get(parent) ?? []).flatMap((token) => [token, ...below(token.id)]);
  return below(id);
}

type TokenWithUser = Tables["tokens"] & {
  user: string;
  made_with: string | null;
  client_id: string | null;
  redirect_uri: string | null;
  good_for?: string;
};

async function visibleTokens(db: Db, caller: Caller, user: string | undefined): Promise<TokenWithUser[]> {
  const all = db
    .selectFrom("tokens")
    .innerJoin("users", "users.id", "tokens.user_id")
    .leftJoin("tokens as parent", "parent.id", "tokens.parent_id")
    .leftJoin("oauth_grants", "oauth_grants.id", "tokens.id")
    .selectAll("tokens")
    .select(["users.name as user", "parent.name as made_with", "client_id", "redirect_uri"])
    .where("tokens.kind", "in", listedKinds)
    .orderBy("users.name_key")
    .orderBy("tokens.name");
  const holder = caller.may("actForOthers") && user === undefined ? undefined : await holderFor(db, caller, user);
  const tokens = await (holder ? all.where("tokens.user_id", "=", holder.id) : all).execute();
  if (tokens.every(({ scope }) => scope === null)) return tokens;
  const paths = new Map(
    (await db.selectFrom("folders").select(["id", "path"]).execute()).map(({ id, path }) => [id, path]),
  );
  const goodFor = (scope: string): string => describeScope(scope, paths.get(addressInScope(scope)?.folderKey ?? ""));
  return tokens.map((token) => (token.scope === null ? token : { ...token, good_for: goodFor(token.scope) }));
}

async function holderFor(db: Db, caller: Caller, user: string | undefined): Promise<{ id: string; name: string }> {
  if (user === undefined || user === caller.userName) return { id: caller.userId, name: caller.userName };
  caller.require("actForOthers", "manage another user's tokens");
  return findUser(db, user);
}

/** The API token that the caller used or, for a console session, the one that opened it. */
export async function apiTokenOf(db: Db, caller: Caller): Promise<Tables["tokens"] | undefined> {
  // A scoped token may not make a token, a link or a grant. The code that makes each of them calls this first.
  caller.requireAudience();
  const byId = (id: string | null | undefined): Promise<Tables["tokens"] | undefined> =>
    db
      .selectFrom("tokens")
      .selectAll()
      .where("id", "=", id ?? "")
      .executeTakeFirst();
  const token = await byId(caller.tokenId);
  return token?.kind === "api" ? token : byId(token?.parent_id);
}

function toToken(token: TokenWithUser): Token {
  return {
    name: token.name,
    user: token.user,
    createdAt: token.created_at,
    expiresAt: token.expires_at ?? undefined,
    madeWith: token.made_with ?? undefined,
    goodFor: token.good_for,
    client: token.redirect_uri === null ? undefined : clientOf(token.client_id ?? "", token.redirect_uri),
  };
}

/** A registered client's id is long, and says nothing to a person. */
function clientOf(id: string, redirectUri: string): Token["client"] {
  return { redirectUri, metadataUrl: URL.canParse(id) ? id : undefined };
}
