import { fromProblem, isProblem, toProblem } from "../api/problem.ts";
import { Failure, type FailureCode } from "../system/failure.ts";
import { Json } from "./json.ts";
import { errorCodes, errorReply, type Reply } from "./message.ts";

/** Something went wrong with a server. The message adds evidence (stderr, an address) that not everyone may see. */
export class UpstreamFailure extends Failure {
  constructor(
    readonly summary: string,
    readonly evidence = "",
    code: FailureCode = "upstream_failed",
  ) {
    super(code, evidence ? `${summary} ${evidence}` : summary);
  }
}

/** The request is known not to have run, and this connection is no use for it: it may be sent again on a new one. */
export class Undelivered extends UpstreamFailure {}

export function cancellation(reason = "The caller cancelled the request."): Failure {
  return new Failure("cancelled", reason);
}

/** Clients show only the message, so it holds the instructions too. `data` lets our own client rebuild the Failure. */
export function failureReply(failure: Failure): Reply {
  const { instructions, nextCommand } = failure.details;
  const message = [failure.message, instructions, nextCommand].filter(Boolean).join(" ");
  return errorReply(errorCodes.internalError, message, new Json(JSON.stringify({ problem: toProblem(failure) })));
}

/** Throws a Failure if the reply is an error. */
export function resultOf({ result, error }: Reply, method: string): Json {
  if (result) return result;
  const problem = error.get("data")?.get("problem")?.toData();
  if (isProblem(problem)) throw fromProblem(problem);
  const message = error.get("message")?.string ?? "";
  throw new UpstreamFailure(`The server answered ${method} with error ${error.get("code")?.text}.`, message);
}
