import { toProblem } from "../api/problem.ts";
import { Failure, messageOf } from "../diagnostics/failure.ts";
import type { Hub } from "./hub.ts";

export function failureResponse(hub: Hub, error: unknown): Response {
  const problem = toProblem(asFailure(hub, error));
  return Response.json(problem, {
    status: problem.status,
    headers: {
      "content-type": "application/problem+json",
      ...(problem.status === 401 && { "www-authenticate": 'Bearer realm="uip"' }),
    },
  });
}

/** What to tell a caller about an error. An unexpected one may hold anything, so only the log gets it. */
export function asFailure(hub: Hub, error: unknown): Failure {
  const known = error instanceof Failure ? error : hub.store.driver.explain(error);
  if (known) return known;
  hub.log.error(`Unexpected fault: ${messageOf(error)}`);
  hub.log.debug(String((error as Error | undefined)?.stack));
  return new Failure("server_error", "The hub met an unexpected fault.", { instructions: "Its log has the cause." });
}
