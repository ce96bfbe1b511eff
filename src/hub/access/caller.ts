import { remedy } from "../../api/remedies.ts";
import type { Role } from "../../api/routes/users.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { limitNewcomer, type Rights, readRights } from "./memberships.ts";
import { type FolderPermission, type HubPermission, includesRole, inFolder } from "./permissions.ts";
import { type Audience, addressInScope, scopeOf } from "./scope.ts";
import type { Shell } from "./shell.ts";

/** Enough to find a caller again. */
export interface CallerId {
  readonly userId: string;
  /** Absent for the hub's owner on its own machine, and for a job. */
  readonly tokenId?: string;
}

interface Account extends CallerId, Rights {
  userName: string;
  tokenName?: string;
  expiresAt?: number;
  /** The one URL that the token is good for. `isAdmin` and `roles` then hold only what that URL needs. */
  scope?: string;
  readsMetrics: boolean;
}

/** No folder has this key, so only an admin has a role there. */
const wholeHub = "";

/** Who makes a request, with their roles as they were when last checked. Every access decision is made here. */
export class Caller implements CallerId, Actor {
  readonly userId: string;
  readonly userName: string;
  readonly tokenId?: string;
  readonly expiresAt?: number;
  #account: Account;
  /** The highest role that `may` has relied on in each folder, or under `wholeHub`. `confirm` checks them again. */
  readonly #reliedOn = new Map<string, Role | "admin">();

  constructor(
    account: Account,
    /** For the hub's owner on its own machine. */
    readonly shell?: Shell,
  ) {
    this.#account = account;
    this.userId = account.userId;
    this.userName = account.userName;
    this.tokenId = account.tokenId;
    this.expiresAt = account.expiresAt;
  }

  get tokenName(): string | undefined {
    return this.#account.tokenName;
  }

  get hasExpired(): boolean {
    return (this.expiresAt !== undefined && this.expiresAt <= Date.now()) || this.isUnconfirmed;
  }

  /** Whether they came by single sign-on, and the provider has not confirmed them lately. */
  get isUnconfirmed(): boolean {
    const { confirmedUntil } = this.#account;
    return confirmedUntil !== undefined && confirmedUntil <= Date.now();
  }

  /** The groups that they are in, by hand or by the provider's claim. */
  get groups(): Rights["groups"] {
    return this.#account.groups;
  }

  get hasUnknownGroups(): boolean {
    return this.#account.hasUnknownGroups;
  }

  /** A copy for one request or job, which has relied on nothing yet. */
  forWork(shell = this.shell): Caller {
    return new Caller(this.#account, shell);
  }

  roleIn(folderKey: string): Role | "admin" | undefined {
    return this.#account.isAdmin ? "admin" : this.#account.roles.get(folderKey);
  }

  may(permission: HubPermission): boolean;
  may(permission: FolderPermission, folderKey: string): boolean;
  may(permission: HubPermission | FolderPermission, folderKey?: string): boolean {
    if (permission === "readMetrics") return this.#account.readsMetrics;
    const [place, needed] =
      folderKey === undefined ? [wholeHub, "admin" as const] : [folderKey, inFolder[permission as FolderPermission]];
    if (!includesRole(this.roleIn(place), needed)) return false;
    if (!includesRole(this.#reliedOn.get(place), needed)) this.#reliedOn.set(place, needed);
    return true;
  }

  /** For what belongs to one user, such as a job's input and output. */
  mayActFor(userId: string): boolean {
    return userId === this.userId || this.may("actForOthers");
  }

  /** The keys of the folders in which the caller has a permission. Undefined for all of them. */
  foldersWith(permission: FolderPermission): string[] | undefined {
    const { isAdmin, roles } = this.#account;
    return isAdmin ? undefined : [...roles.keys()].filter((key) => this.may(permission, key));
  }

  requireIn(permission: FolderPermission, folderKey: string): void {
    if (this.may(permission, folderKey)) return;
    // To someone with no role, suggest `user` and not `reader`.
    const [name, role] = [this.userName, inFolder[permission === "use" ? "act" : permission]];
    throw new Failure(
      "permission_denied",
      `${name} needs the ${role} role in that folder.`,
      remedy({ kind: "grant-role", user: name, role, folderKey }),
    );
  }

  /** `action` completes "Only an admin can …". */
  require(permission: HubPermission, action = "do this"): void {
    if (this.may(permission)) return;
    throw new Failure("permission_denied", `Only an admin can ${action}.`, {
      instructions: "Ask an admin of this hub.",
    });
  }

  /** Throws unless the caller's token is good there. With no audience, only a token that has no scope is. */
  requireAudience(audience?: Audience): void {
    const { scope } = this.#account;
    if (scope === undefined || (audience && scope === scopeOf(audience))) return;
    throw unauthenticated(`The token is good only for ${scope === "metrics" ? "/metrics" : "one MCP URL"}, not here.`);
  }

  /** Throws if the caller has since lost a permission that `may` said they had. From now on, `may` goes by `db`. */
  async confirm(db: Db): Promise<void> {
    const current = await readCaller(db, this);
    if (!current || current.hasExpired) throw tokenEnded();
    if (this.#account.scope === undefined) await limitNewcomer(db, current.#account, this.userName);
    this.#account = current.#account;
    if (this.#reliedOn.entries().every(([place, role]) => includesRole(current.roleIn(place), role))) return;
    throw new Failure("permission_denied", `${this.userName} lost a role while the request was under way.`, {
      instructions: "Try again. Nothing was changed.",
    });
  }
}

/** The caller as they are now. Undefined once their token has expired, or it or their user is gone. */
export async function currentCaller(store: Store, callerId: CallerId): Promise<Caller | undefined> {
  const key = `caller ${callerId.tokenId ?? callerId.userId}`;
  const caller = await store.cached(key, () => readCaller(store.db, callerId));
  return caller?.hasExpired ? undefined : caller;
}

/** Like `currentCaller`, but throws instead of returning undefined. */
export async function requireCaller(store: Store, callerId: CallerId): Promise<Caller> {
  const caller = await currentCaller(store, callerId);
  if (caller) return caller;
  throw callerId.tokenId ? tokenEnded() : unauthenticated("The user has been deleted or suspended.");
}

export async function readCaller(db: Db, { userId, tokenId }: CallerId): Promise<Caller | undefined> {
  const user = await db.selectFrom("users").selectAll().where("id", "=", userId).executeTakeFirst();
  const token = tokenId
    ? await db.selectFrom("tokens").select(["name", "expires_at", "scope"]).where("id", "=", tokenId).executeTakeFirst()
    : { name: undefined, expires_at: null, scope: null };
  if (!user || !token) return undefined;
  const rights = await readRights(db, user);
  const account: Account = {
    userId,
    tokenId,
    tokenName: token.name,
    userName: user.name,
    ...rights,
    expiresAt: token.expires_at === null ? undefined : Date.parse(token.expires_at),
    readsMetrics: rights.isAdmin,
  };
  return new Caller(token.scope === null ? account : withinScope(account, token.scope));
}

/** Keeps only a role in the URL's own folder, so a `platform` server's tools reach no further than that. */
function withinScope(account: Account, scope: string): Account {
  const folderKey = addressInScope(scope)?.folderKey;
  const role = folderKey && (account.isAdmin ? "editor" : account.roles.get(folderKey));
  return {
    ...account,
    scope,
    isAdmin: false,
    roles: new Map(folderKey && role ? [[folderKey, role]] : []),
    readsMetrics: account.readsMetrics && scope === "metrics",
  };
}

export function unauthenticated(message: string): Failure {
  return new Failure("unauthenticated", message, {
    instructions: "Get a token with 'uip hub token create <name>', or from an admin of this hub.",
  });
}

function tokenEnded(): Failure {
  return unauthenticated("The token has expired or been revoked.");
}
