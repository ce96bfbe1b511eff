import { type SsoSettings, type SsoStatus, ssoPaths } from "../../api/routes/sso.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { mask } from "../../diagnostics/scrub.ts";
import { discoverProvider, type OpenIdContext, type OpenIdProvider } from "../../oauth/openid.ts";
import { offersRefresh } from "../../oauth/quirks.ts";
import type { Hub } from "../hub.ts";
import { approveUrls, fetchFor, TrustChain } from "../outbound/destination.ts";
import type { Destination } from "../registry/registrations.ts";
import { changedFields } from "../store/audit.ts";
import { configuration } from "../store/settings.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { now } from "../store/tables.ts";
import { saveRefreshToken } from "./people.ts";

/** The one provider that people sign in through, with its metadata as it was when an admin last set it. */
export interface Provider {
  settings: SsoSettings;
  metadata: OpenIdProvider;
  destination: Destination;
}

const rowId = "provider";

export async function readProvider(store: Store, db: Db = store.db): Promise<Provider | undefined> {
  const row = await db.selectFrom("sso").selectAll().executeTakeFirst();
  return row && store.unseal<Provider>("sso", row);
}

export async function contextOf(hub: Hub, { settings, metadata, destination }: Provider): Promise<OpenIdContext> {
  return {
    fetch: await fetchFor(hub, destination),
    authority: metadata,
    client: { id: settings.clientId, secret: settings.clientSecret },
    groupsClaim: settings.groupsClaim,
    timeoutMs: 10_000,
  };
}

export async function redirectUriOf(store: Store): Promise<string> {
  return (await configuration(store)).root + ssoPaths.callback;
}

export async function ssoStatus(store: Store): Promise<SsoStatus> {
  const settings = (await readProvider(store))?.settings;
  const clientSecret = settings?.clientSecret && mask;
  return { isOn: settings !== undefined, ...settings, clientSecret, redirectUri: await redirectUriOf(store) };
}

/** Returns warnings. */
export async function setProvider(hub: Hub, admin: Actor, given: SsoSettings): Promise<string[]> {
  const { store } = hub;
  const { metadata, destination } = await discover(hub, given.issuer);
  const { issuer } = metadata;
  await store.change(admin, { action: "sso.set", target: issuer }, async ({ db, seal, describe }) => {
    const old = (await readProvider(store, db))?.settings;
    if (old && old.issuer !== issuer) await refuseIfUsed(db, old.issuer);
    const keepsSecret = given.clientSecret === mask;
    if (keepsSecret && old?.issuer !== issuer) throw invalidField("clientSecret", "must be given for a new issuer.");
    const settings = { ...given, issuer, clientSecret: keepsSecret ? old?.clientSecret : given.clientSecret };
    describe({ fields: changedFields({ settings: old }, { settings }) });
    const sealed = await seal("sso", rowId, { settings, metadata, destination } satisfies Provider);
    await db.deleteFrom("sso").execute();
    await db.insertInto("sso").values({ id: rowId, sealed }).execute();
    // The new settings apply to those who are signed in, too.
    await db.updateTable("identities").set({ check_at: now() }).where("check_at", "is not", null).execute();
    // Those who came by this provider before it was cleared depend on it again.
    await db
      .updateTable("users")
      .set({ confirmed_until: now() })
      .where("confirmed_until", "is", null)
      .where("id", "in", db.selectFrom("identities").select("id").where("issuer", "=", issuer))
      .execute();
  });
  return [
    given.allowedDomains.length === 0 && "Anyone with an account at this provider can sign in, though with no role.",
    !offersRefresh(metadata, given.scope) &&
      "The provider does not list the scope offline_access. If it gives no refresh token, people must sign in every hour.",
  ].filter((warning) => warning !== false);
}

/** People keep their user and their own roles. Their tokens go, since nobody would notice if they were disabled. */
export function clearProvider(store: Store, admin: Actor): Promise<void> {
  return store.change(admin, { action: "sso.clear", target: "" }, async (change) => {
    const { db, describe, omit } = change;
    const provider = await readProvider(store, db);
    if (!provider) return omit();
    describe({ target: provider.settings.issuer });
    const people = db.selectFrom("users").select("id").where("confirmed_until", "is not", null);
    await db.deleteFrom("tokens").where("user_id", "in", people).execute();
    await db.deleteFrom("oauth_codes").where("user_id", "in", people).execute();
    for (const { id } of await people.execute()) await saveRefreshToken(change, id, undefined);
    await db.updateTable("users").set({ confirmed_until: null, has_unknown_groups: null }).execute();
    await db.deleteFrom("claimed_groups").execute();
    await db.deleteFrom("sso").execute();
  });
}

async function discover(hub: Hub, issuer: string): Promise<Omit<Provider, "settings">> {
  const trustedHosts = await approveUrls(hub.store, true, "issuer", { urls: [issuer] });
  const chain = new TrustChain(hub, { useRelay: false, trustedHosts }, issuer);
  const metadata = await discoverProvider(chain.fetch, issuer);
  for (const url of [metadata.tokenUrl, metadata.keysUrl, metadata.userInfoUrl]) await chain.named(url);
  return { metadata, destination: chain.destination };
}

async function refuseIfUsed(db: Db, issuer: string): Promise<void> {
  if (!(await db.selectFrom("identities").select("id").where("issuer", "=", issuer).executeTakeFirst())) return;
  throw new Failure("conflict", `People have signed in through ${issuer}, and another issuer would not know them.`, {
    instructions: "Turn single sign-on off first, with 'uip hub sso clear'.",
  });
}
