import { messageOf } from "../../diagnostics/failure.ts";
import { requestTokens } from "../../oauth/client.ts";
import { OAuthRefusal } from "../../oauth/errors.ts";
import { personRefreshed } from "../../oauth/openid.ts";
import { isAboutTheClient } from "../../oauth/quirks.ts";
import type { Hub } from "../hub.ts";
import { batches, type Store, system, type Transaction } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";
import {
  confirmPerson,
  domainProblem,
  type IdentitySecrets,
  type KnownUser,
  saveRefreshToken,
  suspendPerson,
} from "./people.ts";
import { contextOf, type Provider, readProvider } from "./provider.ts";

// A provider does not say when it disables someone. The hub finds out by using their refresh token.

/** A check that fails is tried again after this long. Until then, no other replica uses the same refresh token. */
const retryMs = 2 * 60_000;
const atOnce = 8;
const maxPerRound = 200;

/** Asks the provider about those who are due. Someone with no token and no running job has nothing to lose, and is skipped. */
export async function recheckPeople(hub: Hub, signal?: AbortSignal): Promise<void> {
  const { store } = hub;
  const holders = store.db
    .selectFrom("tokens")
    .select("user_id")
    .where((is) => is.or([is("expires_at", "is", null), is("expires_at", ">", now())]))
    .unionAll(store.db.selectFrom("jobs").select("started_by as user_id").where("ended_at", "is", null));
  const due = await store.db
    .selectFrom("identities")
    .innerJoin("users", "users.id", "identities.id")
    .select(["users.id", "name"])
    .where("check_at", "<=", now())
    .where("users.id", "in", holders)
    .orderBy("check_at")
    .limit(maxPerRound)
    .execute();
  const provider = due.length > 0 && (await readProvider(store));
  if (!provider) return;
  const errors: unknown[] = [];
  for (const batch of batches(due, atOnce)) {
    if (signal?.aborted) break;
    const before = errors.length;
    await Promise.all(batch.map((user) => recheck(hub, provider, user).catch((error) => errors.push(error))));
    // The provider may be down. Stop here, so that the answers so far take effect without more timeouts.
    if (errors.length > before) break;
  }
  // An empty change raises the revision, so that cached callers are read again. One serves the whole round.
  await store.change(system, { action: "user.confirm", target: "" }, async ({ omit }) => omit());
  if (errors.length > 0)
    hub.log.warn(`The sign-in provider did not confirm who still has access: ${messageOf(errors[0])}`);
}

async function recheck(hub: Hub, provider: Provider, user: KnownUser): Promise<void> {
  const { store } = hub;
  const identity = await store.write(system, ({ db }) =>
    db
      .updateTable("identities")
      .set({ check_at: now(retryMs) })
      .where("id", "=", user.id)
      .where("check_at", "<=", now())
      .returningAll()
      .executeTakeFirst(),
  );
  let refreshToken = identity && (await refreshTokenIn(store, identity));
  if (!identity || !refreshToken) return;
  /** Does nothing if they have signed in again meanwhile, or single sign-on has been turned off. */
  const ifCurrent = (work: (transaction: Transaction) => Promise<unknown>): Promise<void> =>
    store.write(system, async (transaction) => {
      const row = await transaction.db
        .selectFrom("identities")
        .selectAll()
        .where("id", "=", user.id)
        .executeTakeFirst();
      if (row && (await refreshTokenIn(store, row)) === refreshToken) await work(transaction);
    });

  const context = await contextOf(hub, provider);
  const issued = await requestTokens(context, "refresh_token", { refresh_token: refreshToken }).catch((error) => {
    if (!(error instanceof OAuthRefusal) || isAboutTheClient(error.reply)) throw error;
    return ifCurrent((transaction) => suspendPerson(transaction, user, error.message));
  });
  if (!issued) return;
  // The old token may be spent, so the new one is saved before anything else can fail.
  const { refresh, askedAt } = issued.tokens;
  await ifCurrent(async ({ db, seal }) => {
    const sealed = await seal("identities", user.id, { refreshToken: refresh } satisfies IdentitySecrets);
    await db.updateTable("identities").set({ sealed }).where("id", "=", user.id).execute();
  });
  refreshToken = refresh;

  const told = await personRefreshed(context, issued, identity.subject);
  const person = told.email || !identity.email ? told : { ...told, email: identity.email, isEmailVerified: true };
  await ifCurrent(async (transaction) => {
    const { settings } = (await readProvider(store, transaction.db)) ?? provider;
    const problem = domainProblem(settings, person);
    if (problem) return suspendPerson(transaction, user, problem);
    await confirmPerson(transaction, user, person, askedAt);
    await saveRefreshToken(transaction, user.id, refresh);
  });
}

async function refreshTokenIn(store: Store, row: Tables["identities"]): Promise<string | undefined> {
  return (await store.unseal<IdentitySecrets>("identities", row)).refreshToken;
}
