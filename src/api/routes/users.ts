import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { fields, guid, text } from "../schema.ts";

export const folderRoles = ["reader", "user", "editor"] as const;

export type Role = (typeof folderRoles)[number];

export interface User {
  id: string;
  name: string;
  isAdmin: boolean;
  roles: { folderKey: string; folderPath: string; role: Role }[];
  /** Their roles count too. */
  groups: string[];
  /** For someone who came by single sign-on. `confirmedUntil` is when their access ends unless the provider confirms them again. */
  sso?: { issuer: string; subject: string; verifiedEmail?: string; confirmedUntil?: string };
  createdAt: string;
}

export interface Token {
  name: string;
  user: string;
  createdAt: string;
  expiresAt?: string;
  /** The name of the token that it was made with. Revoking that one revokes this one. */
  madeWith?: string;
  /** Whether the request came with it, or from a console session that it opened. */
  isCurrent?: boolean;
  /** In words, the one URL that it is limited to. */
  goodFor?: string;
  /** For the grant of an MCP client that signed in through the browser. */
  client?: { redirectUri: string; metadataUrl?: string };
}

/** Two names that look alike must be one name, so spaces are tidied and invisible characters refused. */
export const name = v.pipe(
  v.string(),
  v.transform((typed) => typed.trim().replace(/ +/g, " ")),
  text(1, 100),
  v.regex(
    /^(?!.*\p{Default_Ignorable_Code_Point})[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@+ -]*$/u,
    "must start with a letter or digit, and hold only those, spaces and _.@+-",
  ),
);

export const roleChanges = fields({
  isAdmin: v.optional(v.boolean()),
  roles: v.array(fields({ folderKey: guid, role: v.optional(v.picklist(folderRoles)) })),
});

const users = `${hubApi}/users` as const;
const tokens = `${hubApi}/tokens` as const;
const evidence = "hub";

export const userRoutes = defineRoutes({
  list: { method: "GET", path: users, evidence, access: "admin", reply: replyOf<User[]>() },
  create: {
    method: "POST",
    path: users,
    evidence,
    access: "admin",
    status: 201,
    body: fields({ name, isAdmin: v.optional(v.boolean()) }),
    reply: replyOf<User>(),
  },
  delete: { method: "DELETE", path: `${users}/{name}`, evidence, access: "admin" },
  /** Makes all these changes or none. A folder that is listed with no role is closed to the user. */
  changeRoles: {
    method: "PATCH",
    path: `${users}/{name}/roles`,
    evidence,
    access: "admin",
    body: roleChanges,
    reply: replyOf<User>(),
  },
  /** `admin` applies to the whole hub; the other roles are given in the request's folder. */
  grant: { method: "PUT", path: `${users}/{name}/roles/{role}`, evidence, access: "admin", reply: replyOf<User>() },
  revoke: { method: "DELETE", path: `${users}/{name}/roles/{role}`, evidence, access: "admin", reply: replyOf<User>() },
});

const whose = { user: v.optional(v.string()) };

/** Everyone manages their own tokens; an admin also names another `user`, and lists everyone's. */
export const tokenRoutes = defineRoutes({
  list: {
    method: "GET",
    path: tokens,
    evidence,
    access: "signed-in",
    query: v.object(whose),
    reply: replyOf<Token[]>(),
  },
  create: {
    method: "POST",
    path: tokens,
    evidence,
    access: "signed-in",
    status: 201,
    body: fields({
      name,
      ...whose,
      /** Limits it to one MCP URL, or to `/metrics`. */
      only: v.optional(v.union([v.literal("metrics"), fields({ folderKey: guid, slug: text(1, 200) })])),
      expiresIn: v.optional(
        v.pipe(v.string(), v.regex(/^(?:[1-9]\d{0,4}[smhd]|never)$/, "must be like 90d, 12h, 30m or never.")),
      ),
    }),
    reply: replyOf<Token & { token: string }>(),
  },
  /** Replaces a token with one of the same name and expiry. Tokens made with it stay, as does the session that asks. */
  rotate: {
    method: "POST",
    path: `${tokens}/{name}/rotate`,
    evidence,
    access: "signed-in",
    query: v.object(whose),
    reply: replyOf<Token & { token: string }>(),
  },
  revoke: {
    method: "DELETE",
    path: `${tokens}/{name}`,
    evidence,
    access: "signed-in",
    query: v.object(whose),
    reply: replyOf<Token>(),
  },
});
