import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { fields, text } from "../schema.ts";
import { name, roleChanges, type User } from "./users.ts";

export interface Group extends Pick<User, "id" | "name" | "isAdmin" | "roles" | "createdAt"> {
  /** Whoever has this in the provider's groups claim is a member. */
  claim: string;
  /** Someone may be a member in both ways. */
  members: { name: string; source: "hand" | "provider" }[];
}

const path = `${hubApi}/groups` as const;
const userNames = v.optional(v.array(text(1, 300)));
const forAdmins = { evidence: "hub", access: "admin" } as const;
const change = { ...forAdmins, reply: replyOf<Group>() } as const;

export const groupRoutes = defineRoutes({
  list: { ...forAdmins, method: "GET", path, reply: replyOf<Group[]>() },
  create: { ...change, method: "POST", path, status: 201, body: fields({ name, claim: v.optional(text(1, 300)) }) },
  delete: { ...forAdmins, method: "DELETE", path: `${path}/{name}` },
  /** As for a user, and it can also add and remove members. */
  changeRoles: {
    ...change,
    method: "PATCH",
    path: `${path}/{name}/roles`,
    body: fields({ ...roleChanges.entries, add: userNames, remove: userNames }),
  },
  grant: { ...change, method: "PUT", path: `${path}/{name}/roles/{role}` },
  revoke: { ...change, method: "DELETE", path: `${path}/{name}/roles/{role}` },
  add: { ...change, method: "PUT", path: `${path}/{name}/members/{user}` },
  remove: { ...change, method: "DELETE", path: `${path}/{name}/members/{user}` },
});
