import { isIP } from "node:net";
import { Failure } from "../diagnostics/failure.ts";
import { version } from "../self.ts";
import { type AddressRules, addressesOf, enforceRules, hostOf } from "./addresses.ts";
import { markSent, networkFailure } from "./failures.ts";
import type { Fetch, FetchOptions } from "./fetch.ts";
import type { OutgoingRequest } from "./send-request.ts";

export type { AddressRules } from "./addresses.ts";
export { readCapped } from "./capped.ts";
export { wasNeverSent } from "./failures.ts";

const maxRedirects = 10;
const redirectStatuses = [301, 302, 303, 307, 308];

/** The only headers that follow a redirect to another origin. They hold no credentials. */
const crossOriginHeaders = ["accept", "accept-encoding", "content-type"];
/** Hop-by-hop and framing headers, which callers may not set. */
const connectionHeaders = ["connection", "content-length", "expect", "keep-alive", "transfer-encoding", "upgrade"];

let transport: ReturnType<typeof loadTransport> | undefined;

/** Makes every outgoing HTTP request. It rejects with a `Failure`, or with the reason of the signal that aborted it. */
export function outboundFetch(rules: AddressRules): Fetch {
  return fetchThrough((request) => sendDirectly(request, rules));
}

/** Builds a `Fetch` on `send`. Each redirect goes through `send` again, so the same rules apply to it. */
export function fetchThrough(send: (request: OutgoingRequest) => Promise<Response>): Fetch {
  return async (target, options = {}) => {
    let request = await prepare(target, options);
    for (let redirects = 0; ; redirects++) {
      const response = await send(request).catch((error) => {
        throw redirects > 0 ? markSent(error, true) : error;
      });
      const location = redirectStatuses.includes(response.status) ? response.headers.get("location") : null;
      if (location === null || options.redirect === "manual") {
        return Object.defineProperty(response, "url", { value: request.url.href });
      }
      await response.body?.cancel();
      if (redirects === maxRedirects || options.redirect === "error") throw badRedirect(request, "too many times");
      request = redirected(request, response.status, location);
    }
  };
}

/** Refuses a URL that the rules would refuse now. A name that does not resolve yet is checked when it is used. */
export async function checkAddress(target: string | URL, rules: AddressRules): Promise<void> {
  const host = hostOf(httpUrl(target));
  const allowPrivate = rules.allowPrivate(host);
  if (allowPrivate && !isIP(host)) return;
  enforceRules(host, await addressesOf(host, rules).catch(() => []), allowPrivate);
}

/** Loaded on first use, because commands that only check an address should not pay for `node:http`. */
async function loadTransport() {
  const [{ socketOptionsFor }, { sendRequest }] = await Promise.all([
    import("./socket-options.ts"),
    import("./send-request.ts"),
  ]);
  return { socketOptionsFor, sendRequest };
}

async function sendDirectly(request: OutgoingRequest, rules: AddressRules): Promise<Response> {
  transport ??= loadTransport();
  const { socketOptionsFor, sendRequest } = await transport;
  const socketOptions = await (async () => {
    rules.checkUrl?.(request.url);
    return socketOptionsFor(request.url, rules);
  })().catch((error) => {
    throw networkFailure(request.url, error, false);
  });
  return sendRequest(request, socketOptions);
}

async function prepare(target: string | URL, options: FetchOptions): Promise<OutgoingRequest> {
  const url = httpUrl(target);
  const headers = headersOf(options.headers);
  for (const name of connectionHeaders) headers.delete(name);
  const fill = (name: string, value: string | null): void => {
    if (value && !headers.has(name)) headers.set(name, value);
  };
  fill("user-agent", `uip/${version}`);
  fill("accept", "*/*");
  fill("accept-encoding", "gzip, br");
  if (url.username || url.password) {
    const { unescape: decode } = await import("node:querystring");
    fill("authorization", `Basic ${Buffer.from(decode(`${url.username}:${url.password}`)).toString("base64")}`);
    url.username = url.password = "";
  }

  const request = { url, method: options.method?.toUpperCase() ?? "GET", headers, signal: options.signal };
  const { body } = options;
  if (body === undefined || body === null) return request;
  if (typeof body === "string" || body instanceof Uint8Array || body instanceof ReadableStream) {
    return { ...request, body };
  }
  const encoded = new Response(body);
  fill("content-type", encoded.headers.get("content-type"));
  return { ...request, body: await encoded.bytes() };
}

function redirected(request: OutgoingRequest, status: number, location: string): OutgoingRequest {
  const url = URL.parse(location, request.url.href);
  if (!url || !isHttp(url)) throw badRedirect(request, "to something that is not an HTTP URL");
  const headers =
    url.origin === request.url.origin
      ? new Headers(request.headers)
      : new Headers([...request.headers].filter(([name]) => crossOriginHeaders.includes(name)));
  if (!headers.has("user-agent")) headers.set("user-agent", `uip/${version}`);

  if (status === 303 ? request.method !== "HEAD" : status < 303 && request.method === "POST") {
    headers.delete("content-type");
    return { url, method: "GET", headers, signal: request.signal };
  }
  if (!isPlainRead(request) && !isSameServer(request.url, url)) {
    const message = `${request.url.origin} redirected a ${request.method} request to another origin, ${url.origin}.`;
    throw new Failure("upstream_failed", message, {
      reason: "CrossOriginRedirect",
      instructions: "It was not sent there. If you trust that origin, use the final URL.",
    });
  }
  if (request.body instanceof ReadableStream) throw badRedirect(request, "a stream, which cannot be sent twice");
  return { ...request, url, headers };
}

/** Only these may follow a redirect anywhere: they carry no data and change nothing. */
function isPlainRead({ method, body }: OutgoingRequest): boolean {
  return (method === "GET" || method === "HEAD") && body === undefined;
}

/** The same origin, or an upgrade from http to https with the same host and port, or from 80 to 443. */
function isSameServer(from: URL, to: URL): boolean {
  const isUpgrade = from.protocol === "http:" && to.protocol === "https:" && from.host === to.host;
  return isUpgrade || from.origin === to.origin;
}

function badRedirect({ url }: OutgoingRequest, how: string): Failure {
  return new Failure("upstream_failed", `${url.host} redirected ${how}.`, { instructions: "Use the final URL." });
}

function httpUrl(target: string | URL): URL {
  const url = URL.parse(String(target));
  if (url && isHttp(url)) return url;
  throw markSent(new Failure("invalid_argument", "The URL must be valid and start with http:// or https://."), false);
}

function isHttp(url: URL): boolean {
  return url.protocol === "http:" || url.protocol === "https:";
}

function headersOf(init: HeadersInit | undefined): Headers {
  try {
    return new Headers(init);
  } catch {
    // The runtime's message would quote the value.
    const message = "A header's name or value holds a character that HTTP does not allow, such as a line break.";
    throw markSent(new Failure("invalid_argument", message), false);
  }
}
