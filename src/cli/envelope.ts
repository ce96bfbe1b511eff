import { Failure, type FailureCode, messageOf } from "../diagnostics/failure.ts";
import type { Outcome } from "./command.ts";

interface SuccessEnvelope {
  Result: "Success";
  Code: string;
  Data: unknown;
  Pagination?: Outcome["pagination"];
  Instructions?: string;
}

export interface FailureEnvelope {
  Result: keyof typeof exitCodes;
  Code?: string;
  ErrorCode: FailureCode | "unknown_error";
  Reason?: string;
  Message: string;
  Instructions: string;
  NextCommand?: string;
  Errors?: Record<string, string[]>;
  Data?: unknown;
  Context?: { HttpStatus: number; ErrorCode?: string; TraceId?: string };
  Retry: "RetryWillNotFix" | "RetryLater";
}

export type Envelope = SuccessEnvelope | FailureEnvelope;

export const interruptedExitCode = 130;

const exitCodes = { Failure: 1, ConfigError: 1, AuthenticationError: 2, ValidationError: 3, TimeoutError: 4 };

const checkInput = "Correct the input; --help shows what the command takes.";
const seeLog = "Run it again with --log-level debug to see more.";

/** `advice` is used when a failure has no instructions of its own. */
const kinds: Record<
  FailureEnvelope["ErrorCode"],
  { result: FailureEnvelope["Result"]; advice: string; isTransient?: true }
> = {
  invalid_argument: { result: "ValidationError", advice: checkInput },
  too_large: { result: "ValidationError", advice: "Send less at a time." },
  unauthenticated: { result: "AuthenticationError", advice: "Log in with 'uip login'." },
  permission_denied: { result: "AuthenticationError", advice: "Ask an admin for access, or use another --profile." },
  not_found: { result: "Failure", advice: "Check the name and the folder." },
  conflict: { result: "Failure", advice: "Choose another name, or change what is already there." },
  stale: { result: "Failure", advice: "It changed in the meantime. Run the command again.", isTransient: true },
  confirmation_required: { result: "Failure", advice: "Add --yes to go ahead." },
  not_supported: { result: "Failure", advice: "Check what you are logged in to with 'uip login status'." },
  configuration_error: { result: "ConfigError", advice: "Check 'uip login status' and 'uip config get'." },
  execution_failed: { result: "Failure", advice: seeLog },
  upstream_failed: { result: "Failure", advice: "Check the server's settings, and that it is up.", isTransient: true },
  network_error: { result: "Failure", advice: "Check the address, the network and any proxy.", isTransient: true },
  rate_limited: { result: "Failure", advice: "Wait a moment and try again.", isTransient: true },
  timeout: { result: "TimeoutError", advice: "Check whether it took effect, then try again.", isTransient: true },
  cancelled: { result: "Failure", advice: "Check whether it took effect before running it again.", isTransient: true },
  server_error: { result: "Failure", advice: "Try again later.", isTransient: true },
  unknown_error: { result: "Failure", advice: seeLog },
};

export function successEnvelope(code: string, outcome: Outcome): SuccessEnvelope {
  const { data = null, pagination, instructions } = outcome;
  return {
    Result: "Success",
    Code: outcome.code ?? code,
    Data: data,
    Pagination: pagination,
    Instructions: instructions,
  };
}

/** Paging and instructions as sentences, for the formats that show only the data. */
export function notesOf({ Pagination: page, Instructions: instructions }: SuccessEnvelope): string[] {
  const more = page?.HasMore ? `There are more: add --offset ${page.Offset + page.Returned}.` : undefined;
  return [more, instructions].filter((note) => note !== undefined);
}

/** `code` is that of the command that failed; a usage error has none. */
export function failureEnvelope(error: unknown, code?: string): FailureEnvelope {
  const errorCode = error instanceof Failure ? error.code : "unknown_error";
  const { instructions, reason, nextCommand, fields, data, http } = error instanceof Failure ? error.details : {};
  const { result, advice, isTransient } = kinds[errorCode];
  return {
    Result: result,
    Code: code,
    ErrorCode: errorCode,
    Reason: reason,
    Message: messageOf(error),
    Instructions: instructions ?? advice,
    NextCommand: nextCommand,
    Errors: fields,
    Data: data,
    Context: http && { HttpStatus: http.status, ErrorCode: http.errorCode, TraceId: http.traceId },
    Retry: isTransient ? "RetryLater" : "RetryWillNotFix",
  };
}

export function exitCodeOf({ Result, ErrorCode }: FailureEnvelope): number {
  return ErrorCode === "cancelled" ? interruptedExitCode : exitCodes[Result];
}
