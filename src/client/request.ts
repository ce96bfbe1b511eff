import { createFetch, type FetchContext, FetchError, type FetchResponse } from "ofetch";
import { isProblem } from "../api/problem.ts";
import { Failure } from "../diagnostics/failure.ts";
import type { Log } from "../diagnostics/log.ts";
import { scrub } from "../diagnostics/scrub.ts";
import { jsonIn } from "../formats/json.ts";
import type { Fetch } from "../net/fetch.ts";

/** The running command's log, and the signal that cancels it. */
export interface RequestContext {
  log: Log;
  signal: AbortSignal;
}

interface HttpRequest {
  method: string;
  url: string;
  headers?: HeadersInit;
  body?: string | Uint8Array<ArrayBuffer>;
}

/** A reply, read to its end. */
export interface HttpReply {
  /** The host that was asked. */
  host: string;
  status: number;
  headers: Headers;
  text: string;
  /** Undefined unless the text is JSON. */
  json: unknown;
}

interface Options extends RequestContext {
  timeoutMs?: number;
  /** Masked in the body of an error reply, which may quote the request. */
  secrets?: (string | undefined)[];
}

const defaultTimeoutMs = 60_000;
const maxRetries = 3;
const longestWaitMs = 60_000;
const temporaryStatuses = [408, 502, 503, 504, 524];

const mayHaveHappened = "The change may have been made all the same: check before you try again.";

/** Returns the reply, whatever its status. A request is retried only where that cannot do anything twice. */
export async function sendRequest(fetch: Fetch, request: HttpRequest, options: Options): Promise<HttpReply> {
  const { url, method, headers, body } = request;
  const { log, signal, secrets = [] } = options;
  const { host, pathname } = new URL(url);
  let startedAt = 0;

  const replyOf = ({ ok, status, headers, _data = "" }: FetchResponse<string>): HttpReply => {
    const text = ok
      ? _data
      : scrub(
          _data,
          secrets.filter((secret) => secret !== undefined),
        );
    return { host, status, headers, text, json: jsonIn(text) };
  };

  const ofetch = createFetch({ fetch: withDeadline(fetch, options) as typeof globalThis.fetch });
  const response = await ofetch
    .raw(url, {
      method,
      headers,
      body,
      responseType: "text",
      retry: maxRetries,
      // The hooks decide what is retried. ofetch counts a request that got no reply as 500.
      retryStatusCodes: [429, 500, ...temporaryStatuses],
      onRequest() {
        startedAt = performance.now();
      },
      onResponse({ response }) {
        log.debug(`${method} ${pathname}: ${response.status} in ${Math.round(performance.now() - startedAt)} ms`);
      },
      async onRequestError(attempt) {
        const { error } = attempt;
        if (signal.aborted) throw new Failure("cancelled", "Cancelled.");
        if (error instanceof Failure) throw error;
        const { connectionFailure, wasCutOff } = await import("./network.ts");
        if (attempt.options.retry && method === "GET" && wasCutOff(error))
          return waitToRetry(backoffMs(attempt), options);
        const failure = connectionFailure(error, url);
        if (method !== "GET" && wasCutOff(error)) failure.details.instructions = mayHaveHappened;
        throw failure;
      },
      async onResponseError(attempt) {
        const reply = replyOf(attempt.response);
        const waitMs = retryAfterMs(reply) ?? backoffMs(attempt);
        if (attempt.options.retry && waitMs <= longestWaitMs && isRetryable(method, reply)) {
          await waitToRetry(waitMs, options);
        } else {
          attempt.options.retry = false;
        }
      },
    })
    // ofetch's own error must not escape: its message quotes the URL, which may hold a key.
    .catch((error) =>
      error instanceof FetchError ? (error.response ?? Promise.reject(error.cause)) : Promise.reject(error),
    );
  return replyOf(response);
}

/** The wait that a reply asks for, given as seconds or as a date. */
export function retryAfterMs({ headers }: HttpReply): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const waitMs = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

function isRetryable(method: string, { status, json }: HttpReply): boolean {
  // A hub's own error is final, whatever its status: the hub has already tried the upstream or met the limit.
  if (isProblem(json)) return false;
  return status === 429 || (method === "GET" && temporaryStatuses.includes(status));
}

function backoffMs({ options: { retry: retriesLeft } }: FetchContext): number {
  return 200 * 2 ** (maxRetries - Number(retriesLeft)) * (1 + Math.random());
}

/** In place of ofetch's `retryDelay`, which cannot be cancelled. */
async function waitToRetry(waitMs: number, { log, signal }: RequestContext): Promise<void> {
  log[waitMs > 3000 ? "warn" : "info"](`Trying again in ${Math.ceil(waitMs / 1000)} s.`);
  const { setTimeout: sleep } = await import("node:timers/promises");
  // If the wait is cancelled, the next attempt sees the signal and fails.
  await sleep(waitMs, undefined, { signal }).catch(() => {});
}

/**
 * Gives each attempt a deadline, and reads the whole body within it. ofetch ignores its `timeout` when it has a signal,
 * and calls no hook for a body that stalls or breaks off.
 */
function withDeadline(fetch: Fetch, { signal, timeoutMs = defaultTimeoutMs }: Options): Fetch {
  return async (url, { method, headers, body } = {}) => {
    signal.throwIfAborted();
    const deadline = Number.isFinite(timeoutMs) ? AbortSignal.timeout(timeoutMs) : undefined;
    try {
      const stop = deadline ? AbortSignal.any([signal, deadline]) : signal;
      const response = await fetch(url, { method, headers, body, signal: stop });
      return new Response((await response.text()) || null, response);
    } catch (error) {
      if (!deadline?.aborted) throw error;
      throw new Failure("timeout", `${new URL(url).host} did not answer within ${timeoutMs / 1000} seconds.`, {
        instructions: method === "GET" ? "Check the network, then try again." : mayHaveHappened,
      });
    }
  };
}
