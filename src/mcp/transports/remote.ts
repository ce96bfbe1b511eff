import { isProblem } from "../../api/problem.ts";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { scrub } from "../../diagnostics/scrub.ts";
import { jsonIn } from "../../formats/json.ts";
import type { Fetch } from "../../net/fetch.ts";
import { challengeOf } from "../../oauth/scopes.ts";
import { Undelivered, UpstreamFailure } from "../failures.ts";
import { shortLength } from "../long-json.ts";
import { errorCodes } from "../message.ts";

/** A server that is reached over HTTP. */
export interface Remote {
  url: string;
  fetch: Fetch;
  /** Values to scrub from errors. */
  secrets: string[];
  /** Set for a gateway that we are logged in to. Its errors are passed on unchanged. */
  explain?(response: Response, body: string): Failure | undefined;
}

export const signInRequired = "SignInRequired";

/** The statuses with which a server says that it does not know this session, revision or transport. */
const unsupportedStatuses = new Set([400, 404, 405, 406, 415, 422]);

/** The server refused the request's protocol version. `supported` is what it says that it takes. */
export class VersionRefused extends Undelivered {
  supported: unknown[] = [];
}

export function refusal(remote: Remote, response: Response, wholeBody: string): Failure {
  const { status } = response;
  // The text is parsed and scrubbed, and no explanation needs more.
  const body = wholeBody.slice(0, shortLength);
  const explained = remote.explain?.(response, body);
  if (explained) return explained;
  const evidence = scrub(errorMessageIn(body), remote.secrets).replace(/\s+/g, " ").trim().slice(0, 300);
  const { lacksScope, scope } = challengeOf(response.headers);
  if (lacksScope) {
    const wanted = scope && `It wants '${scrub(scope, remote.secrets).slice(0, 300)}'.`;
    return new UpstreamFailure(`The server's credentials lack a scope for this (HTTP ${status}).`, {
      evidence: wanted ?? evidence,
      reason: signInRequired,
    });
  }
  const { error } = (jsonIn(body) ?? {}) as { error?: { code?: unknown; data?: { supported?: unknown } } };
  if (status === 400 && error?.code === errorCodes.unsupportedVersion) {
    const refused = new VersionRefused("The server answered HTTP 400.", { evidence, status });
    refused.supported = [error.data?.supported].flat();
    return refused;
  }
  if (status === 401) {
    return new UpstreamFailure("The server wants other credentials (HTTP 401).", { evidence, reason: signInRequired });
  }
  const Kind = unsupportedStatuses.has(status) ? Undelivered : UpstreamFailure;
  return new Kind(`The server answered HTTP ${status}.`, { evidence, status });
}

/** Converts what `fetch` or a broken body throws. A network error may name an address, so it becomes `evidence`. */
export function unreachable(remote: Remote, error: unknown, summary = "The connection to the server failed."): Failure {
  if (error instanceof UpstreamFailure) return error;
  const networkCodes = ["network_error", "timeout", "permission_denied", "upstream_failed"];
  if (error instanceof Failure && (remote.explain || !networkCodes.includes(error.code))) return error;
  const instructions = error instanceof Failure ? error.details.instructions : undefined;
  return new UpstreamFailure(summary, { evidence: scrub(messageOf(error), remote.secrets), instructions });
}

function errorMessageIn(body: string): string {
  try {
    const parsed = JSON.parse(body);
    return isProblem(parsed) ? parsed.title : String(parsed.error?.message ?? body);
  } catch {
    return body;
  }
}
