import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { newRule, type Rule } from "../rule.ts";
import { fields, text } from "../schema.ts";

/** What would happen if a user called a tool now. */
export interface RuleCheck {
  user: string;
  tool: string;
  outcome: "allowed" | "denied" | "limited" | "held";
  /** A sentence for each thing that bears on the call. */
  reasons: string[];
  /** The ids of the rules that cover the call. */
  rules: string[];
}

/** A call that waits for an editor's answer. */
export interface Approval {
  id: string;
  user: string;
  folderKey: string;
  server: string;
  tool: string;
  /** JSON in a string, so that no reader rounds its numbers. */
  arguments: string;
  rule: string;
  requestedAt: string;
  expiresAt: string;
  /** Whether whoever asks for the list may answer it. */
  canAnswer: boolean;
}

const rules = `${hubApi}/servers/{slug}/rules` as const;
const approvals = `${hubApi}/approvals` as const;
const evidence = "hub";

export const ruleRoutes = defineRoutes({
  list: { method: "GET", path: rules, evidence, access: "editor", reply: replyOf<Rule[]>() },
  create: {
    method: "POST",
    path: rules,
    evidence,
    access: "editor",
    status: 201,
    body: newRule,
    reply: replyOf<Rule & { warnings?: string[] }>(),
  },
  delete: { method: "DELETE", path: `${rules}/{id}`, evidence, access: "editor", reply: replyOf<Rule>() },
  check: {
    method: "GET",
    path: `${rules}/check`,
    evidence,
    access: "editor",
    query: v.object({ tool: v.optional(text(1, 200), ""), user: v.optional(text(1, 100)) }),
    reply: replyOf<RuleCheck>(),
  },
});

export const approvalRoutes = defineRoutes({
  /** Oldest first. A user sees their own calls; an editor, everyone's in the folder. */
  list: { method: "GET", path: approvals, evidence, access: "user", anyFolder: true, reply: replyOf<Approval[]>() },
  /** How many wait for the caller's answer. */
  count: {
    method: "GET",
    path: `${approvals}/count`,
    evidence,
    access: "signed-in",
    reply: replyOf<{ count: number }>(),
  },
  answer: {
    method: "POST",
    path: `${approvals}/{id}`,
    evidence,
    access: "editor",
    about: "approval",
    /** The caller is told the `reason` for a denial. */
    body: fields({ answer: v.picklist(["approved", "denied"]), reason: v.optional(text(0, 500)) }),
    reply: replyOf<Approval>(),
  },
});
