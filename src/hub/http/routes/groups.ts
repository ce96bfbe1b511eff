import type { Group, groupRoutes } from "../../../api/routes/groups.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import {
  addMember,
  changeGroup,
  createGroup,
  deleteGroup,
  findGroup,
  listGroups,
  removeMember,
} from "../../access/groups.ts";
import { forgetSubject } from "../../registry/rules.ts";
import type { Store } from "../../store/store.ts";
import { foldName } from "../../store/tables.ts";
import type { Handlers } from "./handler.ts";
import { roleHandlers } from "./roles.ts";

export const groups: Handlers<typeof groupRoutes> = {
  ...roleHandlers("group", findGroup, shown),
  list: ({ store }) => listGroups(store),
  async changeRoles({ store, caller, params, body }) {
    await changeGroup(store, caller, params.name, body);
    return shown(store, params.name);
  },
  async create({ store, caller, body }) {
    await createGroup(store, caller, body.name, body.claim);
    return shown(store, body.name);
  },
  delete: ({ store, caller, params }) => deleteGroup(store, caller, params.name, forgetSubject),
  async add({ store, caller, params }) {
    await addMember(store, caller, params.name, params.user);
    return shown(store, params.name);
  },
  async remove({ store, caller, params }) {
    await removeMember(store, caller, params.name, params.user);
    return shown(store, params.name);
  },
};

async function shown(store: Store, name: string): Promise<Group> {
  const group = (await listGroups(store)).find((one) => foldName(one.name) === foldName(name));
  if (!group) throw new Failure("not_found", "The group has just been deleted.");
  return group;
}
