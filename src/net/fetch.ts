export interface FetchOptions {
  method?: string;
  headers?: HeadersInit;
  body?: BodyInit | null;
  signal?: AbortSignal | null;
  /** `manual` hands a redirect back in place of following it. */
  redirect?: RequestRedirect;
}

/** A way to make HTTP requests: straight out, through a relay, or into a hub in this process. */
export type Fetch = (url: string | URL, options?: FetchOptions) => Promise<Response>;
