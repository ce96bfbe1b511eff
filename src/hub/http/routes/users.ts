import type { consoleRoutes } from "../../../api/routes/console.ts";
import type { tokenRoutes, User, userRoutes } from "../../../api/routes/users.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { createLink } from "../../access/console-sessions.ts";
import { createToken, listTokens, revokeToken, rotateToken } from "../../access/tokens.ts";
import { createUser, deleteUser, findUser, listUsers } from "../../access/users.ts";
import { removeWorkDirectories } from "../../folders/work-directories.ts";
import { forgetSubject } from "../../registry/rules.ts";
import type { Store } from "../../store/store.ts";
import type { Handlers } from "./handler.ts";
import { roleHandlers } from "./roles.ts";

export const users: Handlers<typeof userRoutes> = {
  ...roleHandlers("user", findUser, async (store, name) => shown(store, (await findUser(store.db, name)).id)),
  list: ({ store }) => listUsers(store),
  create: async ({ store, caller, body }) =>
    shown(store, await createUser(store, caller, body.name, body.isAdmin ?? false)),
  async delete({ hub, caller, params }) {
    const { id } = await findUser(hub.store.db, params.name);
    await deleteUser(hub.store, caller, id, forgetSubject);
    await removeWorkDirectories(hub, id);
  },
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

async function shown(store: Store, id: string): Promise<User> {
  const [user] = await listUsers(store, id);
  if (!user) throw new Failure("not_found", "The user has just been deleted.");
  return user;
}

export const consoleHandlers: Handlers<typeof consoleRoutes> = {
  createLink: ({ store, caller }) => createLink(store, caller),
};
