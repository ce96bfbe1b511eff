import type { SsoSettings } from "../../api/routes/sso.ts";
import { isGuid } from "../../api/schema.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Person } from "../../oauth/openid.ts";
import { claimKey } from "../access/groups.ts";
import { readMemberships } from "../access/memberships.ts";
import { batches, type Db, type Transaction } from "../store/store.ts";
import { foldName, now } from "../store/tables.ts";

// The users who came by single sign-on. Each is known by issuer and subject, and never by a name or an address.

/** What a row of `identities` keeps encrypted. */
export interface IdentitySecrets {
  refreshToken?: string;
}

export interface KnownUser {
  id: string;
  name: string;
}

/** How long access lasts after the provider last confirmed someone. */
const confirmationMs = 3_600_000;
/** Well within that, so that a short outage at the provider goes unnoticed. */
const checkEveryMs = 15 * 60_000;
const maxWithoutAccess = 500;
const maxGroups = 1000;

export function userKnownAs(db: Db, issuer: string, subject: string): Promise<KnownUser | undefined> {
  return db
    .selectFrom("identities")
    .innerJoin("users", "users.id", "identities.id")
    .select(["users.id", "name"])
    .where("issuer", "=", issuer)
    .where("subject", "=", subject)
    .executeTakeFirst();
}

/** Why the hub's settings keep someone out, if they do. */
export function domainProblem({ allowedDomains }: SsoSettings, { email, isEmailVerified }: Person): string | undefined {
  if (allowedDomains.length === 0) return undefined;
  if (!email) return "The provider gave no email address, and this hub lets in only some domains.";
  if (!isEmailVerified) return `The provider has not verified ${email}, and this hub lets in only some domains.`;
  const domain = /^[^@]+@([^@]+)$/.exec(email)?.[1]?.toLowerCase() ?? "";
  return allowedDomains.includes(domain) ? undefined : `${email} is not in a domain that this hub lets in.`;
}

/** Makes a user with no role. */
export async function addPerson({ db, seal, audit }: Transaction, issuer: string, person: Person): Promise<KnownUser> {
  await requireRoom(db, person);
  const [id, name] = [crypto.randomUUID(), await freeName(db, person)];
  await db
    .insertInto("users")
    .values({ id, name, name_key: foldName(name), is_admin: 0, created_at: now() })
    .execute();
  const sealed = await seal("identities", id, {});
  await db.insertInto("identities").values({ id, issuer, subject: person.subject, sealed }).execute();
  await audit({
    action: "user.create",
    target: name,
    detail: `by single sign-on, as ${person.subject}`,
    by: { user: name },
  });
  return { id, name };
}

export async function saveRefreshToken({ db, seal }: Transaction, id: string, refreshToken?: string): Promise<void> {
  const sealed = await seal("identities", id, { refreshToken } satisfies IdentitySecrets);
  // Checks fall on whole minutes, so that many share one rise of the revision.
  const due = new Date(Math.floor((Date.now() + checkEveryMs) / 60_000) * 60_000).toISOString();
  await db
    .updateTable("identities")
    .set({ sealed, check_at: refreshToken ? due : null })
    .where("id", "=", id)
    .execute();
}

/** Stores what the provider said when it was asked at `askedAt`, and lets the user in for an hour from then. */
export async function confirmPerson(
  transaction: Transaction,
  user: KnownUser,
  person: Person,
  askedAt: number,
): Promise<void> {
  const { db } = transaction;
  const confirmed_until = new Date(askedAt + confirmationMs).toISOString();
  const has_unknown_groups = Number(person.hasUnknownGroups || person.groups.length > maxGroups);
  await db.updateTable("users").set({ confirmed_until, has_unknown_groups }).where("id", "=", user.id).execute();
  const email = (person.isEmailVerified && isStorable(person.email ?? "") && person.email) || null;
  await db.updateTable("identities").set({ email }).where("id", "=", user.id).execute();
  await replaceGroups(transaction, user, claimsOf(person));
}

/** Ends all their access until they next sign in. Their tokens are kept: the provider's session may only have run out. */
export async function suspendPerson(transaction: Transaction, { id, name }: KnownUser, reason: string): Promise<void> {
  await transaction.db.updateTable("users").set({ confirmed_until: now() }).where("id", "=", id).execute();
  await saveRefreshToken(transaction, id, undefined);
  await transaction.audit({ action: "user.suspend", target: name, detail: reason });
}

async function replaceGroups({ db, audit }: Transaction, user: KnownUser, claims: string[]): Promise<void> {
  const groupNames = async (): Promise<Set<string>> =>
    new Set(
      (await readMemberships(db, user.id)).filter(({ source }) => source === "provider").map((one) => one.groupName),
    );
  const before = await groupNames();
  await db.deleteFrom("claimed_groups").where("user_id", "=", user.id).execute();
  for (const batch of batches(claims)) {
    await db
      .insertInto("claimed_groups")
      .values(batch.map((claim) => ({ user_id: user.id, claim })))
      .execute();
  }
  const after = await groupNames();
  for (const target of before.symmetricDifference(after)) {
    await audit({
      action: after.has(target) ? "group.add" : "group.remove",
      target,
      detail: `${user.name}, by the provider`,
    });
  }
}

function claimsOf({ groups }: Person): string[] {
  return [...new Set(groups.filter(isStorable).map(claimKey))].slice(0, maxGroups);
}

function isStorable(text: string): boolean {
  return text.length <= 300 && text.isWellFormed() && !/\p{Cc}/u.test(text);
}

/**
 * Limits how many people have no role or group, since anyone can get an account at a public provider. A member of one
 * of the hub's groups always gets in, so strangers cannot lock the team out.
 */
async function requireRoom(db: Db, person: Person): Promise<void> {
  const hubGroups = new Set((await db.selectFrom("user_groups").select("claim").execute()).map(({ claim }) => claim));
  if (claimsOf(person).some((claim) => hubGroups.has(claim))) return;
  const inGroups = new Set((await readMemberships(db)).map(({ userId }) => userId));
  const withoutRole = await db
    .selectFrom("identities")
    .innerJoin("users", "users.id", "identities.id")
    .select("users.id")
    .where("is_admin", "=", 0)
    .where("users.id", "not in", db.selectFrom("grants").select("user_id"))
    .execute();
  if (withoutRole.filter(({ id }) => !inGroups.has(id)).length < maxWithoutAccess) return;
  throw new Failure("conflict", `This hub already has the limit of ${maxWithoutAccess} people with no role or group.`, {
    instructions: "An admin can give them roles or delete them, or put you in one of the hub's groups at the provider.",
  });
}

/** A name that is taken gets a number. Only a verified address is used as one, since admins grant roles by name. */
async function freeName(db: Db, { name, email, isEmailVerified }: Person): Promise<string> {
  const wanted = isEmailVerified ? email : (name ?? email)?.replace(/@.*/s, "");
  const tidy = (wanted ?? "").normalize().replace(/[^\w.@+ \p{L}\p{N}-]|\p{Default_Ignorable_Code_Point}/gu, "_");
  const stem = [...tidy.replace(/ +/g, " ").replace(/^[^\p{L}\p{N}]+/u, "")].slice(0, 80).join("").trim();
  // Where a user is named, an id is accepted too.
  const base = stem === "" || isGuid(stem) ? "user" : stem;
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? base : `${base}-${number}`;
    const taken = db.selectFrom("users").select("id").where("name_key", "=", foldName(candidate));
    if (!(await taken.executeTakeFirst())) return candidate;
  }
}
