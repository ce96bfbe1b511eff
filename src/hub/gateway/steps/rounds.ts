import { needsInput } from "../../../mcp/call.ts";
import type { Json } from "../../../mcp/json.ts";
import { hasRule, rulesFor } from "../../registry/rules.ts";
import type { Db } from "../../store/store.ts";
import { now } from "../../store/tables.ts";
import { fingerprintOf } from "../rules/fingerprint.ts";
import type { Step } from "./step.ts";

const keptMs = 3_600_000;

/**
 * Recognizes the retry that follows `input_required`, so that `limit` and `approve` take it as part of the same call.
 * Any caller can send a `requestState`, so each such reply is stored, and is good for one retry on any replica.
 */
export const rounds: Step = {
  appliesTo: (binding) => hasRule(binding, "limit") || hasRule(binding, "approve"),

  async call(call, context, next) {
    const { hub, binding, tool } = context;
    if (tool === undefined) return next(call, context);
    const [approval] = rulesFor(binding, "approve", tool);
    if (!approval && rulesFor(binding, "limit", tool).length === 0) return next(call, context);
    const { params } = call;
    // A round that began before a rule asked for approval has not had it.
    const keyOf = (state?: Json): string => `${approval?.id ?? ""} ${fingerprintOf(binding, params, state)}`;
    const { db } = hub.store;
    const state = params.get("requestState");
    const isRetry = !!(state ?? params.get("inputResponses")) && (await closeRound(db, keyOf(state)));
    const reply = await next(call, isRetry ? { ...context, isRetry } : context);
    if (needsInput(reply)) await openRound(db, keyOf(reply.result?.get("requestState")));
    return reply;
  },
};

async function openRound(db: Db, fingerprint: string): Promise<void> {
  await db.deleteFrom("open_rounds").where("expires_at", "<=", now()).execute();
  await db
    .insertInto("open_rounds")
    .values({ id: crypto.randomUUID(), fingerprint, expires_at: now(keptMs) })
    .execute();
}

async function closeRound(db: Db, fingerprint: string): Promise<boolean> {
  const open = db
    .selectFrom("open_rounds")
    .select("id")
    .where("fingerprint", "=", fingerprint)
    .where("expires_at", ">", now());
  return !!(await db.deleteFrom("open_rounds").where("id", "=", open.limit(1)).returning("id").executeTakeFirst());
}
