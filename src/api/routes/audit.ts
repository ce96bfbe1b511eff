import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { count, text } from "../schema.ts";

export interface AuditRow {
  at: string;
  /** Absent for what the hub did by itself, and for a stranger. */
  user?: string;
  /** The token's name. Absent on the hub's own machine. */
  token?: string;
  action: string;
  target: string;
  folderKey?: string;
  /** Absent once the folder has been deleted. */
  folderPath?: string;
  /** The names of those that changed. */
  fields: string[];
  detail?: string;
}

const name = v.optional(text(0, 300));

const auditFilter = v.object({
  user: name,
  /** `server.update`, or `server` for all that is done to servers. */
  action: name,
  target: name,
  /** With `part`, the three names above match wherever they occur in a name. */
  match: v.optional(v.picklist(["whole", "part"])),
  /** ISO times. */
  since: v.optional(v.string()),
  until: v.optional(v.string()),
  limit: v.optional(count),
  offset: v.optional(count),
});

export type AuditFilter = v.InferOutput<typeof auditFilter>;

/** No route changes the audit log. */
export const auditRoutes = defineRoutes({
  /** Newest first. A folder header narrows it to that folder. */
  list: {
    method: "GET",
    path: `${hubApi}/audit`,
    evidence: "hub",
    access: "admin",
    query: auditFilter,
    reply: replyOf<{ items: AuditRow[]; hasMore: boolean }>(),
  },
});
