import * as v from "valibot";
import { agentHub, defineRoutes, hubApi, replyOf } from "../route.ts";
import type { Server } from "../server.ts";
import type { Tool } from "../tool.ts";

/** Holds the job's key if the refresh runs as a job, and otherwise the tools. */
export interface Refresh {
  runtimeId?: string;
  tools?: Tool[];
  warnings?: string[];
}

const servers = `${agentHub}/api/servers` as const;

/** Each server type brings its own create and update routes. */
export const serverRoutes = defineRoutes({
  list: {
    method: "GET",
    path: servers,
    evidence: "confirmed",
    access: "user",
    anyFolder: true,
    reply: replyOf<Server[]>(),
  },
  /** Also finds a server by its display name, as UiPath's SDK expects. */
  get: {
    method: "GET",
    path: `${servers}/{slug}`,
    evidence: "confirmed",
    access: "user",
    anyFolder: true,
    reply: replyOf<Server>(),
  },
  delete: { method: "DELETE", path: `${servers}/{slug}`, evidence: "inferred", access: "editor" },
  /** Open to editors for every type, even one whose settings only an admin may update. */
  deactivate: {
    method: "POST",
    path: `${hubApi}/servers/{slug}/deactivate`,
    evidence: "hub",
    access: "editor",
    reply: replyOf<Server>(),
  },
  /** The OpenAPI document that a server's tools were made from, as JSON text. */
  document: {
    method: "GET",
    path: `${hubApi}/servers/{slug}/document`,
    evidence: "hub",
    access: "editor",
    reply: replyOf<{ document?: string }>(),
  },
  refreshTools: {
    method: "POST",
    path: `${agentHub}/mcp/{folderKey}/{slug}/refresh-tools`,
    evidence: "confirmed",
    access: "editor",
    about: "folder",
    /** With the `digest` of a review, a hub stores nothing if the tools have changed since. */
    query: v.object({
      digest: v.optional(
        v.pipe(v.string(), v.regex(/^[\da-f]{64}$/, "must be the 64 hexadecimal digits that 'diff' gave.")),
      ),
    }),
    reply: replyOf<Refresh | undefined>(),
  },
});
