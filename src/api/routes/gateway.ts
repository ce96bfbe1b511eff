import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { count } from "../schema.ts";
import type { TunnelStatus } from "./tunnels.ts";

/** `tool_error` is the tool's own `isError`; `refused` is a rule's; `failed` is a protocol error or a fault on the way. */
export const callOutcomes = ["ok", "tool_error", "refused", "failed", "cancelled"] as const;

export type CallOutcome = (typeof callOutcomes)[number];

/** What a rule did to a call. It never holds a value from the call. */
export interface Verdict {
  /** A rule's id, a guardrail's name, `disabled` or `reader`. */
  rule: string;
  verdict: "denied" | "limited" | "held" | "approved" | "blocked" | "redacted" | "logged";
}

/** The key in a tool error's `_meta` that holds the `Verdict`, when a rule refused the call. */
export const refusalKey = "uip/refusal";

export interface LoggedCall {
  at: string;
  user: string;
  folderKey: string;
  /** The slug of the MCP server, or of the A2A agent. */
  server: string;
  protocol: "mcp" | "a2a";
  /** The method instead, for an A2A call and for a request such as `initialize` that failed. */
  tool: string;
  durationMs: number;
  outcome: CallOutcome;
  verdicts?: Verdict[];
  /** Why it did not succeed, as far as the reader may know. */
  reason?: string;
  /** The name of the caller's token. */
  token?: string;
  /** What the caller's program calls itself. */
  client?: string;
}

export interface CallBucket {
  start: string;
  calls: number;
  errors: number;
  meanMs: number;
  maxMs: number;
}

export interface ToolDifference {
  name: string;
  change: "added" | "removed" | "changed";
  stored?: Record<string, unknown>;
  live?: Record<string, unknown>;
}

export interface ReplicaStatus {
  id: string;
  url: string;
  /** As seen from the replica that answered. An unreachable replica's counts are 0. */
  isReachable: boolean;
  sessions: number;
  children: number;
  callsInFlight: number;
}

export interface HubStatus {
  version: string;
  url: string;
  isServing: boolean;
  sessions: number;
  children: number;
  callsInFlight: number;
  tunnels: TunnelStatus[];
  /** On PostgreSQL, starting with the one that answered. The counts above are then their sums. */
  replicas?: ReplicaStatus[];
}

const callFilter = {
  server: v.optional(v.string()),
  tool: v.optional(v.string()),
  user: v.optional(v.string()),
  /** With `part`, the three names above match wherever they occur in a name, in either case. */
  match: v.optional(v.picklist(["whole", "part"])),
  outcome: v.optional(v.picklist(callOutcomes)),
  /** ISO times. */
  since: v.optional(v.string()),
  until: v.optional(v.string()),
};

const evidence = "hub";

export const gatewayRoutes = defineRoutes({
  /** How the live tools differ from the stored ones. With the `digest`, a refresh accepts these differences only. */
  review: {
    method: "GET",
    path: `${hubApi}/servers/{slug}/review`,
    evidence,
    access: "editor",
    reply: replyOf<{ differences: ToolDifference[]; digest: string }>(),
  },
  restart: {
    method: "POST",
    path: `${hubApi}/servers/{slug}/restart`,
    evidence,
    access: "editor",
    /** `force` fails the calls under way, instead of waiting for them. */
    query: v.object({ force: v.optional(v.literal("true")) }),
  },
  status: { method: "GET", path: `${hubApi}/status`, evidence, access: "admin", reply: replyOf<HubStatus>() },
  /** Newest first. A user sees their own calls; an editor, everyone's in the folder. */
  calls: {
    method: "GET",
    path: `${hubApi}/calls`,
    evidence,
    access: "user",
    anyFolder: true,
    query: v.object({ ...callFilter, limit: v.optional(count), offset: v.optional(count) }),
    reply: replyOf<{ items: LoggedCall[]; hasMore: boolean }>(),
  },
  /** Oldest first; a bucket with no calls is left out. */
  callSummary: {
    method: "GET",
    path: `${hubApi}/calls/summary`,
    evidence,
    access: "user",
    anyFolder: true,
    query: v.object({
      ...callFilter,
      bucket: v.optional(v.picklist(["minute", "hour", "day"])),
      /** Where days begin and end, such as Asia/Kolkata. By default, UTC. */
      timeZone: v.optional(v.string()),
    }),
    reply: replyOf<CallBucket[]>(),
  },
});
