import { isIP } from "node:net";
import { Failure } from "../diagnostics/failure.ts";
import { version } from "../self.ts";
import { type AddressRules, addressesOf, enforceRules, hostOf, proxyEnvFor } from "./addresses.ts";
import { markSent } from "./failures.ts";
import { type Fetch, type FetchOptions, type HeaderRecord, headerRecord, type OutgoingRequest } from "./fetch.ts";
import type { OrdinaryRequest } from "./send-directly.ts";

export type { AddressRules } from "./addresses.ts";
export { readCapped } from "./capped.ts";
export { wasNeverSent } from "./failures.ts";

const maxRedirects = 10;
const redirectStatuses = [301, 302, 303, 307, 308];

/** The only headers that follow a redirect to another origin. They hold no credentials. */
const crossOriginHeaders = ["accept", "accept-encoding", "content-type"];
/** Hop-by-hop and framing headers, which callers may not set. */
const connectionHeaders = ["connection", "content-length", "expect", "keep-alive", "transfer-encoding", "upgrade"];

const headerName = /^[\w!#$%&'*+.^`|~-]+$/;
const headerValue = /^[\t -~\x80-\xff]*$/;
const userAgent = `uip/${version}`;

/** Kept, since `import()` is too slow for every request. */
let direct: typeof import("./send-directly.ts") | undefined;

/** Makes every outgoing HTTP request. It rejects with a `Failure`, or with the reason of the signal that aborted it. */
export function outboundFetch(rules: AddressRules): Fetch {
  return fetchThrough((request) => send(request, rules));
}

/** Builds a `Fetch` on `send`. Each redirect goes through `send` again, so the same rules apply to it. */
export function fetchThrough(send: (request: OutgoingRequest) => Promise<Response>): Fetch {
  return async (target, options = {}) => {
    let request = await prepare(target, options);
    for (let redirects = 0; ; redirects++) {
      const response = await (redirects === 0 ? send(request) : send(request).catch(afterRedirect));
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

/** A failure after a redirect is not safe to retry, since the first request was sent. */
function afterRedirect(error: unknown): never {
  throw markSent(error, true);
}

/** Refuses a URL that the rules would refuse now. A name that does not resolve yet is checked when it is used. */
export async function checkAddress(target: string | URL, rules: AddressRules): Promise<void> {
  const host = hostOf(httpUrl(target));
  const allowPrivate = rules.allowPrivate(host);
  if (allowPrivate && !isIP(host)) return;
  enforceRules(host, await addressesOf(host, rules).catch(() => []), allowPrivate);
}

/**
 * Bun's `fetch` is of no use here: it allows a process only 256 requests at once, and cannot be told which address to
 * dial. Both ways of sending are loaded on first use, so that a command that only checks an address pays for neither.
 */
function send(request: OutgoingRequest, rules: AddressRules): Promise<Response> {
  try {
    rules.checkUrl?.(request.url);
  } catch (error) {
    return Promise.reject(markSent(error, false));
  }
  if (!isOrdinary(request)) return import("./send-with-agent.ts").then((way) => way.sendWithAgent(request, rules));
  if (direct) return direct.sendDirectly(request, rules);
  return import("./send-directly.ts").then((way) => {
    direct = way;
    return way.sendDirectly(request, rules);
  });
}

/** A request with a `Host` header is left to `node:http`, which checks the certificate against that name. */
function isOrdinary(request: OutgoingRequest): request is OrdinaryRequest {
  const { url, method, headers, body } = request;
  return /^[A-Z]+$/.test(method) && !(body instanceof ReadableStream) && !("host" in headers) && !proxyEnvFor(url);
}

function prepare(target: string | URL, options: FetchOptions): OutgoingRequest | Promise<OutgoingRequest> {
  let url = httpUrl(target);
  const headers = sendableHeaders(options.headers);
  headers["user-agent"] ??= userAgent;
  headers.accept ??= "*/*";
  headers["accept-encoding"] ??= "gzip, br";
  if (url.username || url.password) {
    const pair = process.getBuiltinModule("node:querystring").unescape(`${url.username}:${url.password}`);
    headers.authorization ??= `Basic ${Buffer.from(pair).toString("base64")}`;
    url = Object.assign(new URL(url), { username: "", password: "" });
  }

  const { method = "GET", signal } = options;
  const body = options.body ?? undefined;
  if (body === undefined || typeof body === "string" || body instanceof Uint8Array || body instanceof ReadableStream) {
    return { url, method: method.toUpperCase(), headers, body, signal };
  }
  const encoded = new Response(body);
  const type = encoded.headers.get("content-type");
  if (type) headers["content-type"] ??= type;
  return encoded.bytes().then((bytes) => prepare(url, { method, headers, body: bytes, signal }));
}

function sendableHeaders(init: HeadersInit | undefined): HeaderRecord {
  const headers = headerRecord(init);
  for (const name in headers) {
    if (connectionHeaders.includes(name)) delete headers[name];
    else if (!headerName.test(name) || !headerValue.test(headers[name] ?? "")) {
      // Quoting the value could give a secret away.
      const message = "A header's name or value holds a character that HTTP does not allow, such as a line break.";
      throw markSent(new Failure("invalid_argument", message), false);
    }
  }
  return headers;
}

function redirected(request: OutgoingRequest, status: number, location: string): OutgoingRequest {
  const url = URL.parse(location, request.url.href);
  if (!url || !isHttp(url)) throw badRedirect(request, "to something that is not an HTTP URL");
  const follows = ([name]: string[]): boolean =>
    url.origin === request.url.origin || crossOriginHeaders.includes(name ?? "");
  const headers = Object.fromEntries(Object.entries(request.headers).filter(follows));
  headers["user-agent"] ??= userAgent;

  if (status === 303 ? request.method !== "HEAD" : status < 303 && request.method === "POST") {
    delete headers["content-type"];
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
  const url = typeof target === "string" ? URL.parse(target) : target;
  if (url && isHttp(url)) return url;
  throw markSent(new Failure("invalid_argument", "The URL must be valid and start with http:// or https://."), false);
}

function isHttp(url: URL): boolean {
  return url.protocol === "http:" || url.protocol === "https:";
}
