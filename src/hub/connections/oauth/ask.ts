import { Failure } from "../../../diagnostics/failure.ts";
import { isRecord } from "../../../formats/json.ts";
import { readCapped } from "../../../net/capped.ts";
import type { Fetch, FetchOptions } from "../../../net/fetch.ts";

export interface Answer {
  status: number;
  ok: boolean;
  headers: Headers;
  /** Undefined unless it is a JSON object. */
  body?: Record<string, unknown>;
}

export const patienceMs = 20_000;
const maxAnswerBytes = 2 ** 20;

/** One request for a small JSON document, with a deadline and a cap on its size. */
export async function ask(fetch: Fetch, url: string, options: FetchOptions = {}): Promise<Answer> {
  const { host } = new URL(url);
  const signal = options.signal ?? AbortSignal.timeout(patienceMs);
  try {
    const sent = { accept: "application/json", ...(options.headers as Record<string, string>) };
    const response = await fetch(url, { ...options, headers: sent, signal });
    const { status, ok, headers } = response;
    if (!headers.get("content-type")?.startsWith("text/event-stream")) {
      const bytes = await readCapped(response, maxAnswerBytes, `The answer of ${host}`);
      return { status, ok, headers, body: await new Response(bytes).json().then(asObject, () => undefined) };
    }
    await response.body?.cancel();
    return { status, ok, headers };
  } catch (cause) {
    throw signal.aborted ? new Failure("timeout", `${host} did not answer in time.`, { cause }) : cause;
  }
}

export function textIn(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function textsIn(value: unknown): string[] | undefined {
  return Array.isArray(value) ? value.flatMap((item) => textIn(item) ?? []) : undefined;
}

/** An OAuth error in the server's own words, on one short line. */
export function errorIn(answer: Record<string, unknown> | undefined): string | undefined {
  const words = [answer?.error, answer?.error_description].flatMap((part) => textIn(part) ?? []);
  return words.length > 0 ? words.join(": ").replace(/\s+/g, " ").replace(/\.$/, "").slice(0, 300) : undefined;
}

function asObject(value: unknown): Record<string, unknown> | undefined {
  return isRecord(value) ? value : undefined;
}
