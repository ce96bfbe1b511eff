export interface FetchOptions {
  method?: string;
  headers?: HeadersInit;
  body?: BodyInit | null;
  signal?: AbortSignal | null;
  /** `manual` returns a redirect instead of following it. */
  redirect?: RequestRedirect;
}

/** Makes HTTP requests: directly, through a relay, or to a hub in this process. A `URL` is not copied: leave it as is. */
export type Fetch = (url: string | URL, options?: FetchOptions) => Promise<Response>;

/** Names are in lower case. Each layer of a request copies its headers, and a `Headers` is slow to copy. */
export type HeaderRecord = Record<string, string>;

/** A copy that may be changed. A record's names and values are checked only when it is sent. */
export function headerRecord(init: HeadersInit = {}): HeaderRecord {
  const record: HeaderRecord = {};
  if (Symbol.iterator in init) for (const [name, value] of init) record[name.toLowerCase()] = value.trim();
  else for (const name in init) record[name.toLowerCase()] = init[name]?.trim() ?? "";
  return record;
}

export function asUrl(url: string | URL): URL {
  return typeof url === "string" ? new URL(url) : url;
}

/** A request as it goes out, to one URL. */
export interface OutgoingRequest {
  url: URL;
  method: string;
  headers: HeaderRecord;
  body?: string | Uint8Array | ReadableStream<Uint8Array>;
  signal?: AbortSignal | null;
}

export const connectTimeoutMs = 10_000;

/** Shorter than the five seconds after which many servers drop a quiet connection, which could lose a request. */
export const keepAliveMs = 4000;
