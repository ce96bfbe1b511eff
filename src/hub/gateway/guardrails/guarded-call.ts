import type { Call, InputRequest } from "../../../mcp/call.ts";
import { Json } from "../../../mcp/json.ts";
import { errorCodes, errorReply, type Reply } from "../../../mcp/message.ts";
import { refuse } from "../steps/refuse.ts";
import type { CallContext, Next } from "../steps/step.ts";
import { Blocked, Inspection, type Stage } from "./inspection.ts";

/** Makes a call, and checks all that passes in it either way. */
export async function guardedCall(call: Call, context: CallContext, next: Next): Promise<Reply> {
  const inspection = new Inspection(context, call.method);
  const checked = async (stage: Stage, { result, error }: Reply): Promise<Reply> =>
    result ? { result: await inspection.check(stage, result) } : { error: await inspection.check(stage, error) };

  let blockedInput: unknown;
  const ask = async (request: InputRequest): Promise<Reply> => {
    try {
      const params = await inspection.check("result", request.params);
      return await checked("arguments", await call.ask({ ...request, params }));
    } catch (error) {
      if (!(error instanceof Blocked)) throw error;
      blockedInput = new Blocked(
        error.rule,
        `The call began, but its request for input was stopped. ${error.message}`,
        error.remark,
      );
      return errorReply(errorCodes.invalidRequest, "A guardrail blocked this request or its answer.");
    }
  };
  const notify: Call["notify"] = (method, params) => {
    const passed = inspection.checkNotification(params);
    if (passed) call.notify(method, passed);
  };

  let reply: Reply | undefined;
  try {
    const params = await inspection.check("arguments", call.params);
    call.cancellation.throwIfCancelled();
    // The steps before this one have judged the name, so no redaction may change it.
    if (params !== call.params && params.get("name")?.string !== call.params.get("name")?.string) {
      throw new Blocked(
        context.verdicts.at(-1)?.rule ?? "",
        "A guardrail blocked the call: it would redact the tool's name.",
      );
    }
    reply = await next({ ...call, params, ask, notify }, context);
    if (blockedInput) throw blockedInput;
    return await checked("result", reply);
  } catch (error) {
    if (error instanceof Blocked) return refusal(call, context, error, reply);
    throw error;
  }
}

/** A tool error where the caller expects a tool's result, and otherwise a protocol error. */
function refusal(
  { method, params }: Call,
  context: CallContext,
  { rule, message, remark }: Blocked,
  withheld?: Reply,
): Reply {
  const refused = refuse(context, { rule, verdict: "blocked" }, message).result;
  // The call log keeps only the first text, and a checker may quote the value.
  const content = [message, ...(remark ? [remark] : [])].map((text) => ({ type: "text", text }));
  const result = refused?.with({ content });
  if (result && (method === "tools/call" || method === "tasks/result")) return { result };
  const task = method === "tasks/get" && withheld?.result?.get("result") && withheld.result;
  if (!task) return errorReply(errorCodes.invalidRequest, message, remark && { reason: remark });
  const kept = ["resultType", "status", "createdAt", "lastUpdatedAt", "ttlMs"].map((key) => [key, task.get(key)]);
  return { result: Json.of({ ...Object.fromEntries(kept), taskId: params.get("taskId"), result }) };
}
