import { isEnabled, limitsTools } from "../../../api/tool-filter.ts";
import { refuse } from "./refuse.ts";
import type { Step } from "./step.ts";

/** Hides and refuses the tools that are disabled. */
export const filter: Step = {
  appliesTo: ({ server }) => limitsTools(server.toolFilter),

  async call(call, context, next) {
    const { tool, binding } = context;
    if (tool === undefined || isEnabled(binding.server.toolFilter, tool)) return next(call, context);
    const text =
      `The tool '${tool.slice(0, 200)}' is disabled, and was not called. Use another tool, or ask an editor to run ` +
      `'uip agenthub mcp-tools enable --mcp ${binding.server.slug} --name <tool>'.`;
    return refuse(context, { rule: "disabled", verdict: "denied" }, text);
  },

  list: async (tools, { binding }) =>
    tools.filter((tool) => isEnabled(binding.server.toolFilter, tool.get("name")?.string ?? "")),
};
