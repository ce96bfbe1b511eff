import { folderRoles, type Role, type userRoutes } from "../../../api/routes/users.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { changeRoles, type Holder, revokeRole } from "../../access/roles.ts";
import type { Db, Store } from "../../store/store.ts";
import type { RouteCall } from "./handler.ts";

type RoleHandlers<Shown> = {
  [Name in "changeRoles" | "grant" | "revoke"]: (
    call: RouteCall<Omit<(typeof userRoutes)[Name], "reply">>,
  ) => Promise<Shown>;
};

/** The routes that users and groups have in common. Each answers with the holder as `show` gives it. */
export function roleHandlers<Shown>(
  kind: Holder["kind"],
  find: (db: Db, name: string) => Promise<{ id: string; name: string }>,
  show: (store: Store, name: string) => Promise<Shown>,
): RoleHandlers<Shown> {
  const changing = async (store: Store, name: string, change: (holder: Holder) => Promise<void>): Promise<Shown> => {
    await change({ ...(await find(store.db, name)), kind });
    return show(store, name);
  };
  return {
    changeRoles: ({ store, caller, params, body }) =>
      changing(store, params.name, (holder) => changeRoles(store, caller, holder, body)),
    grant({ store, caller, params: { name, role }, folder }) {
      const changes =
        role === "admin" ? { isAdmin: true } : { roles: [{ role: folderRole(role), folderKey: folder().id }] };
      return changing(store, name, (holder) => changeRoles(store, caller, holder, changes));
    },
    revoke: ({ store, caller, params: { name, role }, folder }) =>
      changing(store, name, (holder) =>
        role === "admin"
          ? changeRoles(store, caller, holder, { isAdmin: false })
          : revokeRole(store, caller, holder, folderRole(role), folder().id),
      ),
  };
}

function folderRole(name: string): Role {
  const role = folderRoles.find((known) => known === name);
  if (!role) throw invalidField("role", "must be reader, user, editor or admin.");
  return role;
}
