import querystring from "node:querystring";
import { toProblem } from "../../api/problem.ts";
import { consentPage, consolePath } from "../../api/routes/console.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { readCapped } from "../../net/capped.ts";
import { noticePage } from "../../net/notice-page.ts";
import type { Hub } from "../hub.ts";
import { configuration } from "../store/settings.ts";
import { register } from "./clients.ts";
import { parseAuthorization } from "./consent.ts";
import { OAuthParameters, OAuthRequestError } from "./errors.ts";
import { type ClientCredentials, redeemCode, refresh, revoke } from "./grants.ts";
import { oauthPaths, resourceMetadata, serverMetadata } from "./metadata.ts";
import { RateLimits, senderOf, windowSeconds } from "./rate-limits.ts";

// The endpoints that are open to strangers. None of them reads a cookie.

const requestLimits = { bytes: 16 * 1024, queryLength: 4096, ms: 10_000 };

interface OpenRequest {
  hub: Hub;
  request: Request;
  path: string;
  /** The address at the other end of its connection. */
  peer?: string;
}

type Endpoint = { method: "GET" | "POST"; serve(open: OpenRequest): Promise<Response> };

const endpoints: Record<keyof typeof oauthPaths, Endpoint> = {
  resourceMetadata: {
    method: "GET",
    serve: async ({ hub, request, path }) =>
      json(await resourceMetadata(hub.store, request, path.slice(oauthPaths.resourceMetadata.length))),
  },
  serverMetadata: { method: "GET", serve: async ({ hub }) => json(await serverMetadata(hub.store)) },
  register: {
    method: "POST",
    async serve({ hub, request, peer }) {
      hub.service(RateLimits).count("registrations", senderOf(request, peer));
      return json(register(await readBody(request)), 201);
    },
  },
  authorize: { method: "GET", serve: authorize },
  token: {
    method: "POST",
    async serve({ hub, request }) {
      const { client, given } = await readForm(request);
      const type = given.required("grant_type");
      if (type === "authorization_code") return json(await redeemCode(hub.store, client, given));
      if (type === "refresh_token") return json(await refresh(hub, client, given));
      throw new OAuthRequestError(
        "unsupported_grant_type",
        "The grant_type must be authorization_code or refresh_token.",
      );
    },
  },
  revoke: {
    method: "POST",
    async serve({ hub, request }) {
      const { client, given } = await readForm(request);
      await revoke(hub.store, client, given);
      return json({});
    },
  },
};

export async function serveOAuth(open: OpenRequest): Promise<Response> {
  const { hub, request, path } = open;
  const [name] = Object.entries(oauthPaths).find(([, start]) => `${path}/`.startsWith(`${start}/`)) ?? [];
  if (!name) throw new Failure("not_found", "Nothing is served at this path.");
  const { method, serve } = endpoints[name as keyof typeof oauthPaths];
  if (request.method !== method) return new Response(null, { status: 405, headers: { allow: method } });
  return serve(open).catch((error) => refusal(hub.explain(error), request));
}

/** Hands the request to the console. A fault is shown here, since sending it back would make an open redirect. */
async function authorize({ hub, request, peer }: OpenRequest): Promise<Response> {
  try {
    hub.service(RateLimits).count("authorization requests", senderOf(request, peer));
    const query = new URL(request.url).search.slice(1);
    if (query.length > requestLimits.queryLength)
      throw new OAuthRequestError("invalid_request", "The request is too long.");
    await parseAuthorization(hub.store, query);
    const { root } = await configuration(hub.store);
    return Response.redirect(`${root}${consolePath}#/${consentPage}?${new URLSearchParams({ request: query })}`);
  } catch (error) {
    const failure = hub.explain(error);
    return noticePage(toProblem(failure).status, `This client cannot sign in. ${failure.message}`);
  }
}

/** Reads a stranger's request, within a size and a deadline. */
export async function readBody({ body, headers }: Request): Promise<string> {
  const signal = AbortSignal.timeout(requestLimits.ms);
  const timed = new Response(body?.pipeThrough(new TransformStream(), { signal }), { headers });
  try {
    return new TextDecoder().decode(await readCapped(timed, requestLimits.bytes, "The request"));
  } catch (error) {
    throw error instanceof Failure
      ? error
      : new OAuthRequestError("invalid_request", "The body was late, or broke off.");
  }
}

async function readForm(request: Request): Promise<{ client: ClientCredentials; given: OAuthParameters }> {
  const given = new OAuthParameters(new URLSearchParams(await readBody(request)));
  const basic = /^Basic +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!basic) return { given, client: { id: given.optional("client_id"), secret: given.optional("client_secret") } };
  // A client's id may be a URL, which not every client encodes. No secret has a colon.
  const [, id = "", secret] = /^(.*):(.*)$/.exec(Buffer.from(basic, "base64").toString()) ?? [];
  return { given, client: { id: id.includes(":") ? id : querystring.unescape(id), secret } };
}

function refusal(failure: Failure, request: Request): Response {
  const { status } = toProblem(failure);
  const general = status >= 500 || status === 429 ? "temporarily_unavailable" : "invalid_request";
  const error = failure instanceof OAuthRequestError ? failure.error : general;
  const isChallenged = error === "invalid_client" && request.headers.has("authorization");
  // The connection is closed, since the rest of a refused body may still be on its way.
  return json({ error, error_description: failure.message }, isChallenged ? 401 : status, {
    connection: "close",
    ...(isChallenged && { "www-authenticate": 'Basic realm="uip"' }),
    ...(status === 429 && { "retry-after": String(windowSeconds) }),
  });
}

function json(body: object, status = 200, headers?: Record<string, string>): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store", ...headers } });
}
