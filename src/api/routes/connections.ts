import * as v from "valibot";
import { agentHub, defineRoutes, hubApi, replyOf } from "../route.ts";
import { fields, guid, httpUrl, text } from "../schema.ts";
import { odataQuery } from "./odata.ts";
import type { Dependent } from "./removals.ts";

export const connectorKeys = { mcp: "uipath-uipath-mcp", a2a: "uipath-google-agent2agent" } as const;

/** How a connection gets its tokens: a person signs in with a browser, or the client does so as itself. */
export const grants = ["authorization-code", "client-credentials"] as const;

/** A sign-in to an OAuth server, for one URL. No reply holds its tokens. */
export interface Connection {
  id: string;
  name: string;
  /** `Pending` until someone has signed in. */
  state: "Enabled" | "Pending" | "Expired" | "Failed";
  owner?: string;
  isDefault?: boolean;
  /** The URL that it is bound to. */
  apiBaseUri?: string;
  connector?: { key: string; name?: string };
  folder?: { key: string; name?: string };
  elementInstanceId?: number;
  createTime?: string;
  updateTime?: string;

  // Only a hub sends the rest.
  /** One user's own, which nobody else can use. */
  isPersonal?: boolean;
  /** True from the start of a sign-in until it succeeds, fails or expires. */
  isSigningIn?: boolean;
  /** Why the last sign-in or renewal failed. */
  problem?: string;
  /** The client that it was given, if it did not register its own. */
  clientId?: string;
  usedBy?: Dependent[];
  grant?: (typeof grants)[number];
  /** The scopes that it asked for. */
  scope?: string;
  /** Scopes that the server has refused requests for. The next sign-in asks for them too. */
  neededScope?: string;
}

export interface Ping {
  status: Connection["state"];
  message?: string;
}

export interface SignIn {
  connection: Connection;
  /**
   * Where a person signs in. The OAuth server then sends the browser to the redirect URI. Missing for
   * client credentials, which are signed in already.
   */
  authUrl?: string;
}

export interface UserConnection {
  userId: string;
  userName: string;
  connectionId: string;
  connectionName?: string;
  status: "Active" | "RequiresAuth" | "Inactive" | "Unavailable";
}

/** The settings that signing in again can change. */
const signInFields = {
  clientId: v.optional(text(1, 2000)),
  clientSecret: v.optional(text(1, 4000)),
  scope: v.optional(text(1, 4000)),
  /** The resource indicator in place of the advertised one, or `none` to send none. */
  resource: v.optional(text(1, 2000)),
  /** By default the serving hub receives the redirect itself. */
  redirectUri: v.optional(httpUrl),
};

const connections = "/connections_/api/v1/Connections";
const hubConnections = `${hubApi}/connections` as const;

export const connectionRoutes = defineRoutes({
  list: {
    method: "GET",
    path: connections,
    evidence: "confirmed",
    access: "user",
    anyFolder: true,
    query: odataQuery,
    reply: replyOf<Connection[]>(),
  },
  get: {
    method: "GET",
    path: `${connections}/{id}`,
    evidence: "confirmed",
    access: "user",
    about: "connection",
    reply: replyOf<Connection>(),
  },
  ping: {
    method: "GET",
    path: `${connections}/{id}/ping`,
    evidence: "inferred",
    access: "user",
    about: "connection",
    reply: replyOf<Ping>(),
  },
  delete: { method: "DELETE", path: `${connections}/{id}`, evidence: "inferred", access: "user", about: "connection" },
  /** Deletes a new connection, unless someone has signed in to it by now: then it is kept, and is the reply. */
  discard: {
    method: "POST",
    path: `${hubConnections}/{id}/discard`,
    evidence: "hub",
    access: "user",
    about: "connection",
    reply: replyOf<{ kept?: Connection }>(),
  },
  /** An editor may give any URL; a user takes it from a server or agent, for a connection of their own. */
  create: {
    method: "POST",
    path: hubConnections,
    evidence: "hub",
    access: "user",
    status: 201,
    body: fields({
      connectorKey: v.picklist(Object.values(connectorKeys)),
      name: v.optional(text(1, 100)),
      url: v.optional(httpUrl),
      /** The slug of the server or agent that gives the URL, and gets the connection once it is signed in. */
      attachTo: v.optional(v.string()),
      /** False to take only the URL and the card from `attachTo`, and leave its connection as it is. */
      attach: v.optional(v.boolean()),
      /** The caller's own, which nobody else can use. */
      personal: v.optional(v.boolean()),
      grant: v.optional(v.picklist(grants)),
      ...signInFields,
      /** These take the place of what the server advertises. */
      issuer: v.optional(httpUrl),
      authorizationUrl: v.optional(httpUrl),
      tokenUrl: v.optional(httpUrl),
      registrationUrl: v.optional(httpUrl),
      useRelay: v.optional(v.boolean()),
    }),
    reply: replyOf<SignIn>(),
  },
  signInAgain: {
    method: "POST",
    path: `${hubConnections}/{id}/sign-in`,
    evidence: "hub",
    access: "user",
    about: "connection",
    body: fields(signInFields),
    reply: replyOf<SignIn>(),
  },
  /** For a client that received the redirect itself. */
  finishSignIn: {
    method: "POST",
    path: `${hubConnections}/{id}/redirect`,
    evidence: "hub",
    access: "user",
    about: "connection",
    body: fields({ query: text(1, 20_000) }),
    reply: replyOf<Connection>(),
  },
});

function userConnectionRoutes<const Owner extends string>(owner: Owner, setEvidence: "confirmed" | "inferred") {
  const path = `${agentHub}/api/${owner}/{slug}/user-connections` as const;
  return defineRoutes({
    /** A user sees only their own. */
    list: { method: "GET", path, evidence: "inferred", access: "user", reply: replyOf<UserConnection[]>() },
    /** A hub also takes the user's name as `userId`. */
    set: {
      method: "PUT",
      path: `${path}/{userId}`,
      evidence: setEvidence,
      access: "user",
      body: fields({ connectionId: guid, userName: v.optional(v.string()) }),
    },
    delete: { method: "DELETE", path: `${path}/{userId}`, evidence: "inferred", access: "user" },
  });
}

export const serverUserConnectionRoutes = userConnectionRoutes("servers", "inferred");
export const agentUserConnectionRoutes = userConnectionRoutes("remote-a2a-agents", "confirmed");

/** What takes its `Authorization` header from a connection, with the words that commands and messages use for it. */
export const connectionTargets = {
  servers: {
    noun: "remote server",
    flag: "mcp",
    connectorKey: connectorKeys.mcp,
    userConnections: "mcp-user-connections",
    routes: serverUserConnectionRoutes,
  },
  agents: {
    noun: "remote A2A agent",
    flag: "agent",
    connectorKey: connectorKeys.a2a,
    userConnections: "remote-a2a-agent-user-connections",
    routes: agentUserConnectionRoutes,
  },
} as const;

export type ConnectionTargetKind = keyof typeof connectionTargets;
