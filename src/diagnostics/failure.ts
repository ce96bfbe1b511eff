export type FailureCode =
  | "invalid_argument"
  | "too_large"
  | "unauthenticated"
  | "permission_denied"
  | "not_found"
  | "conflict"
  | "stale"
  | "confirmation_required"
  | "not_supported"
  | "configuration_error"
  | "execution_failed"
  | "upstream_failed"
  | "network_error"
  | "rate_limited"
  | "timeout"
  | "cancelled"
  | "server_error";

/** A server or an A2A agent. */
export interface Registration {
  kind: "servers" | "agents";
  slug: string;
  folderKey: string;
}

/** What mends a failure. `api/remedies.ts` words it for a terminal, and `console/ui/remedy.tsx` as a button or link. */
export type Action =
  | { kind: "sign-in"; connectionId: string; isPersonal: boolean }
  | { kind: "replace-connection"; target: Registration; isPersonal: boolean }
  | { kind: "give-credentials"; slug: string; folderKey: string }
  | { kind: "detach-connection"; from: Registration[] }
  | { kind: "review-tools"; slug: string; folderKey: string }
  | { kind: "add-asset"; name: string; folderKey: string }
  | { kind: "grant-role"; user: string; role: string; folderKey: string }
  /** Any one of these fields of the payload. */
  | { kind: "fill-in"; fields: string[] };

export interface FailureDetails {
  action?: Action;
  /** What the user can do about it. `console/ui/advice.ts` rewords or leaves out its commands and flags. */
  instructions?: string;
  /** A word that scripts match on, such as `ConflictingInput`. */
  reason?: string;
  /** A command to run next, its values shell-quoted. */
  nextCommand?: string;
  /** Messages by field, keyed by the field's dotted path in the payload. */
  fields?: Record<string, string[]>;
  /** Facts for scripts, such as the candidates of an ambiguous name. */
  data?: unknown;
  /** The HTTP reply that reported the failure. */
  http?: { status: number; errorCode?: string; traceId?: string };
  cause?: unknown;
}

/**
 * An expected failure, worded for the user and free of secrets. Each edge translates it once: the command line into
 * an envelope and exit code, the REST API into a problem document, the gateway into a JSON-RPC error.
 */
export class Failure extends Error {
  override readonly name = "Failure";

  constructor(
    readonly code: FailureCode,
    message: string,
    readonly details: FailureDetails = {},
  ) {
    super(message, { cause: details.cause });
  }
}

export function invalidField(field: string, problem: string, instructions?: string): Failure {
  return new Failure("invalid_argument", `${field}: ${problem}`, { fields: { [field]: [problem] }, instructions });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: FailureCode[]): boolean {
  return error instanceof Failure && codes.includes(error.code);
}
