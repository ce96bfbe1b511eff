import { Failure } from "../diagnostics/failure.ts";

/** What an OAuth server said in place of a code, token or client id. Secrets are already masked. */
export interface ErrorReply {
  /** Missing for a redirect. */
  status?: number;
  error?: string;
  description?: string;
}

const temporaryErrors = ["temporarily_unavailable", "server_error", "slow_down"];

export class OAuthError extends Failure {
  constructor(
    message: string,
    readonly reply: ErrorReply,
    instructions?: string,
  ) {
    super("upstream_failed", message, { instructions });
  }
}

/** The OAuth server understood the request and said no, so asking again will not help. */
export class OAuthRefusal extends OAuthError {}

/** Only an explicit OAuth error is a refusal. An outage or a garbled reply says nothing about the grant. */
export function tokenError(reply: ErrorReply): OAuthError {
  const { status = 0, error = "" } = reply;
  const summary = summaryOf(reply);
  // GitHub, for one, refuses with status 200.
  if (summary && [200, 400, 401].includes(status) && !temporaryErrors.includes(error)) {
    return new OAuthRefusal(`The OAuth server refused: ${summary}.${resourceAdvice(reply)}`, reply);
  }
  return new OAuthError(`The OAuth server gave no token: ${summary ?? `HTTP ${status}`}.`, reply, "Try again later.");
}

export function redirectError(reply: ErrorReply): OAuthError {
  return new OAuthRefusal(
    `The sign-in was refused: ${summaryOf(reply) ?? "no code came"}.${resourceAdvice(reply)}`,
    reply,
  );
}

export function registrationError(reply: ErrorReply, instructions: string): OAuthError {
  const cause = summaryOf(reply) ?? `HTTP ${reply.status}`;
  return new OAuthError(`The OAuth server did not register uip as a client: ${cause}.`, reply, instructions);
}

/** Part of the message, since that is all that a connection keeps of a failure. */
function resourceAdvice({ error }: ErrorReply): string {
  return error === "invalid_target" ? " Give the resource that it expects with --resource, or '--resource none'." : "";
}

/** The server's own words, on one short line. */
function summaryOf({ error, description }: ErrorReply): string | undefined {
  const words = [error, description].filter(Boolean).join(": ");
  return words.replace(/\s+/g, " ").replace(/\.$/, "").slice(0, 300) || undefined;
}
