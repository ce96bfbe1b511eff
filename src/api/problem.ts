import { type Action, Failure, type FailureCode } from "../diagnostics/failure.ts";

/** An error reply, as ASP.NET problem details. UiPath's SDK reads `title` and a string `errorCode`. */
interface Problem {
  title: string;
  status: number;
  errorCode: FailureCode;
  action?: Action;
  instructions?: string;
  reason?: string;
  nextCommand?: string;
  errors?: Record<string, string[]>;
  data?: unknown;
}

const statuses: Record<FailureCode, number> = {
  invalid_argument: 400,
  unauthenticated: 401,
  permission_denied: 403,
  not_found: 404,
  conflict: 409,
  confirmation_required: 409,
  stale: 412,
  too_large: 413,
  execution_failed: 424,
  rate_limited: 429,
  cancelled: 499,
  server_error: 500,
  configuration_error: 500,
  not_supported: 501,
  upstream_failed: 502,
  network_error: 502,
  timeout: 504,
};

export function toProblem({ code, message, details }: Failure): Problem {
  const { action, instructions, reason, nextCommand, fields, data } = details;
  return {
    title: message,
    status: statuses[code],
    errorCode: code,
    action,
    instructions,
    reason,
    nextCommand,
    errors: fields,
    data,
  };
}

/** Whether an error body came from a hub, and so holds a whole failure. */
export function isProblem(body: unknown): body is Problem {
  const { title, errorCode } = (body ?? {}) as Partial<Problem>;
  return typeof title === "string" && typeof errorCode === "string" && Object.hasOwn(statuses, errorCode);
}

export function fromProblem({
  errorCode,
  title,
  status,
  errors,
  action,
  instructions,
  reason,
  nextCommand,
  data,
}: Problem): Failure {
  return new Failure(errorCode, title, {
    action,
    instructions,
    reason,
    nextCommand,
    data,
    fields: errors,
    http: { status },
  });
}

export function problemResponse(failure: Failure): Response {
  const problem = toProblem(failure);
  return Response.json(problem, {
    status: problem.status,
    headers: {
      "content-type": "application/problem+json",
      ...(problem.status === 401 && { "www-authenticate": 'Bearer realm="uip"' }),
    },
  });
}
