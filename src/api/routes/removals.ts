import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";

/** Something that depends on another thing. */
export interface Dependent {
  /** A `user-connection` is one user's choice of a connection for the server or agent that `name` names. */
  kind:
    | "token"
    | "connection"
    | "user-connection"
    | "role"
    | "rule"
    | "exception"
    | "membership"
    | "sign-in"
    | "server"
    | "agent"
    | "process"
    | "job"
    | "directory";
  name: string;
  /** The user that it belongs to. */
  owner?: string;
  /** Its folder's path. */
  folder?: string;
}

/** What a removal would do besides removing what it names. */
export interface Removal {
  /** Deleted or stopped with it. */
  removes: Dependent[];
  /** Kept, but no longer working. */
  breaks: Dependent[];
  /** The removal is refused while there are any. */
  blockedBy: Dependent[];
  /** Whether it ends the token or session that asked. */
  signsOutCaller: boolean;
}

const nouns: Partial<Record<Dependent["kind"], string>> = {
  "user-connection": "own connection for",
  membership: "membership of",
  "sign-in": "sign-in of",
};

/** Such as "ana's token 'laptop'", or "the server 'crm' in Shared". */
export function describeDependent({ kind, name, owner, folder }: Dependent): string {
  const noun = nouns[kind] ?? kind;
  return `${owner ? `${owner}'s` : "the"} ${noun} '${name}'${folder ? ` in ${folder}` : ""}`;
}

const path = `${hubApi}/removals` as const;
const preview = { method: "GET", evidence: "hub", reply: replyOf<Removal>() } as const;

/** Each previews one `delete` or `revoke` route, takes the same parameters, and changes nothing. */
export const removalRoutes = defineRoutes({
  token: {
    ...preview,
    path: `${path}/tokens/{name}`,
    access: "signed-in",
    query: v.object({ user: v.optional(v.string()) }),
  },
  user: { ...preview, path: `${path}/users/{name}`, access: "admin" },
  group: { ...preview, path: `${path}/groups/{name}`, access: "admin" },
  sso: { ...preview, path: `${path}/sso`, access: "admin" },
  folder: { ...preview, path: `${path}/folders/{id}`, access: "admin", about: "folder" },
  asset: { ...preview, path: `${path}/assets/{id}`, access: "editor", about: "asset" },
  process: { ...preview, path: `${path}/processes/{key}`, access: "admin", about: "process" },
  connection: { ...preview, path: `${path}/connections/{id}`, access: "user", about: "connection" },
  server: { ...preview, path: `${path}/servers/{slug}`, access: "editor" },
  toolset: { ...preview, path: `${path}/toolsets/{slug}`, access: "editor" },
  agent: { ...preview, path: `${path}/agents/{slug}`, access: "editor" },
});
