import * as v from "valibot";
import type { Health } from "../health.ts";
import { headersSchema } from "../pairs.ts";
import { agentHub, defineRoutes, replyOf } from "../route.ts";
import { count, fields, httpUrl, jsonText, slug, text } from "../schema.ts";
import { connectionFields } from "../server.ts";

/** A remote A2A agent as it is read. Secrets are masked, and the `user` role sees no URL or headers. */
export interface Agent extends Partial<Health> {
  id: string;
  name: string;
  slug: string;
  description?: string;
  agentCardUrl?: string;
  a2aUrl: string;
  folder: { key: string; displayName: string; fullyQualifiedName?: string };
  headers?: string;
  isActive: boolean;
  useRelay: boolean;
  connectionId?: string;
  cachedAgentCard?: Record<string, unknown>;
  /** On a hub: the card, and so where calls go, is still the one from an earlier `agentCardUrl`. */
  isCardStale?: boolean;
  createdAt: string;
  createdBy?: string;
  updatedAt?: string;
  updatedBy?: string;
  /** On a hub; see `ifMatch`. */
  etag?: string;
  /** In a hub's reply to a write: what the user should know. */
  warnings?: string[];
}

const agentFields = {
  description: v.optional(text(0, 500)),
  agentCardUrl: v.optional(v.pipe(httpUrl, v.description("Where the agent's card is, or the agent's own URL"))),
  agentCardJson: v.optional(v.pipe(jsonText, v.description("The card itself, in place of a URL"))),
  headers: v.optional(headersSchema),
  useRelay: v.optional(v.boolean()),
  isActive: v.optional(v.boolean()),
  ...connectionFields,
};

export const newAgent = fields({ name: text(3, 100), slug: v.optional(slug), ...agentFields });

/** Fields that are left out are kept, except `description`, which is cleared. */
export const agentChange = fields({ name: v.optional(text(3, 100)), ...agentFields });

const agents = `${agentHub}/api/remote-a2a-agents` as const;
const evidence = "confirmed";

export const agentRoutes = defineRoutes({
  list: {
    method: "GET",
    path: agents,
    evidence,
    access: "user",
    anyFolder: true,
    query: v.object({ top: v.optional(count), skip: v.optional(count), search: v.optional(v.string()) }),
    reply: replyOf<{ value: Agent[]; count?: number }>(),
  },
  /** Also finds an agent by its display name, as UiPath's SDK expects. */
  get: { method: "GET", path: `${agents}/{slug}`, evidence, access: "user", anyFolder: true, reply: replyOf<Agent>() },
  create: {
    method: "POST",
    path: agents,
    evidence,
    access: "editor",
    status: 201,
    body: newAgent,
    reply: replyOf<Agent>(),
  },
  update: {
    method: "PUT",
    path: `${agents}/{slug}`,
    evidence,
    access: "editor",
    /** With `fetchCard`, a hub stores a new card URL only if it can fetch the card there. */
    query: v.object({ fetchCard: v.optional(v.literal("true")) }),
    body: agentChange,
    reply: replyOf<Agent>(),
  },
  delete: { method: "DELETE", path: `${agents}/{slug}`, evidence, access: "editor" },
  refreshCard: {
    method: "POST",
    path: `${agents}/{slug}/refresh-card`,
    evidence,
    access: "editor",
    reply: replyOf<Agent>(),
  },
});
