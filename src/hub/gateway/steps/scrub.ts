import type { Call } from "../../../mcp/call.ts";
import type { Reply } from "../../../mcp/message.ts";
import type { Scrubber } from "../../../mcp/scrubber.ts";
import type { Step } from "./step.ts";

/**
 * Masks the secrets that the hub gave a server, in its reply and in all that it sends during the call. It comes last,
 * so that no other step sees them. What belongs to no call is scrubbed by the `PooledServer`.
 */
export const scrub: Step = {
  async call(call, context, next) {
    const pooled = context.pooled(context.binding);
    const { scrubber } = await pooled;
    return await scrubbed(call, scrubber, (passed) => next(passed, { ...context, pooled: () => pooled }));
  },
};

export async function scrubbed(call: Call, scrubber: Scrubber, send: (call: Call) => Promise<Reply>): Promise<Reply> {
  const reply = await send({
    ...call,
    notify: (method, params) => call.notify(method, scrubber.json(params)),
    ask: (request) => call.ask({ ...request, params: scrubber.json(request.params) }),
  });
  if (scrubber.isEmpty) return reply;
  const masked = await scrubber.longJson(reply.result ?? reply.error, call.client.user);
  return reply.result ? { result: masked } : { error: masked };
}
