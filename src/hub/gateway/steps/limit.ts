import { hasRule, rulesFor } from "../../registry/rules.ts";
import { limitReached, Rates } from "../rules/rates.ts";
import { refuse } from "./refuse.ts";
import type { Step } from "./step.ts";

/** Refuses a user's calls beyond the rate of a `limit` rule. */
export const limit: Step = {
  appliesTo: (binding) => hasRule(binding, "limit"),

  async call(call, context, next) {
    const { hub, binding, tool, isRetry, verdicts } = context;
    if (tool === undefined || isRetry) return next(call, context);
    const counted: { undo(): unknown }[] = [];
    try {
      for (const rule of rulesFor(binding, "limit", tool)) {
        const count = await hub.service(Rates).count(binding, rule);
        if (count.waitMs === undefined) {
          counted.push(count);
          continue;
        }
        const why = limitReached(binding.caller.userName, rule, count.waitMs);
        const text = `The tool '${tool.slice(0, 200)}' was not called: ${why}`;
        return refuse(context, { rule: rule.id, verdict: "limited" }, text);
      }
      return await next(call, context);
    } finally {
      // Otherwise, asking whether a call is approved yet would use up the limit that it needs to run.
      const isStopped = verdicts.some(
        ({ verdict }) => verdict === "limited" || verdict === "held" || verdict === "denied",
      );
      if (isStopped) for (const { undo } of counted) await undo();
    }
  },
};
