import { fromProblem, isProblem } from "../api/problem.ts";
import type { Route } from "../api/route.ts";
import { Failure, type FailureCode } from "../diagnostics/failure.ts";
import { recordIn } from "../formats/json.ts";
import { type HttpReply, retryAfterMs } from "./request.ts";

type RouteFacts = Pick<Route, "method" | "evidence">;

/** The error bodies of AgentHub (problem details, bare or nested), Orchestrator and OData. */
interface ErrorBody {
  message?: unknown;
  title?: unknown;
  detail?: unknown;
  errorCode?: unknown;
  code?: unknown;
  traceId?: unknown;
  errors?: unknown;
  problem?: ErrorBody;
  error?: ErrorBody;
}

const codes: Record<number, FailureCode> = {
  400: "invalid_argument",
  401: "unauthenticated",
  403: "permission_denied",
  404: "not_found",
  405: "not_supported",
  407: "network_error",
  408: "timeout",
  409: "conflict",
  412: "stale",
  413: "too_large",
  422: "invalid_argument",
  429: "rate_limited",
  501: "not_supported",
  504: "timeout",
  524: "timeout",
};

const advice: Partial<Record<FailureCode, string>> = {
  invalid_argument: "Correct the input and try again.",
  unauthenticated: "The token was refused; it may have expired or been revoked. Log in again with 'uip login'.",
  permission_denied: "Check that this login has a role in the folder, and the scopes that the command needs.",
  not_found: "Check the name and the folder, and the organization and tenant in 'uip login status'.",
  conflict: "Check what exists already, or choose another name.",
  network_error: "Put the proxy's user name and password in HTTPS_PROXY: http://user:password@host:port.",
};

const checkAddress = "Check the URL, organization and tenant in 'uip login status', and any proxy on the way.";

/** The body of a success. Anything else is thrown as a Failure. */
export function readReply(reply: HttpReply, route: RouteFacts): unknown {
  const { host, status, text, json } = reply;
  if (status >= 300) throw failureOf(reply, route);
  if (json !== undefined || (text.trim() === "" && route.method !== "GET")) return json;
  const what = text.trim() === "" ? "nothing" : `something other than JSON (${summarize(text)})`;
  throw new Failure("server_error", `${host} answered with ${what}.`, { instructions: checkAddress, http: { status } });
}

export function failureOf(reply: HttpReply, route?: RouteFacts): Failure {
  const { host, status, headers, text, json } = reply;
  if (isProblem(json)) return fromProblem({ instructions: advice[json.errorCode], ...json });
  if (status < 400) {
    const location = headers.get("location")?.replace(/[?#].*/, "") ?? "nowhere";
    const message = `HTTP ${status}: ${host} redirects to ${location}, and credentials do not follow redirects.`;
    return new Failure("configuration_error", message, { instructions: checkAddress, http: { status } });
  }
  const outer = (json ?? {}) as ErrorBody;
  const body = { ...recordIn(outer.problem ?? outer.error), ...recordIn(outer) } as ErrorBody;
  const fields = fieldErrors(body.errors);
  const said = [
    [...new Set([textIn(body.message) ?? textIn(body.title), textIn(body.detail)])].filter(Boolean).join(": "),
    ...Object.entries(fields ?? {}).map(([field, problems]) => `${field}: ${problems.join(" ")}`),
  ];
  const words = said.join(" ").trim() || summarize(typeof json === "string" ? json : text);
  const code = codes[status] ?? "server_error";
  const message = status === 403 ? `Forbidden (403). ${words}` : `HTTP ${status}: ${words || "no reason given."}`;
  return new Failure(code, message.trim(), {
    instructions: instructionsFor(code, reply, route),
    fields,
    http: { status, errorCode: textIn(body.errorCode ?? body.code), traceId: textIn(body.traceId) },
  });
}

function instructionsFor(code: FailureCode, reply: HttpReply, route?: RouteFacts): string {
  const waitMs = retryAfterMs(reply);
  if (waitMs) return `Try again in ${Math.ceil(waitMs / 1000)} seconds.`;
  const usual = advice[code] ?? "Try again later.";
  if (route?.evidence !== "inferred" || (reply.status !== 404 && reply.status !== 405)) return usual;
  const doubt = "The tenant may lack this feature, or serve it at another path: UiPath does not publish this route.";
  return reply.status === 404 ? `${usual} ${doubt}` : doubt;
}

function fieldErrors(errors: unknown): Record<string, string[]> | undefined {
  const entries = Object.entries(recordIn(errors)).map(([field, problems]) => [field, [problems].flat().map(String)]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function textIn(value: unknown): string | undefined {
  return (typeof value === "string" && value) || typeof value === "number" ? String(value) : undefined;
}

/** The title of a web page, or the start of any other text. */
function summarize(text: string): string {
  const start = text.slice(0, 10_000).trim();
  const gist = start.startsWith("<") ? (/<(?:title|h1)[^<>]*>([^<]+)/i.exec(start)?.[1] ?? "a web page") : start;
  return gist.replace(/\s+/g, " ").trim().slice(0, 200);
}
