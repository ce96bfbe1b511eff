import type { Call } from "../../../mcp/call.ts";
import type { Step } from "./step.ts";

/**
 * Masks the secrets that the hub gave a server, in its reply and in all that it sends during the call. It comes last,
 * so that no other step sees them. What belongs to no call is scrubbed by the `PooledServer`.
 */
export const scrub: Step = {
  async call(call, context, next) {
    const pooled = context.pooled(context.binding);
    const { scrubber } = await pooled;
    const scrubbing: Call = {
      ...call,
      notify: (method, params) => call.notify(method, scrubber.json(params)),
      ask: (request) => call.ask({ ...request, params: scrubber.json(request.params) }),
    };
    const reply = await next(scrubbing, { ...context, pooled: () => pooled });
    if (scrubber.isEmpty) return reply;
    const scrubbed = await scrubber.longJson(reply.result ?? reply.error, context.binding.caller.userId);
    return reply.result ? { result: scrubbed } : { error: scrubbed };
  },
};
