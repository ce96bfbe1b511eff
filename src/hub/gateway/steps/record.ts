import type { CallOutcome } from "../../../api/routes/gateway.ts";
import { needsInput } from "../../../mcp/call.ts";
import { CallLog } from "../call-log.ts";
import { isRefused } from "./refuse.ts";
import type { Step } from "./step.ts";

/** Puts each tool call in the call log and the metrics. It comes first, so that it also sees what other steps refuse. */
export const record: Step = {
  async call(call, context, next) {
    const { hub, binding, tool } = context;
    if (tool === undefined) return next(call, context);
    const started = performance.now();
    let outcome: CallOutcome | undefined = "failed";
    try {
      const reply = await next(call, context);
      // A reply that asks for input does not end the call: the caller will send it again.
      if (needsInput(reply)) outcome = undefined;
      else if (isRefused(context)) outcome = "refused";
      else if (reply.result) outcome = reply.result.get("isError")?.isTrue ? "tool_error" : "ok";
      return reply;
    } finally {
      const { reason } = call.cancellation;
      if (outcome === "failed" && reason && reason.code !== "timeout") outcome = "cancelled";
      if (outcome) hub.service(CallLog).add(binding, tool, performance.now() - started, outcome, context.verdicts);
    }
  },
};
