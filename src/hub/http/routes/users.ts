import { folderRoles, type Role, type tokenRoutes, type User, type userRoutes } from "../../../api/routes/users.ts";
import { Failure, invalidField } from "../../../diagnostics/failure.ts";
import { createToken, listTokens, revokeToken } from "../../access/tokens.ts";
import { createUser, deleteUser, grantRole, listUsers, revokeRole, setAdmin } from "../../access/users.ts";
import type { Hub } from "../../hub.ts";
import type { Handlers } from "./handler.ts";

export const users: Handlers<typeof userRoutes> = {
  list: ({ hub }) => listUsers(hub),
  create: async ({ hub, body }) => shown(hub, await createUser(hub, body.name, body.isAdmin ?? false)),
  delete: ({ hub, params }) => deleteUser(hub, params.name),
  grant: async ({ hub, params: { name, role }, folder }) =>
    shown(
      hub,
      await (role === "admin" ? setAdmin(hub, name, true) : grantRole(hub, name, folderRole(role), folder().id)),
    ),
  revoke: async ({ hub, params: { name, role }, folder }) =>
    shown(
      hub,
      await (role === "admin" ? setAdmin(hub, name, false) : revokeRole(hub, name, folderRole(role), folder().id)),
    ),
};

export const tokens: Handlers<typeof tokenRoutes> = {
  list: ({ hub, caller, query }) => listTokens(hub, caller, query.user),
  create: ({ hub, caller, body }) => createToken(hub, caller, body),
  revoke: ({ hub, caller, params, query }) => revokeToken(hub, caller, params.name, query.user),
};

function folderRole(name: string): Role {
  const role = folderRoles.find((known) => known === name);
  if (!role) throw invalidField("role", "must be user, editor or admin.");
  return role;
}

async function shown(hub: Hub, id: string): Promise<User> {
  const [user] = await listUsers(hub, id);
  if (!user) throw new Failure("not_found", "The user has just been deleted.");
  return user;
}
