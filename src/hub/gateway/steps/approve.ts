import { parseExactly } from "../../../formats/json.ts";
import type { Call } from "../../../mcp/call.ts";
import { Json } from "../../../mcp/json.ts";
import type { Hub } from "../../hub.ts";
import { hasRule, rulesFor } from "../../registry/rules.ts";
import { settings } from "../../store/settings.ts";
import { type HeldCall, maxWaitingPerUser, type Standing, takeOrRequest } from "../rules/approvals.ts";
import { fingerprintOf } from "../rules/fingerprint.ts";
import { refuse } from "./refuse.ts";
import type { Step } from "./step.ts";

const maxArgumentsLength = 256 * 1024;
const pollMs = 50;

/** Holds a call until an editor answers. Before its client would give up, it returns, and the same call may ask again. */
export const approve: Step = {
  appliesTo: (binding) => hasRule(binding, "approve"),

  async call(call, context, next) {
    const { hub, binding, tool, isRetry } = context;
    const rule = tool === undefined ? undefined : rulesFor(binding, "approve", tool)[0]?.id;
    if (tool === undefined || rule === undefined) return next(call, context);
    const name = `'${tool.slice(0, 200)}'`;
    const refuseBecause = (why: string): ReturnType<typeof refuse> =>
      refuse(context, { rule, verdict: "denied" }, `The tool ${name} was not called: ${why}`);

    const given = call.params.get("arguments");
    if ((given?.text.length ?? 0) > maxArgumentsLength || !/^\P{C}{1,200}$/u.test(tool))
      return refuseBecause("it needs approval, so it must have a plain name and at most 256 KB of arguments.");
    // Written anew, with each key once: the server must not read anything but what the editor was shown.
    let shown = JSON.stringify(parseExactly(given?.text ?? "{}"));

    if (!isRetry) {
      const held = { binding, tool, rule, arguments: shown, fingerprint: fingerprintOf(binding, call.params) };
      const standing = await awaitAnswer(hub, call, held).catch((error) => {
        // Its caller gave up. Like any held call, it must not use up a limit.
        context.verdicts.push({ rule, verdict: "held" });
        throw error;
      });
      if (!standing)
        return refuseBecause(
          `it needs approval, and ${maxWaitingPerUser} of your calls are waiting already. Ask an editor to answer them.`,
        );
      const { id, state, answeredBy, reason } = standing;
      if (state === "denied")
        return refuseBecause(
          `${answeredBy} denied it. Do not try again unless asked to.${reason ? ` Their reason: ${reason}` : ""}`,
        );
      if (state === "pending") {
        const text =
          `The call of ${name} is waiting for approval (rule ${rule}), and has not run. An editor can answer in the ` +
          `console, or with 'uip hub approvals approve ${id}'. Then make the same call again, with the same arguments.`;
        return refuse(context, { rule, verdict: "held" }, text);
      }
      // This call may have its keys in another order than the one that asked, and a server may care.
      shown = standing.arguments ?? shown;
    }
    context.verdicts.push({ rule, verdict: "approved" });
    return next(given ? { ...call, params: call.params.with({ arguments: new Json(shown) }) } : call, context);
  },
};

async function awaitAnswer(hub: Hub, call: Call, held: HeldCall): Promise<Standing | undefined> {
  const { store } = hub;
  const deadline = Date.now() + (await settings(store)).approvalWaitSeconds * 1000;
  let revision = store.revision();
  let standing = await takeOrRequest(store, held);
  const progressToken = call.params.get("_meta")?.get("progressToken");
  if (progressToken && standing?.state === "pending") {
    const message = `Waiting for approval: uip hub approvals approve ${standing.id}`;
    call.notify("notifications/progress", Json.of({ progressToken, progress: 0, message }));
  }
  while (standing?.state === "pending" && Date.now() < deadline && !hub.isStopping) {
    await Bun.sleep(pollMs);
    // A caller who has left must not use up the answer.
    call.cancellation.throwIfCancelled();
    if (store.revision() === revision) continue;
    revision = store.revision();
    standing = await takeOrRequest(store, held);
  }
  return standing;
}
