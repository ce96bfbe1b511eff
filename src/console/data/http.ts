import { fromProblem, isProblem } from "../../api/problem.ts";
import { Failure, messageOf } from "../../diagnostics/failure.ts";

/** Like `fetch`, but anything other than a success is thrown as a failure. */
export async function request(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch((cause: unknown) => {
    if (init.signal?.aborted) throw new Failure("cancelled", "Cancelled.");
    throw new Failure("network_error", "The hub cannot be reached.", {
      instructions: "Check your network, and that the hub is running.",
      cause,
    });
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  if (isProblem(body)) throw fromProblem(body);
  // Statuses from 502 up come from a proxy that cannot reach the hub.
  const code = response.status > 501 ? "network_error" : "server_error";
  throw new Failure(code, String(body?.error?.message ?? `The hub answered with HTTP ${response.status}.`));
}

export function asFailure(error: unknown): Failure {
  return error instanceof Failure ? error : new Failure("server_error", messageOf(error));
}
