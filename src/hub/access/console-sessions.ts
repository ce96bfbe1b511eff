import { consolePath, linkParameter, type SignInLink } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { configuration } from "../store/settings.ts";
import { type Db, type Store, system } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
import { auditRefusal } from "./audit-log.ts";
import { type Caller, readCaller } from "./caller.ts";
import { apiTokenOf, hashToken, issueToken, unconfirmed } from "./tokens.ts";

// The console's sign-in links and sessions. If an API token was used to get one, it ends when that token does.

const lifetimeMs = { link: 5 * 60_000, session: 7 * 86_400_000 };

interface Issued {
  token: string;
  expiresAt: string;
}

export async function createLink(store: Store, caller: Caller): Promise<SignInLink> {
  const { root } = await configuration(store);
  const { token, expiresAt } = await store.write(caller, async ({ db, audit }) => {
    await audit({ action: "sign-in.link", target: "console" });
    return issue(db, "link", caller.userId, await apiTokenOf(db, caller));
  });
  return { url: `${root}${consolePath}#${linkParameter}=${token}`, expiresAt };
}

/** Takes an API token, or a link's token, which is then spent. */
export async function openSession(store: Store, credential: string): Promise<Issued> {
  const known = await tokenWithUser(store.db, credential);
  const isUsable = (known?.kind === "api" || known?.kind === "link") && known.scope === null;
  // Read before the transaction, so that a stranger cannot hold the writers' lock.
  const caller = isUsable ? await readCaller(store.db, { userId: known.user_id, tokenId: known.id }) : undefined;
  if (known && caller && !caller.hasExpired) {
    // The transaction first checks that the token still exists, so a link works once.
    return store.write(caller, async ({ db, audit }) => {
      await audit({ action: "sign-in.accept", target: "console", detail: known.kind === "api" ? "token" : "link" });
      const parent = await apiTokenOf(db, caller);
      if (known.kind === "link") await db.deleteFrom("tokens").where("id", "=", known.id).execute();
      return issue(db, "session", caller.userId, parent);
    });
  }
  const failure = caller?.isUnconfirmed ? unconfirmed(caller) : unusable(Boolean(known?.scope));
  const by = known && { user: known.user, token: known.name };
  await auditRefusal(store, { target: "console", detail: failure.message, by });
  throw failure;
}

function unusable(isScoped: boolean): Failure {
  if (isScoped) {
    return new Failure("unauthenticated", "That token is good for one URL only, and not for the console.", {
      instructions: "Use one that was made without --server or --metrics.",
    });
  }
  return new Failure("unauthenticated", "That link or token is unknown, used up or expired.", {
    instructions: "A link works once, for five minutes. Get another with 'uip hub console'.",
  });
}

/** For someone whom the sign-in provider has just confirmed. */
export async function issueSession(db: Db, userId: string): Promise<Issued & { name: string }> {
  return { ...(await issue(db, "session", userId, undefined)), name: "console" };
}

export async function endSession(store: Store, token: string): Promise<void> {
  const session = await tokenWithUser(store.db, token);
  if (session?.kind !== "session") return;
  const by = { user: session.user, token: session.name };
  await store.change(system, { action: "sign-in.end", target: "console", by }, ({ db }) =>
    db.deleteFrom("tokens").where("id", "=", session.id).execute(),
  );
}

function tokenWithUser(db: Db, token: string): Promise<(Tables["tokens"] & { user: string }) | undefined> {
  return db
    .selectFrom("tokens")
    .innerJoin("users", "users.id", "tokens.user_id")
    .selectAll("tokens")
    .select("users.name as user")
    .where("hash", "=", hashToken(token))
    .executeTakeFirst();
}

async function issue(
  db: Db,
  kind: keyof typeof lifetimeMs,
  userId: string,
  parent: Tables["tokens"] | undefined,
): Promise<Issued> {
  await db.deleteFrom("tokens").where("kind", "=", kind).where("expires_at", "<=", now()).execute();
  const latest = parent?.expires_at ? Date.parse(parent.expires_at) : Infinity;
  const expiresAt = new Date(Math.min(Date.now() + lifetimeMs[kind], latest)).toISOString();
  const row = { user_id: userId, kind, name: "console", parent_id: parent?.id ?? null, expires_at: expiresAt };
  return { token: await issueToken(db, row), expiresAt };
}
