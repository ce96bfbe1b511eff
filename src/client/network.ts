import type { Failure } from "../diagnostics/failure.ts";
import { codeOf, networkFailure } from "../net/failures.ts";
import type { Fetch } from "../net/fetch.ts";
import { version } from "../self.ts";

export function isLoopbackUrl({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** The command line's `fetch`. It follows no redirect and has no deadline of its own. */
export const networkFetch: Fetch = (url, options) => {
  const headers = new Headers(options?.headers);
  if (!headers.has("user-agent")) headers.set("user-agent", `uip/${version}`);
  return fetch(url, {
    ...options,
    headers,
    redirect: "manual",
    timeout: false,
    // Bun would send even this machine's traffic, token and all, to HTTP_PROXY.
    ...(isLoopbackUrl(new URL(url)) && { proxy: false }),
  });
};

export function wasCutOff(error: unknown): boolean {
  return codeOf(error) === "ECONNRESET" || codeOf(error) === "EPIPE";
}

export function connectionFailure(error: unknown, url: string): Failure {
  const failure = networkFailure(new URL(url), error, wasCutOff(error));
  const proxies = Object.keys(process.env).filter((name) => /^(https?|all)_proxy$/i.test(name) && process.env[name]);
  if (proxies.length > 0 && !isLoopbackUrl(new URL(url))) {
    failure.details.instructions += ` Also check the proxy in ${proxies.join(" and ")}, and NO_PROXY.`;
  }
  return failure;
}
