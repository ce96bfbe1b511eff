import type { Failure } from "../../diagnostics/failure.ts";
import { type Limits, type Message, parseJson, readMessages } from "../../mcp/message.ts";
import { metaKeys } from "../../mcp/revisions.ts";
import type { Hub } from "../hub.ts";
import { InactiveServer } from "./binding.ts";
import { CallLog, type EndedCall } from "./call-log.ts";
import { reasonOf } from "./call-reasons.ts";

// A call to an inactive server or agent, or one past a limit, is turned away before the steps, so it is put in the
// call log here.

export function logTurnedAway(hub: Hub, call: Pick<EndedCall, "use" | "tool" | "client">, failure: Failure): void {
  hub.service(CallLog).add({ ...call, durationMs: 0, outcome: "failed", reason: reasonOf(failure) });
}

/** Logs each request in the body of a POST that `failure` ended, if it says that the server is inactive. */
export async function logIfInactive(hub: Hub, failure: unknown, body: string | Failure, limits: Limits): Promise<void> {
  if (!(failure instanceof InactiveServer) || typeof body !== "string") return;
  const messages = await Promise.try(parseJson, body, limits)
    .then(readMessages)
    .catch((): Message[] => []);
  for (const message of messages) {
    if (message?.kind !== "request") continue;
    const { method, params } = message;
    const tool = method === "tools/call" ? (params.get("name")?.string ?? "") : method;
    const client = params.get("clientInfo") ?? params.get("_meta")?.get(metaKeys.clientInfo);
    logTurnedAway(hub, { use: failure.binding, tool, client }, failure);
  }
}
