import type { Token } from "../../api/routes/users.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Db, Store } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
import { type Caller, readCaller, unauthenticated } from "./caller.ts";
import { findUser } from "./users.ts";

const defaultLifetime = "90d";
/** Tokens made with tokens form a chain, and databases limit how deep a cascading delete goes. */
const maxOwnTokens = 100;

const unitMs: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

type NewToken = Pick<Tables["tokens"], "user_id" | "kind" | "name" | "parent_id" | "expires_at">;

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
  if (caller.hasExpired) throw unauthenticated("The token has expired.");
  return caller;
}

/** Stores a new token's hash and returns the token, which cannot be read back later. */
export async function issueToken(db: Db, token: NewToken): Promise<string> {
  const secret = `uip_${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url")}`;
  await db
    .insertInto("tokens")
    .values({ ...token, id: crypto.randomUUID(), hash: hashToken(secret), created_at: now() })
    .execute();
  return secret;
}

export function createToken(
  store: Store,
  caller: Caller,
  { name, user, expiresIn = defaultLifetime }: { name: string; user?: string; expiresIn?: string },
): Promise<Token & { token: string }> {
  return store.change(caller, { action: "token.create", target: name }, async ({ db, describe }) => {
    const holder = await holderFor(db, caller, user);
    describe({ detail: `for ${holder.name}` });
    const existing = await db
      .selectFrom("tokens")
      .select("name")
      .where("kind", "=", "api")
      .where("user_id", "=", holder.id)
      .execute();
    const isIndependent = caller.may("issueIndependentTokens");
    if (!isIndependent && existing.length >= maxOwnTokens) {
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
    const wanted =
      expiresIn === "never"
        ? Infinity
        : Date.now() + Number.parseInt(expiresIn, 10) * (unitMs[expiresIn.slice(-1)] ?? 0);
    // Otherwise a user could outlast the expiry or revocation of the token that an admin gave them.
    const parent = isIndependent ? undefined : await apiTokenOf(db, caller);
    const end = Math.min(wanted, parent?.expires_at ? Date.parse(parent.expires_at) : Infinity);
    const expiresAt = end === Infinity ? undefined : new Date(end).toISOString();
    const token = await issueToken(db, {
      user_id: holder.id,
      kind: "api",
      name,
      parent_id: parent?.id ?? null,
      expires_at: expiresAt ?? null,
    });
    return { name, user: holder.name, token, createdAt: now(), expiresAt, madeWith: parent?.name };
  });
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
    const { user: _, made_with: __, ...row } = old;
    const token = await issueToken(db, row);
    await db
      .updateTable("tokens")
      .set({ parent_id: db.selectFrom("tokens").select("id").where("hash", "=", hashToken(token)) })
      .where("parent_id", "=", old.id)
      .where((is) => is.or([is("kind", "=", "api"), is("id", "=", caller.tokenId ?? "")]))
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

/** The API tokens made with a token, and those made with them. */
export async function tokensMadeWith(db: Db, { id, user_id }: Tables["tokens"]): Promise<Tables["tokens"][]> {
  const own = db.selectFrom("tokens").selectAll().where("user_id", "=", user_id).where("kind", "=", "api");
  const byParent = Map.groupBy(await own.orderBy("name").execute(), (token) => token.parent_id);
  const below = (parent: string): Tables["tokens"][] =>
    (byParent.get(parent) ?? []).flatMap((token) => [token, ...below(token.id)]);
  return below(id);
}

type TokenWithUser = Tables["tokens"] & { user: string; made_with: string | null };

async function visibleTokens(db: Db, caller: Caller, user: string | undefined): Promise<TokenWithUser[]> {
  const all = db
    .selectFrom("tokens")
    .innerJoin("users", "users.id", "tokens.user_id")
    .leftJoin("tokens as parent", "parent.id", "tokens.parent_id")
    .selectAll("tokens")
    .select(["users.name as user", "parent.name as made_with"])
    .where("tokens.kind", "=", "api")
    .orderBy("users.name_key")
    .orderBy("tokens.name");
  if (caller.may("actForOthers") && user === undefined) return all.execute();
  return all.where("tokens.user_id", "=", (await holderFor(db, caller, user)).id).execute();
}

async function holderFor(db: Db, caller: Caller, user: string | undefined): Promise<{ id: string; name: string }> {
  if (user === undefined || user === caller.userName) return { id: caller.userId, name: caller.userName };
  caller.require("actForOthers", "manage another user's tokens");
  return findUser(db, user);
}

/** The API token that the caller used or, for a console session, the one that opened it. */
export async function apiTokenOf(db: Db, { tokenId }: Caller): Promise<Tables["tokens"] | undefined> {
  const byId = (id: string | null | undefined): Promise<Tables["tokens"] | undefined> =>
    db
      .selectFrom("tokens")
      .selectAll()
      .where("id", "=", id ?? "")
      .executeTakeFirst();
  const token = await byId(tokenId);
  return token?.kind === "api" ? token : byId(token?.parent_id);
}

function toToken(token: TokenWithUser): Token {
  return {
    name: token.name,
    user: token.user,
    createdAt: token.created_at,
    expiresAt: token.expires_at ?? undefined,
    madeWith: token.made_with ?? undefined,
  };
}
