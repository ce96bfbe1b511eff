import { toProblem } from "../api/problem.ts";
import { type Action, Failure, type FailureCode } from "../diagnostics/failure.ts";
import { Json } from "./json.ts";
import { errorCodes, errorReply, type Reply } from "./message.ts";

interface Circumstances {
  /** Detail that only editors may see: an address, a command, the server's own message. */
  evidence?: string;
  stderr?: string;
  /** The JSON-RPC error that the server gave. */
  answer?: Json;
  /** The HTTP status that the server gave. */
  status?: number;
  /** The failure happened on another replica, which applies the restart backoff. */
  isRelayed?: boolean;
  code?: FailureCode;
  reason?: string;
  action?: Action;
  instructions?: string;
  /** An earlier failure, given again without another attempt. */
  isRepeat?: boolean;
}

/** Something went wrong with a server. Its `summary` is safe to show to any caller. */
export class UpstreamFailure extends Failure {
  constructor(
    readonly summary: string,
    readonly circumstances: Circumstances = {},
  ) {
    const { evidence, stderr, code = "upstream_failed", reason, action, instructions } = circumstances;
    super(code, evidence ? `${summary} ${evidence}` : summary, {
      reason,
      action,
      instructions,
      data: stderr ? { stderr } : undefined,
    });
  }
}

/** The request did not run and this connection is unusable, so it may be retried on a new one. */
export class Undelivered extends UpstreamFailure {}

/** The server refuses every request in this session. If a new session is refused too, `refusal` is the real cause. */
export class SessionRefused extends Undelivered {
  constructor(readonly refusal: Failure) {
    super("The server no longer knows the session.");
  }
}

export const stoppedByHub = "ServerStopped";

/** The gateway stopped the server, so this does not count as the server's failure. */
export function stopped(): Failure {
  return new Failure("upstream_failed", "The server was stopped before it answered.", { reason: stoppedByHub });
}

export function silent(method: string, limitMs: number): UpstreamFailure {
  if (method === "initialize") {
    return new UpstreamFailure(
      `The server did not finish starting: it was silent about initialize for ${limitMs / 1000} s.`,
      {
        code: "timeout",
        instructions: "No tool was called. It may be waiting for input or a download, or may not speak MCP this way.",
      },
    );
  }
  const silence = `The server was silent about ${method} for ${limitMs / 1000} s`;
  return new UpstreamFailure(`${silence}, which is the limit for a silent call.`, { code: "timeout" });
}

/** The failure that an HTTP status shows, unless it concerns only the one request. `said` must be scrubbed. */
export function failureOfStatus(who: "API" | "agent", status: number, said: string): UpstreamFailure | undefined {
  if (status !== 401 && status !== 403 && status < 500) return undefined;
  return new UpstreamFailure(`The ${who} answered HTTP ${status}.`, {
    evidence: said.slice(0, 300).replace(/\s+/g, " ").trim(),
    // A swagger server takes no connection.
    reason: status === 401 && who === "agent" ? "SignInRequired" : undefined,
    instructions: status < 500 ? "Check its credentials." : undefined,
  });
}

/** Clients show only the message, so it holds the instructions too. `data` lets our own client rebuild the Failure. */
export function failureReply(failure: Failure, code: number = errorCodes.internalError): Reply {
  const { instructions, nextCommand } = failure.details;
  const command = nextCommand && !instructions?.includes(nextCommand) && nextCommand;
  const stderr = failure instanceof UpstreamFailure && failure.circumstances.stderr;
  const stderrNote = stderr && `Its last lines on stderr:\n${stderr}`;
  const message = [failure.message, instructions, command, stderrNote].filter(Boolean).join(" ");
  return errorReply(code, message, new Json(JSON.stringify({ problem: toProblem(failure) })));
}

/** Throws a Failure if the reply is an error. */
export function resultOf({ result, error }: Reply, method: string): Json {
  if (result) return result;
  const evidence = error.get("message")?.string;
  throw new UpstreamFailure(`The server answered ${method} with error ${error.get("code")?.text}.`, {
    evidence,
    answer: error,
  });
}
