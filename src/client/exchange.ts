import { isProblem } from "../api/problem.ts";
import { Failure } from "../diagnostics/failure.ts";
import type { Log } from "../diagnostics/log.ts";
import { scrub } from "../diagnostics/scrub.ts";
import { jsonIn } from "../formats/json.ts";
import type { Fetch } from "../net/fetch.ts";

export interface Surroundings {
  log: Log;
  signal: AbortSignal;
}

export interface Outgoing {
  method: string;
  url: string;
  headers?: HeadersInit;
  body?: string;
}

/** A reply, read to its end. */
export interface Reply {
  /** The host that was asked. */
  host: string;
  status: number;
  headers: Headers;
  text: string;
  /** Undefined unless the text is JSON. */
  json: unknown;
}

interface Options extends Surroundings {
  timeoutMs?: number;
  /** What the request carries that an error page must not be allowed to quote. */
  secrets?: (string | undefined)[];
}

const defaultTimeoutMs = 60_000;
const attempts = 4;
const longestWaitMs = 60_000;
const passingStatuses = new Set([408, 502, 503, 504, 524]);

/** Makes a request, and repeats it only where that cannot do anything twice. */
export async function exchange(fetch: Fetch, request: Outgoing, options: Options): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    const last = attempt === attempts;
    let waitMs = 200 * 2 ** (attempt - 1) * (1 + Math.random());
    try {
      const reply = await attemptOnce(fetch, request, options);
      waitMs = retryAfterMs(reply) ?? waitMs;
      if (last || waitMs > longestWaitMs || !worthRepeating(request, reply)) return reply;
    } catch (error) {
      if (options.signal.aborted) throw new Failure("cancelled", "Cancelled.");
      if (error instanceof Failure) throw error;
      const { connectionFailure, wasCutOff } = await import("./network.ts");
      if (last || request.method !== "GET" || !wasCutOff(error)) throw connectionFailure(error, request);
    }
    options.log[waitMs > 3000 ? "warn" : "info"](`Trying again in ${Math.ceil(waitMs / 1000)} s.`);
    const { setTimeout: sleep } = await import("node:timers/promises");
    // An interrupted wait ends in the next attempt, which sees the signal.
    await sleep(waitMs, undefined, { signal: options.signal }).catch(() => {});
  }
}

/** The wait that a reply asks for, given as seconds or as a date. */
export function retryAfterMs({ headers }: Reply): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const waitMs = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

function worthRepeating({ method }: Outgoing, { status, json }: Reply): boolean {
  // A hub's own verdict stands, whatever its status: it has already tried the upstream or met the limit.
  if (isProblem(json)) return false;
  return status === 429 || (method === "GET" && passingStatuses.has(status));
}

async function attemptOnce(fetch: Fetch, { url, ...request }: Outgoing, options: Options): Promise<Reply> {
  const { log, signal, timeoutMs = defaultTimeoutMs, secrets = [] } = options;
  signal.throwIfAborted();
  const { host, pathname } = new URL(url);
  const deadline = Number.isFinite(timeoutMs) ? AbortSignal.timeout(timeoutMs) : undefined;
  const started = performance.now();
  try {
    const response = await fetch(url, { ...request, signal: deadline ? AbortSignal.any([signal, deadline]) : signal });
    const body = await response.text();
    const text = response.ok
      ? body
      : scrub(
          body,
          secrets.filter((secret) => secret !== undefined),
        );
    log.debug(`${request.method} ${pathname}: ${response.status} in ${Math.round(performance.now() - started)} ms`);
    return { host, status: response.status, headers: response.headers, text, json: jsonIn(text) };
  } catch (error) {
    if (!deadline?.aborted) throw error;
    throw new Failure("timeout", `${host} did not answer within ${timeoutMs / 1000} seconds.`, {
      instructions: request.method === "GET" ? "Check the network, then try again." : mayHaveHappened,
    });
  }
}

export const mayHaveHappened = "The change may have been made all the same: check before you try again.";
