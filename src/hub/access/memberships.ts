import type { Role } from "../../api/routes/users.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Db } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { countLastHour } from "./audit-log.ts";
import { includesRole } from "./permissions.ts";

interface Membership {
  userId: string;
  groupId: string;
  groupName: string;
  isAdmin: number;
  source: "hand" | "provider";
}

/** What a user has, in their own name and through their groups. */
export interface Rights {
  isAdmin: boolean;
  /** The highest in each folder, by its key. */
  roles: ReadonlyMap<string, Role>;
  groups: readonly { id: string; name: string }[];
  /** Whether the sign-in provider may have them in more groups than those. */
  hasUnknownGroups: boolean;
  /** For someone who came by single sign-on: when their access ends unless the provider confirms them again. */
  confirmedUntil?: number;
}

const maxNewcomerChanges = 30;

/** Everyone's, or one user's. The provider's claim is matched here, so it also fills a group that is made later. */
export async function readMemberships(db: Db, userId?: string): Promise<Membership[]> {
  const groups = db.selectFrom("user_groups").select(["id as groupId", "name as groupName", "is_admin as isAdmin"]);
  const byHand = groups.innerJoin("group_members", "group_id", "id").select("user_id as userId");
  const claimed = groups
    .innerJoin("claimed_groups", "claimed_groups.claim", "user_groups.claim")
    .select("user_id as userId");
  const handRows = await (userId ? byHand.where("user_id", "=", userId) : byHand).orderBy("name_key").execute();
  const claimedRows = await (userId ? claimed.where("user_id", "=", userId) : claimed).orderBy("name_key").execute();
  return [
    ...handRows.map((row) => ({ ...row, source: "hand" as const })),
    ...claimedRows.map((row) => ({ ...row, source: "provider" as const })),
  ];
}

export async function readRights(db: Db, user: Tables["users"]): Promise<Rights> {
  const memberships = await readMemberships(db, user.id);
  const names = new Map(memberships.map(({ groupId, groupName }) => [groupId, groupName]));
  const isAdmin = user.is_admin === 1 || memberships.some((group) => group.isAdmin === 1);
  const roles = new Map<string, Role>();
  for (const { folder_key, role } of isAdmin ? [] : await grantsOf(db, user.id, [...names.keys()])) {
    if (!includesRole(roles.get(folder_key), role)) roles.set(folder_key, role);
  }
  return {
    isAdmin,
    roles,
    groups: [...names].map(([id, name]) => ({ id, name })),
    hasUnknownGroups: user.has_unknown_groups === 1,
    confirmedUntil: user.confirmed_until === null ? undefined : Date.parse(user.confirmed_until),
  };
}

/** Limits the changes of someone with no role. At a public provider that is anyone, and they could fill the audit log. */
export async function limitNewcomer(db: Db, { confirmedUntil, isAdmin, roles }: Rights, name: string): Promise<void> {
  if (confirmedUntil === undefined || isAdmin || roles.size > 0) return;
  if ((await countLastHour(db, { user: name }, maxNewcomerChanges)) < maxNewcomerChanges) return;
  throw new Failure("rate_limited", `Someone with no role can make ${maxNewcomerChanges} changes an hour.`, {
    instructions: "Try again later, or ask an admin of this hub for a role.",
  });
}

function grantsOf(db: Db, userId: string, groupIds: string[]): Promise<{ folder_key: string; role: Role }[]> {
  const own = db.selectFrom("grants").select(["folder_key", "role"]).where("user_id", "=", userId);
  if (groupIds.length === 0) return own.execute();
  return own
    .unionAll(db.selectFrom("group_grants").select(["folder_key", "role"]).where("group_id", "in", groupIds))
    .execute();
}
