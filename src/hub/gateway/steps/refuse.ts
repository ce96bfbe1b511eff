import { refusalKey, type Verdict } from "../../../api/routes/gateway.ts";
import { Json } from "../../../mcp/json.ts";
import type { Reply } from "../../../mcp/message.ts";
import type { CallContext } from "./step.ts";

const refusals = new Set<Verdict["verdict"]>(["denied", "limited", "held", "blocked"]);

/**
 * Ends a tool call with a tool error, which clients show to the model, unlike a protocol error. `text` says why and
 * what to do. It reaches the call log, so it must not quote the arguments or the result.
 */
export function refuse(context: CallContext, verdict: Verdict, text: string): Reply {
  context.verdicts.push(verdict);
  return { result: Json.of({ content: [{ type: "text", text }], isError: true, _meta: { [refusalKey]: verdict } }) };
}

export function isRefused({ verdicts }: CallContext): boolean {
  return verdicts.some(({ verdict }) => refusals.has(verdict));
}
