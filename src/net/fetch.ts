export interface FetchOptions {
  method?: string;
  headers?: HeadersInit;
  body?: BodyInit | null;
  signal?: AbortSignal | null;
  /** `manual` returns a redirect instead of following it. */
  redirect?: RequestRedirect;
}

/** Makes HTTP requests: directly, through a relay, or to a hub in this process. */
export type Fetch = (url: string | URL, options?: FetchOptions) => Promise<Response>;
