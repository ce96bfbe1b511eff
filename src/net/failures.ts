import { Failure, messageOf } from "../diagnostics/failure.ts";

const unsent = new WeakSet<Error>();

/** Whether the request failed before any of it was sent, which makes a retry safe. */
export function wasNeverSent(error: unknown): boolean {
  return error instanceof Error && unsent.has(error);
}

export function markSent<Thrown>(error: Thrown, sent: boolean): Thrown {
  if (error instanceof Error) unsent[sent ? "delete" : "add"](error);
  return error;
}

const causes: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the connection was closed",
  EPIPE: "the connection was closed",
  ENOTFOUND: "the name does not resolve",
  EAI_AGAIN: "the name could not be looked up",
  ETIMEDOUT: "the connection timed out",
  EHOSTUNREACH: "there is no route to it",
  ENETUNREACH: "there is no route to it",
  // The library's own message quotes the proxy's URL, password and all.
  ERR_PROXY_TUNNEL: "the proxy refused to connect to it",
  ERR_PROXY_INVALID_CONFIG: "the proxy setting is not a valid URL",
};

export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

/** Names only the host: a path, query or user name may hold a secret. */
export function networkFailure(url: URL, error: unknown, sent: boolean): Failure {
  if (error instanceof Failure) return markSent(error, sent);
  const code = codeOf(error);
  const cause = causes[code] ?? messageOf(error).replace(/\.$/, "");
  const message = sent ? `The request to ${url.host} broke off: ${cause}.` : `Could not reach ${url.host}: ${cause}.`;
  const instructions = /CERT|SIGNATURE/.test(code)
    ? "If a private authority signed its certificate, set NODE_EXTRA_CA_CERTS to that authority's PEM file."
    : "Check the URL, and that the server is running.";
  return markSent(new Failure("network_error", message, { instructions, cause: error }), sent);
}
