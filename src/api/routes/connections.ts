import * as v from "valibot";
import { agentHub, defineRoutes, hubApi, replyOf } from "../route.ts";
import { fields, guid, httpUrl, text } from "../schema.ts";
import { odataQuery } from "./odata.ts";

export const connectorKeys = { mcp: "uipath-uipath-mcp", a2a: "uipath-google-agent2agent" } as const;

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
}

export interface SignIn {
  connection: Connection;
  /** Where a person signs in. The OAuth server then sends the browser to the redirect URI. */
  authUrl: string;
}

export interface UserConnection {
  userId: string;
  userName: string;
  connectionId: string;
  connectionName?: string;
  status: "Active" | "RequiresAuth" | "Inactive" | "Unavailable";
}

/** By default the serving hub takes the redirect itself. */
const redirectUri = v.optional(httpUrl);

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
    reply: replyOf<{ status: Connection["state"]; message?: string }>(),
  },
  delete: { method: "DELETE", path: `${connections}/{id}`, evidence: "inferred", access: "user", about: "connection" },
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
      /** The caller's own, which nobody else can use. */
      personal: v.optional(v.boolean()),
      clientId: v.optional(text(1, 2000)),
      clientSecret: v.optional(text(1, 4000)),
      scope: v.optional(text(1, 4000)),
      redirectUri,
    }),
    reply: replyOf<SignIn>(),
  },
  signInAgain: {
    method: "POST",
    path: `${hubConnections}/{id}/sign-in`,
    evidence: "hub",
    access: "user",
    about: "connection",
    body: fields({ redirectUri }),
    reply: replyOf<SignIn>(),
  },
});

function userConnectionRoutes<const Owner extends string>(owner: Owner, setEvidence: "confirmed" | "inferred") {
  const path = `${agentHub}/api/${owner}/{slug}/user-connections` as const;
  return defineRoutes({
    /** A user sees only their own. */
    list: { method: "GET", path, evidence: "inferred", access: "user", reply: replyOf<UserConnection[]>() },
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
