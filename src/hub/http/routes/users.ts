import type { consoleRoutes } from "../../../api/routes/console.ts";
import { folderRoles, type Role, type tokenRoutes, type User, type userRoutes } from "../../../api/routes/users.ts";
import { Failure, invalidField } from "../../../diagnostics/failure.ts";
import { createLink } from "../../access/console-sessions.ts";
import { createToken, listTokens, revokeToken, rotateToken } from "../../access/tokens.ts";
import { changeRoles, createUser, deleteUser, findUser, listUsers, revokeRole } from "../../access/users.ts";
import { removeWorkDirectories } from "../../folders/work-directories.ts";
import type { Store } from "../../store/store.ts";
import type { Handlers } from "./handler.ts";

export const users: Handlers<typeof userRoutes> = {
  list: ({ store }) => listUsers(store),
  create: async ({ store, caller, body }) =>
    shown(store, await createUser(store, caller, body.name, body.isAdmin ?? false)),
  async delete({ hub, caller, params }) {
    const { id } = await findUser(hub.store.db, params.name);
    await deleteUser(hub.store, caller, id);
    await removeWorkDirectories(hub, id);
  },
  changeRoles: async ({ store, caller, params, body }) =>
    shown(store, await changeRoles(store, caller, params.name, body)),
  async grant({ store, caller, params: { name, role }, folder }) {
    const changes =
      role === "admin" ? { isAdmin: true } : { roles: [{ role: folderRole(role), folderKey: folder().id }] };
    return shown(store, await changeRoles(store, caller, name, changes));
  },
  revoke: async ({ store, caller, params: { name, role }, folder }) =>
    shown(
      store,
      await (role === "admin"
        ? changeRoles(store, caller, name, { isAdmin: false })
        : revokeRole(store, caller, name, folderRole(role), folder().id)),
    ),
};

export const tokens: Handlers<typeof tokenRoutes> = {
  list: ({ store, caller, query }) => listTokens(store, caller, query.user),
  async create({ store, caller, body: { only, ...token } }) {
    if (typeof only !== "object") return createToken(store, caller, { ...token, scope: only });
    const { findResource } = await import("../../oauth-server/resources.ts");
    return createToken(store, caller, { ...token, scope: (await findResource(store, caller, only)).scope });
  },
  rotate: ({ store, caller, params, query }) => rotateToken(store, caller, params.name, query.user),
  revoke: ({ store, caller, params, query }) => revokeToken(store, caller, params.name, query.user),
};

function folderRole(name: string): Role {
  const role = folderRoles.find((known) => known === name);
  if (!role) throw invalidField("role", "must be user, editor or admin.");
  return role;
}

async function shown(store: Store, id: string): Promise<User> {
  const [user] = await listUsers(store, id);
  if (!user) throw new Failure("not_found", "The user has just been deleted.");
  return user;
}

export const consoleHandlers: Handlers<typeof consoleRoutes> = {
  createLink: ({ store, caller }) => createLink(store, caller),
};
