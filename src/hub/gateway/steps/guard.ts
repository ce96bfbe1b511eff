import type { Call } from "../../../mcp/call.ts";
import type { Step } from "./step.ts";

let loaded: typeof import("../guardrails/guarded-call.ts") | undefined;

/** Logs, blocks or redacts what a server's guardrails find in a call's arguments and its result. */
export const guard: Step = {
  appliesTo: ({ server }) => !!server.guardrails?.length,

  async call(call, context, next) {
    if (!carriesData(call)) return next(call, context);
    loaded ??= await import("../guardrails/guarded-call.ts");
    return loaded.guardedCall(call, context, next);
  },
};

/** A tool's result may come later from a task, or be a link to a resource. An MCP App's page is code, and is left whole. */
function carriesData({ method, params }: Call): boolean {
  if (method === "resources/read") return !params.get("uri")?.string?.startsWith("ui://");
  return ["tools/call", "prompts/get", "completion/complete"].includes(method) || method.startsWith("tasks/");
}
