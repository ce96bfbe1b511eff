import { setTimeout as sleep } from "node:timers/promises";
import { type Call, needsInput } from "../call.ts";
import { unanswered } from "../cancellation.ts";
import { UpstreamFailure } from "../failures.ts";
import { Json } from "../json.ts";
import type { Limits, Reply } from "../message.ts";
import type { Backend } from "./server-access.ts";

const maxRounds = 32;

/** The delay before a retry, when a server returns a `requestState` with no input requests. */
const pauseMs = 250;

/** Makes a legacy caller's call. A modern server's `input_required` becomes requests to the caller, then a retry. */
export async function callInRounds(call: Call, backend: Backend, limits: Limits): Promise<Reply> {
  for (let round = 1, next = call; ; round++) {
    const reply = await backend.call(next);
    if (!reply.result || !needsInput(reply)) return reply;
    if (round === maxRounds) throw new UpstreamFailure(`The server still asked for input after ${maxRounds} rounds.`);

    const { result: answers, error } = await answersTo(reply.result, call, limits);
    if (error) return { error };
    const inputResponses = answers.members.size > 0 ? answers : undefined;
    if (!inputResponses) await sleep(pauseMs);
    next = { ...call, params: call.params.with({ inputResponses, requestState: reply.result.get("requestState") }) };
  }
}

/** The caller's answers by key, or the error that ends the call. */
async function answersTo(inputRequired: Json, { ask, cancellation }: Call, limits: Limits): Promise<Reply> {
  const answers: [string, Json][] = [];
  for (const [key, request] of inputRequired.get("inputRequests")?.members ?? []) {
    // No request is open at the server now, so no other timeout would catch a caller that never answers.
    const timer = setTimeout(() => cancellation.cancel(unanswered()), limits.silenceMs);
    const answer = await ask({ ...inputRequestIn(request), signal: cancellation.signal });
    clearTimeout(timer);
    cancellation.throwIfCancelled();
    if (answer.error) return answer;
    answers.push([key, answer.result]);
  }
  return { result: Json.of(Object.fromEntries(answers)) };
}

function inputRequestIn(request: Json): { method: string; params: Json } {
  const params = request.get("params") ?? Json.empty;
  const lacksId = params.get("mode")?.string === "url" && !params.get("elicitationId");
  return {
    method: request.get("method")?.string ?? "",
    params: lacksId ? params.with({ elicitationId: crypto.randomUUID() }) : params,
  };
}
