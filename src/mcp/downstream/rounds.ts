import { setTimeout as sleep } from "node:timers/promises";
import { type Call, needsInput } from "../exchange.ts";
import { UpstreamFailure } from "../failures.ts";
import { Json } from "../json.ts";
import type { Reply } from "../message.ts";
import type { Backend } from "./host.ts";
import { forLegacyCaller } from "./translate.ts";

const maxRounds = 32;

/** A server that returns only its state wants to be asked again, though not at once. */
const pauseMs = 250;

/** Makes a legacy caller's call. If the server is modern, each `input_required` becomes questions, then a retry. */
export async function callInRounds(backend: Backend, call: Call): Promise<Reply> {
  for (let round = 0, next = call; round < maxRounds; round++) {
    const reply = await backend.call(next);
    if (!reply.result?.get("resultType")) return reply;
    if (!needsInput(reply)) return { result: forLegacyCaller(call.method, reply.result) };

    const answers: [string, Json][] = [];
    for (const [key, request] of reply.result.get("inputRequests")?.members ?? []) {
      const answer = await call.ask({ ...questionIn(request), signal: call.cancellation.signal });
      call.cancellation.throwIfCancelled();
      if (answer.error) return answer;
      answers.push([key, answer.result]);
    }
    if (answers.length === 0) await sleep(pauseMs);
    const inputResponses = answers.length > 0 ? Object.fromEntries(answers) : undefined;
    next = { ...call, params: call.params.with({ inputResponses, requestState: reply.result.get("requestState") }) };
  }
  throw new UpstreamFailure(`The server still asked for input after ${maxRounds} rounds.`);
}

function questionIn(request: Json): { method: string; params: Json } {
  const params = request.get("params") ?? Json.empty;
  const lacksId = params.get("mode")?.string === "url" && !params.get("elicitationId");
  return {
    method: request.get("method")?.string ?? "",
    params: lacksId ? params.with({ elicitationId: crypto.randomUUID() }) : params,
  };
}
