import type { Flags, FlagValues } from "../../../api/flags.ts";
import { type ConnectionTargetKind, connectionTargets } from "../../../api/routes/connections.ts";
import { hubRoutes } from "../../../api/routes/hub.ts";
import { isGuid } from "../../../api/schema.ts";
import type { Invocation } from "../../../cli/command.ts";
import { requireOne } from "../../../cli/input.ts";
import { claimsOf } from "../../../client/claims.ts";
import type { Client } from "../../../client/client.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { connectToFolder, type folderFlags } from "../../scope/folder.ts";

export const userFlags = {
  me: { type: "boolean", description: "You" },
  "user-id": { type: "string", valueHint: "guid", description: "Another user, by id" },
  "user-email": { type: "string", valueHint: "name", description: "Another user, by the name that they have on a hub" },
} as const satisfies Flags;

/** A hub accepts a name as a user's id. A tenant has no public directory, so the name is looked up with `idOf`. */
export async function connectForUser(
  invocation: Invocation<FlagValues<typeof userFlags & typeof folderFlags>>,
  kind: ConnectionTargetKind,
  slug: string,
): Promise<{ client: Client; folderKey: string; userId: string; name?: string }> {
  const { "user-id": id, "user-email": email } = invocation.args;
  requireOne(invocation.args, userFlags);
  if (id !== undefined && !isGuid(id)) throw new Failure("invalid_argument", "--user-id must be a GUID.");
  const { client, folderKey } = await connectToFolder(invocation);
  if (id !== undefined) return { client, folderKey, userId: id.toLowerCase() };
  if (email === undefined) return { client, folderKey, ...(await whoAmI(client)) };
  const userId = client.target === "hub" ? email : await idOf(client, folderKey, kind, slug, email);
  if (client.target === "hub" || isGuid(userId)) return { client, folderKey, userId, name: email };
  throw new Failure("not_supported", `uip cannot look '${email}' up in a UiPath tenant's directory.`, {
    instructions: "Pass --user-id, with the id that the organization's admin pages show.",
  });
}

/** Looks a name up among the users who have a connection. Returns the name itself if it is not there. */
export async function idOf(
  client: Client,
  folderKey: string,
  kind: ConnectionTargetKind,
  slug: string,
  user: string,
): Promise<string> {
  if (isGuid(user)) return user;
  const rows = await client.send(connectionTargets[kind].routes.list, { folderKey, params: { slug } });
  return rows.find(({ userName }) => userName?.toLowerCase() === user.toLowerCase())?.userId ?? user;
}

async function whoAmI(client: Client): Promise<{ userId: string; name?: string }> {
  if (client.target === "hub") {
    const { userId, name } = await client.send(hubRoutes.me, {});
    return { userId, name };
  }
  const claims = claimsOf((await client.authorization()) ?? "");
  if (claims?.sub && claims.sub !== claims.client_id) return { userId: claims.sub, name: claims.email };
  throw new Failure("invalid_argument", "--me needs a login that says which user it is, and this one does not.", {
    instructions: "Pass --user-id, or sign in through a browser.",
  });
}
