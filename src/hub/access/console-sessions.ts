import { consolePath, linkParameter, type SignInLink } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { configuration } from "../store/settings.ts";
import { type Db, type Store, system } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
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
  const { token, expiresAt } = await store.write(caller, async ({ db }) =>
    issue(db, "link", caller.userId, await apiTokenOf(db, caller)),
  );
  return { url: `${root}${consolePath}#${linkParameter}=${token}`, expiresAt };
}

/** Takes an API token, or a link's token, which is then spent. */
export function openSession(store: Store, credential: string): Promise<Issued> {
  return store.write(system, async ({ db }) => {
    const tokens = db.selectFrom("tokens").selectAll();
    const given = await tokens.where("hash", "=", hashToken(credential)).executeTakeFirst();
    if (!given || given.kind === "session" || (given.expires_at !== null && given.expires_at <= now())) {
      throw new Failure("unauthenticated", "That link or token is unknown, used up or expired.", {
        instructions: "A link works once, for five minutes. Get another with 'uip hub console'.",
      });
    }
    if (given.kind === "api") return issue(db, "session", given.user_id, given);
    await db.deleteFrom("tokens").where("id", "=", given.id).execute();
    return issue(db, "session", given.user_id, await tokens.where("id", "=", given.parent_id ?? "").executeTakeFirst());
  });
}

export async function endSession(store: Store, token: string): Promise<void> {
  await store.change(system, ({ db }) =>
    db.deleteFrom("tokens").where("hash", "=", hashToken(token)).where("kind", "=", "session").execute(),
  );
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
