import { Failure } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import { readCapped } from "./capped.ts";
import type { Fetch, FetchOptions } from "./fetch.ts";

export interface JsonReply {
  status: number;
  ok: boolean;
  headers: Headers;
  /** Undefined unless it is a JSON object. The content type is ignored. */
  body?: Record<string, unknown>;
}

interface JsonRequest extends Omit<FetchOptions, "headers" | "signal"> {
  headers?: Record<string, string>;
  /** `Infinity` leaves the deadline to the `Fetch`. */
  timeoutMs?: number;
}

export const jsonTimeoutMs = 20_000;
const maxBytes = 2 ** 20;

/** One request for a small JSON document, with a deadline and a cap on its size. */
export async function fetchJson(fetch: Fetch, url: string, request: JsonRequest = {}): Promise<JsonReply> {
  const { timeoutMs = jsonTimeoutMs, ...options } = request;
  const { host } = new URL(url);
  const signal = Number.isFinite(timeoutMs) ? AbortSignal.timeout(timeoutMs) : undefined;
  try {
    const response = await fetch(url, {
      ...options,
      headers: { accept: "application/json", ...options.headers },
      signal,
    });
    const { status, ok, headers } = response;
    if (headers.get("content-type")?.startsWith("text/event-stream")) {
      await response.body?.cancel();
      return { status, ok, headers };
    }
    const bytes = await readCapped(response, maxBytes, `The answer of ${host}`);
    const body: unknown = await new Response(bytes).json().catch(() => undefined);
    return { status, ok, headers, body: isRecord(body) ? body : undefined };
  } catch (cause) {
    throw signal?.aborted ? new Failure("timeout", `${host} did not answer in time.`, { cause }) : cause;
  }
}
