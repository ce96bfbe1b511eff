import { Failure } from "../../diagnostics/failure.ts";

type OAuthErrorCode =
  | "invalid_request"
  | "invalid_client"
  | "invalid_grant"
  | "invalid_target"
  | "invalid_redirect_uri"
  | "invalid_client_metadata"
  | "unsupported_grant_type"
  | "unsupported_response_type";

/** A refusal, with the code by which OAuth knows it. */
export class OAuthRequestError extends Failure {
  constructor(
    readonly error: OAuthErrorCode,
    message: string,
  ) {
    super("invalid_argument", message, { instructions: "Start signing in again from the client." });
  }
}

/** OAuth's parameters: none may come twice, and an empty one counts as left out. */
export class OAuthParameters {
  constructor(private readonly given: URLSearchParams) {}

  optional(name: string): string | undefined {
    const [value, other] = new Set(this.given.getAll(name));
    if (other !== undefined) throw new OAuthRequestError("invalid_request", `The request has more than one ${name}.`);
    if (value && /\p{Cc}/u.test(value))
      throw new OAuthRequestError("invalid_request", `${name} has a control character.`);
    return value || undefined;
  }

  required(name: string): string {
    const value = this.optional(name);
    if (value === undefined) throw new OAuthRequestError("invalid_request", `The request has no ${name}.`);
    return value;
  }
}
