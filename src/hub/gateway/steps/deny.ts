import { hasRule, rulesFor } from "../../registry/rules.ts";
import { refuse } from "./refuse.ts";
import type { Step } from "./step.ts";

/** Hides and refuses the tools that a `deny` rule keeps from this caller. */
export const deny: Step = {
  appliesTo: (binding) => hasRule(binding, "deny"),

  async call(call, context, next) {
    const { tool, binding } = context;
    const [rule] = tool === undefined ? [] : rulesFor(binding, "deny", tool);
    if (!rule) return next(call, context);
    const text =
      `The tool '${tool?.slice(0, 200)}' was not called: the rule ${rule.id} denies it to ${binding.caller.userName}. ` +
      `Do not try again. Use another tool, or ask an editor of '${binding.server.slug}' to change the rule.`;
    return refuse(context, { rule: rule.id, verdict: "denied" }, text);
  },

  list: async (tools, { binding }) =>
    tools.filter((tool) => rulesFor(binding, "deny", tool.get("name")?.string ?? "").length === 0),
};
