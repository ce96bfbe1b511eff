import { Failure } from "../../../diagnostics/failure.ts";
import { scrub } from "../../../diagnostics/scrub.ts";
import { hostOf, isLoopback } from "../../../net/addresses.ts";
import type { Fetch } from "../../../net/fetch.ts";
import { type Answer, ask, errorIn, textIn } from "./ask.ts";
import { type Authority, secure } from "./authority.ts";
import type { Guard } from "./discovery.ts";

/** Who the hub is to an OAuth server. */
export interface OAuthClient {
  id: string;
  secret?: string;
  /** How the secret is sent, if the registration said. */
  authMethod?: string;
}

export interface Tokens {
  /** Tells one issue of tokens from the next, even where the access token stays the same. */
  serial: string;
  askedAt: number;
  access: string;
  refresh?: string;
  expiresAt?: number;
  /** A little before that, so that no request arrives with a token that has just run out. */
  renewAt?: number;
}

/** The OAuth server understood the request and said no, so asking again will not help. */
export class Refusal extends Failure {
  constructor(readonly words: string) {
    super("upstream_failed", `The OAuth server refused: ${words}.`);
  }
}

const knownMethods = ["none", "client_secret_basic", "client_secret_post"];
const passingErrors = ["temporarily_unavailable", "server_error", "slow_down"];

export async function register(fetch: Fetch, { authority, scope }: Guard, redirectUri: string): Promise<OAuthClient> {
  const { registrationUrl, authMethods = knownMethods } = authority;
  const instructions = `Register an application there with the redirect URI ${redirectUri}, and pass --client-id, with --client-secret if it has one.`;
  if (!registrationUrl) {
    throw new Failure("invalid_argument", "The OAuth server does not let clients register themselves.", {
      reason: "MissingInput",
      instructions,
    });
  }
  const authMethod = knownMethods.find((method) => authMethods.includes(method));
  const { ok, status, body } = await ask(fetch, secure(registrationUrl, "registration"), {
    method: "POST",
    redirect: "manual",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({
      client_name: "uip",
      application_type: isLoopback(hostOf(new URL(redirectUri))) ? "native" : "web",
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: authMethod,
      scope,
    }),
  });
  const id = ok && textIn(body?.client_id);
  if (id)
    return {
      id,
      secret: textIn(body?.client_secret),
      authMethod: textIn(body?.token_endpoint_auth_method) ?? authMethod,
    };
  const cause = errorIn(body) ?? `HTTP ${status}`;
  throw new Failure("upstream_failed", `The OAuth server did not register uip as a client: ${cause}.`, {
    instructions,
  });
}

/** Throws a `Refusal` only for a plain no. An outage or a garbled answer says nothing about the grant. */
export async function requestTokens(
  fetch: Fetch,
  { authority, resource }: Guard,
  client: OAuthClient,
  grant: Record<string, string>,
): Promise<Tokens> {
  const askedAt = Date.now();
  const { ok, status, body } = await post(fetch, authority.tokenUrl, authority, client, { ...grant, resource });
  const access = ok && textIn(body?.access_token);
  if (access && /^[!-~]+$/.test(access)) {
    const lifetime = Number(body?.expires_in) * 1000;
    const expiresAt = askedAt + lifetime;
    return {
      serial: crypto.randomUUID(),
      askedAt,
      access,
      refresh: textIn(body?.refresh_token) ?? grant.refresh_token,
      ...(lifetime > 0 && { expiresAt, renewAt: expiresAt - Math.min(60_000, lifetime / 4) }),
    };
  }
  const sent = [client.secret, grant.refresh_token, grant.code, grant.code_verifier].flatMap((value) => value ?? []);
  const words = errorIn({ error: body?.error, error_description: scrub(textIn(body?.error_description) ?? "", sent) });
  // GitHub, for one, refuses with status 200.
  if (words && [200, 400, 401].includes(status) && !passingErrors.includes(String(body?.error)))
    throw new Refusal(words);
  throw new Failure("upstream_failed", `The OAuth server gave no token: ${words ?? `HTTP ${status}`}.`, {
    instructions: "Try again later.",
  });
}

export async function revoke(fetch: Fetch, authority: Authority, client: OAuthClient, tokens: Tokens): Promise<void> {
  if (!authority.revocationUrl) return;
  const form = { token: tokens.refresh ?? tokens.access };
  await post(fetch, secure(authority.revocationUrl, "revocation"), authority, client, form, AbortSignal.timeout(5000));
}

function post(
  fetch: Fetch,
  url: string,
  { authMethods }: Authority,
  { id, secret, authMethod }: OAuthClient,
  form: Record<string, string>,
  signal?: AbortSignal,
): Promise<Answer> {
  const methods = authMethod ? [authMethod] : (authMethods ?? knownMethods);
  const inHeader = secret !== undefined && methods.includes("client_secret_basic");
  const inForm = secret !== undefined && !inHeader && authMethod !== "none";
  const basic = Buffer.from(`${encodeURIComponent(id)}:${encodeURIComponent(secret ?? "")}`).toString("base64");
  return ask(fetch, url, {
    method: "POST",
    // A 307 would take the form, secrets and all, to wherever it points.
    redirect: "manual",
    headers: inHeader ? { authorization: `Basic ${basic}` } : {},
    body: new URLSearchParams({
      ...form,
      ...(!inHeader && { client_id: id }),
      ...(inForm && { client_secret: secret }),
    }),
    signal,
  });
}
