import type { Call } from "../../../mcp/call.ts";
import type { Send } from "../../../mcp/downstream/server-access.ts";
import type { Json } from "../../../mcp/json.ts";
import type { Reply } from "../../../mcp/message.ts";
import { approve } from "./approve.ts";
import { authorize } from "./authorize.ts";
import { deny } from "./deny.ts";
import { filter } from "./filter.ts";
import { guard } from "./guard.ts";
import { limit } from "./limit.ts";
import { pin } from "./pin.ts";
import { reader } from "./reader.ts";
import { reauthorize } from "./reauthorize.ts";
import { record } from "./record.ts";
import { rounds } from "./rounds.ts";
import { scrub } from "./scrub.ts";
import type { CallContext, ListContext, Step } from "./step.ts";
import { propagate, trace } from "./trace.ts";

/** Every request to a server passes these, from the first to the last, and its reply passes them on the way back. */
const steps: Step[] = [
  // Observe the call, also if a later step refuses it.
  trace,
  record,
  // May this caller call this tool?
  authorize,
  filter,
  reader,
  deny,
  // May they call it now?
  rounds,
  limit,
  approve,
  reauthorize,
  // What goes to the server, and what comes back.
  guard,
  pin,
  propagate,
  scrub,
];

/** Takes a call through the steps from `position` on, and then sends it to its server. */
export function runSteps(call: Call, context: CallContext, send: Send, position = 0): Promise<Reply> {
  const step = steps[position];
  if (!step) return context.pooled(context.binding).then((server) => send(call, server));
  if (step.appliesTo?.(context.binding, context.hub) === false) return runSteps(call, context, send, position + 1);
  const reply = step.call(call, context, (passed, within) => runSteps(passed, within, send, position + 1));
  return call.method === "tools/list" ? filterList(step, reply, context) : reply;
}

/** Of a server's stored tools, those that the steps show to a caller. */
export async function filterStored(stored: Json[], context: ListContext): Promise<Json[]> {
  let tools = stored;
  for (const step of steps.toReversed()) {
    if (step.list && step.appliesTo?.(context.binding, context.hub) !== false) tools = await step.list(tools, context);
  }
  return tools;
}

async function filterList({ list }: Step, listing: Promise<Reply>, context: CallContext): Promise<Reply> {
  const reply = await listing;
  const tools = reply.result?.get("tools");
  if (!list || !reply.result || !tools) return reply;
  return { result: reply.result.with({ tools: await list(tools.items, context) }) };
}
