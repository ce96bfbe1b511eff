import type { CallOutcome } from "../../../api/routes/gateway.ts";
import { needsInput } from "../../../mcp/call.ts";
import type { Reply } from "../../../mcp/message.ts";
import type { Binding } from "../binding.ts";
import { CallLog } from "../call-log.ts";
import { type Reason, reasonOf, reasonSaying } from "../call-reasons.ts";
import { isRefused } from "./refuse.ts";
import type { Step } from "./step.ts";

/**
 * Puts each tool call in the call log and the metrics, and any other request that the server never answered or that a
 * rule acted on. It comes before the rules, so that it also sees what they refuse.
 */
export const record: Step = {
  async call(call, context, next) {
    const { hub, binding, tool } = context;
    const started = performance.now();
    let outcome: CallOutcome | undefined;
    let reason: Reason | undefined;
    try {
      const reply = await next(call, context);
      if (tool === undefined && context.verdicts.length === 0) return reply;
      // A call is logged at its last round. An earlier one is logged only if a guardrail acted, which would be lost.
      if (needsInput(reply) && context.verdicts.every(({ verdict }) => verdict === "approved")) return reply;
      outcome = isRefused(context) ? "refused" : outcomeOf(reply);
      // An error's text may hold the value that a guardrail only logged.
      const isSensitive = outcome !== "refused" && context.verdicts.some(({ verdict }) => verdict === "logged");
      if (outcome !== "ok" && !isSensitive) reason = await reasonIn(reply, binding);
      return reply;
    } catch (error) {
      const isCancelled = call.cancellation.reason && call.cancellation.reason.code !== "timeout";
      outcome = !isCancelled ? "failed" : tool === undefined ? undefined : "cancelled";
      const basis = await binding.basis().catch(() => undefined);
      reason = { ...reasonOf(error), isPrivate: !basis || basis.userId !== undefined };
      throw error;
    } finally {
      if (outcome) {
        const durationMs = performance.now() - started;
        const [client, { verdicts }] = [call.client.info, context];
        hub
          .service(CallLog)
          .add({ use: binding, tool: tool ?? call.method, client, durationMs, outcome, reason, verdicts });
      }
    }
  },
};

function outcomeOf({ result }: Reply): CallOutcome {
  if (!result) return "failed";
  return result.get("isError")?.isTrue ? "tool_error" : "ok";
}

async function reasonIn({ result, error }: Reply, binding: Binding): Promise<Reason> {
  const part = result?.get("content")?.items.find((item) => item.get("text"));
  const text = (error?.get("message") ?? part?.get("text"))?.string ?? "The tool gave no reason.";
  // A step may have refused the call before the server's settings were needed.
  const [spec, basis] = await Promise.all([binding.spec(), binding.basis()]).catch(() => []);
  return reasonSaying(text, spec?.secrets ?? [], basis?.userId !== undefined);
}
