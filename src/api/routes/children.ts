import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { count } from "../schema.ts";

/** One line of a server's log: a line of a child's stderr, or the hub's own note. */
export interface LogLine {
  at: string;
  kind: "start" | "stderr" | "exit" | "skipped";
  /** Missing if the child did not start, or runs on a host's machine. */
  pid?: number;
  /** Whose child it is. Missing for one that users share. */
  user?: string;
  text: string;
}

export interface RunningChild {
  folderKey: string;
  server: string;
  /** Missing for one that users share. */
  user?: string;
  pid?: number;
  startedAt: string;
  ageSeconds: number;
  /** Resident memory, with that of the processes that it started. Missing on Windows and for a host's child. */
  memoryBytes?: number;
  /** The tool calls that it has been sent. */
  calls: number;
  callsInFlight: number;
  /** A `stopping` child has been replaced, and is finishing its calls. */
  state: "starting" | "running" | "stopping";
  /** On PostgreSQL, the replica that runs it. */
  replica?: string;
}

export const childRoutes = defineRoutes({
  list: {
    method: "GET",
    path: `${hubApi}/children`,
    evidence: "hub",
    access: "editor",
    anyFolder: true,
    query: v.object({ server: v.optional(v.string()) }),
    reply: replyOf<RunningChild[]>(),
  },
  /** Oldest first. To follow the log, ask again with the reply's `cursor` as `after`. */
  logs: {
    method: "GET",
    path: `${hubApi}/servers/{slug}/logs`,
    evidence: "hub",
    access: "editor",
    query: v.object({ since: v.optional(v.string()), after: v.optional(count) }),
    reply: replyOf<{ items: LogLine[]; cursor: number }>(),
  },
});
