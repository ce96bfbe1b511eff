import { consolePath, linkParameter, type SignInLink } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { configuration } from "../store/settings.ts";
import { type Db, type Store, system } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
import { auditRefusal } from "./audit-log.ts";
import type { Caller } from "./caller.ts";
import { apiTokenOf, hashToken, issueToken } from "./tokens.ts";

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
  const isGood = (token: typeof known): token is NonNullable<typeof known> =>
    (token?.kind === "api" || token?.kind === "link") &&
    token.scope === null &&
    (token.expires_at === null || token.expires_at > now());
  // Checked before the transaction too, so that a stranger cannot hold the writers' lock.
  const session =
    isGood(known) &&
    (await store.write(system, async ({ db, audit }) => {
      const given = await tokenWithUser(db, credential);
      if (!isGood(given)) return undefined;
      const by = { user: given.user, token: given.name };
      await audit({ action: "sign-in.accept", target: "console", by, detail: given.kind === "api" ? "token" : "link" });
      if (given.kind === "api") return issue(db, "session", given.user_id, given);
      await db.deleteFrom("tokens").where("id", "=", given.id).execute();
      const parent = db
        .selectFrom("tokens")
        .selectAll()
        .where("id", "=", given.parent_id ?? "");
      return issue(db, "session", given.user_id, await parent.executeTakeFirst());
    }));
  if (session) return session;
  const isScoped = Boolean(known?.scope);
  const message = isScoped
    ? "That token is good for one URL only, and not for the console."
    : "That link or token is unknown, used up or expired.";
  await auditRefusal(store, {
    target: "console",
    detail: message,
    by: known && { user: known.user, token: known.name },
  });
  throw new Failure("unauthenticated", message, {
    instructions: isScoped
      ? "Use one that was made without --server or --metrics."
      : "A link works once, for five minutes. Get another with 'uip hub console'.",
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
