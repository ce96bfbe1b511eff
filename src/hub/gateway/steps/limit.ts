import { describeRate } from "../../../api/rule.ts";
import { hasRule, rulesFor } from "../../registry/rules.ts";
import { Rates } from "../rules/rates.ts";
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
        const text =
          `The tool '${tool.slice(0, 200)}' was not called: ${binding.caller.userName} has reached the limit of ` +
          `${describeRate(rule.rate)} (rule ${rule.id}). Try again in ${describeWait(count.waitMs)}.`;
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

function describeWait(ms: number): string {
  const seconds = Math.max(1, Math.ceil(ms / 1000));
  if (seconds > 120) return `${Math.ceil(seconds / 60)} minutes`;
  return seconds === 1 ? "1 second" : `${seconds} seconds`;
}
