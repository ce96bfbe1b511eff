import type { Access } from "../../api/route.ts";
import type { Role } from "../../api/routes/users.ts";

// Who may do what, for the REST API, the gateway, tunnels and jobs alike. The rest of the hub asks a `Caller` for a
// permission by name, and never looks at roles.

/** The least role that gives each permission in a folder. An admin has them in every folder. */
export const inFolder = {
  /** List what the folder holds, and call its servers' read-only tools. */
  use: "reader",
  /** Call any of its tools, call its agents, and start its processes. */
  act: "user",
  /** Change its servers, agents, assets and shared connections, and serve its processes. */
  edit: "editor",
  /** See commands, addresses, headers and stderr, in settings and in errors. */
  seeDetails: "editor",
  /** See other users' calls, set their connections and stop their jobs. */
  supervise: "editor",
  /** Answer the calls that a rule holds. */
  approve: "editor",
  /** Run a `selfhosted` server. */
  host: "editor",
} as const satisfies Record<string, Role>;

export type FolderPermission = keyof typeof inFolder;

/** What only an admin may do. */
export type HubPermission =
  /** Manage users, folders and the hub's settings. */
  | "administer"
  /** The one permission that a token with the scope `metrics` has. */
  | "readMetrics"
  /** Manage other users' tokens, and see their jobs' data and personal connections. */
  | "actForOthers"
  /** Make any number of tokens, which outlast the token that made them. */
  | "issueIndependentTokens"
  /** Change what the hub executes. */
  | "chooseExecutables"
  /** Point the hub at a loopback or private address. */
  | "trustPrivateAddresses"
  /** Connect a relay. */
  | "relay";

type Permission = FolderPermission | HubPermission;

/** What a REST route's declared access asks for. */
export const routePermissions = {
  "signed-in": undefined,
  user: "use",
  editor: "edit",
  admin: "administer",
} as const satisfies Record<Access, Permission | undefined>;

const ranks = { reader: 1, user: 2, editor: 3, admin: 4 };

/** Whether a role that is held gives all that another does. */
export function includesRole(held: Role | "admin" | undefined, needed: Role | "admin"): boolean {
  return held !== undefined && ranks[held] >= ranks[needed];
}
