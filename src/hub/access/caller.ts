import type { Access } from "../../api/route.ts";
import type { Role } from "../../api/routes/users.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { claimsSession, sessionToken } from "../http/session-cookie.ts";
import type { Hub } from "../hub.ts";
import type { Tables } from "../store/tables.ts";
import type { Shell } from "./shell.ts";

// The one module that decides access, for the REST API, the gateway, tunnels and platform tools alike.

export interface Caller {
  userId: string;
  userName: string;
  isAdmin: boolean;
  /** By folder key. */
  roles: ReadonlyMap<string, Role>;
  /** Absent for the hub's owner on its own machine, and for a job. */
  tokenId?: string;
  expiresAt?: number;
  /** For the hub's owner on its own machine. */
  shell?: Shell;
}

/** Enough to find a caller again. */
export type Credential = Pick<Caller, "userId" | "tokenId" | "expiresAt">;

export function hashToken(token: string): string {
  return Bun.CryptoHasher.hash("sha256", token, "hex");
}

export async function authenticate(hub: Hub, request: Request): Promise<Caller> {
  if (claimsSession(request)) return callerWithToken(hub, "session", await sessionToken(hub, request));
  return callerWithToken(hub, "api", bearerToken(request));
}

export function bearerToken(request: Request): string {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!token) throw unauthenticated("This hub needs 'Authorization: Bearer <token>' on every request.");
  return token;
}

async function callerWithToken(hub: Hub, kind: Tables["tokens"]["kind"], token: string): Promise<Caller> {
  const caller = await hub.store.cached(`token ${kind} ${token}`, async (): Promise<Caller> => {
    const row = await hub.store.db
      .selectFrom("tokens")
      .selectAll()
      .where("hash", "=", hashToken(token))
      .where("kind", "=", kind)
      .executeTakeFirst();
    if (!row) throw unauthenticated("The token is unknown or has been revoked.");
    const expiresAt = row.expires_at === null ? undefined : Date.parse(row.expires_at);
    return { ...(await callerFor(hub, row.user_id)), tokenId: row.id, expiresAt };
  });
  if (hasExpired(caller)) throw unauthenticated("The token has expired.");
  return caller;
}

export function callerFor(hub: Hub, userId: string): Promise<Caller> {
  return hub.store.cached(`user ${userId}`, async () => {
    const { db } = hub.store;
    const user = await db.selectFrom("users").selectAll().where("id", "=", userId).executeTakeFirst();
    if (!user) throw unauthenticated("The user has been deleted.");
    const grants = user.is_admin
      ? []
      : await db.selectFrom("grants").selectAll().where("user_id", "=", userId).execute();
    const roles = new Map(grants.map((grant) => [grant.folder_key, grant.role]));
    return { userId, userName: user.name, isAdmin: user.is_admin === 1, roles };
  });
}

/** The caller as they are now, for something that outlives its request; undefined once their token or user is gone. */
export async function currentCaller(hub: Hub, caller: Credential): Promise<Caller | undefined> {
  const { tokenId, userId } = caller;
  const { db } = hub.store;
  const stillThere = await hub.store.cached(`exists ${tokenId ?? userId}`, () =>
    db
      .selectFrom(tokenId ? "tokens" : "users")
      .select("id")
      .where("id", "=", tokenId ?? userId)
      .executeTakeFirst(),
  );
  return stillThere && !hasExpired(caller) ? { ...caller, ...(await callerFor(hub, userId)) } : undefined;
}

export function roleIn(caller: Caller, folderKey: string): Role | "admin" | undefined {
  return caller.isAdmin ? "admin" : caller.roles.get(folderKey);
}

export function hasRole(caller: Caller, role: Role, folderKey: string): boolean {
  const held = roleIn(caller, folderKey);
  return role === "user" ? held !== undefined : held === "editor" || held === "admin";
}

export function requireRole(caller: Caller, role: Role, folderKey: string): void {
  if (hasRole(caller, role, folderKey)) return;
  throw new Failure("permission_denied", `${caller.userName} needs the ${role} role in that folder.`, {
    instructions: `Ask an admin to run: uip hub user grant '${caller.userName}' --role ${role} --folder-key ${folderKey}`,
  });
}

/** `action` completes "Only an admin can …". */
export function requireAdmin(caller: Caller, action = "do this"): void {
  if (!caller.isAdmin)
    throw new Failure("permission_denied", `Only an admin can ${action}.`, {
      instructions: "Ask an admin of this hub.",
    });
}

/** Holds a route's declared access. With no folder, the route itself narrows to where the caller has the role. */
export function requireAccess(caller: Caller, access: Access, folderKey: string | undefined): void {
  if (access === "admin") requireAdmin(caller);
  else if (access !== "signed-in" && folderKey !== undefined) requireRole(caller, access, folderKey);
}

/** For what belongs to one user: their tokens, their jobs' input and output. */
export function isSelfOrAdmin(caller: Caller, userId: string): boolean {
  return caller.isAdmin || caller.userId === userId;
}

export function hasExpired({ expiresAt }: Credential): boolean {
  return expiresAt !== undefined && expiresAt <= Date.now();
}

function unauthenticated(message: string): Failure {
  return new Failure("unauthenticated", message, {
    instructions: "Get a token with 'uip hub token create <name>', or from an admin of this hub.",
  });
}
