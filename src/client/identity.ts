import { Failure } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import type { Fetch } from "../net/fetch.ts";
import { exchangeCode, type Issued, type OAuthContext, requestTokens, startAuthorization } from "../oauth/client.ts";
import { OAuthError } from "../oauth/errors.ts";
import type { AccessToken } from "./logins.ts";
import { networkFetch } from "./network.ts";
import { listenForRedirect } from "./redirect-listener.ts";
import { readReply } from "./replies.ts";
import { type RequestContext, sendRequest } from "./request.ts";

// OAuth with UiPath's identity server. Its endpoints are fixed, so there is no discovery.

interface IssuedTokens {
  token: AccessToken;
  refreshToken?: string;
}

export interface BrowserSignIn {
  origin: string;
  clientId: string;
  scope: string;
  redirectUri: string;
  /** Gets the user to this page. */
  show(url: URL): void;
}

const advice: Record<string, string> = {
  invalid_client: "Check the application's id and secret. A machine's credentials will not do.",
  invalid_scope: "Pass --scope with scopes that the application has been granted.",
  unauthorized_client: "A secret needs a confidential application, and a browser sign-in a non-confidential one.",
};

/** `form` is a whole token request, as a login stores it in `renewal`. */
export function requestToken(
  origin: string,
  form: Record<string, string>,
  context: RequestContext,
): Promise<IssuedTokens> {
  const { grant_type = "", client_id = "", client_secret, ...parameters } = form;
  const oauth = identityServer(origin, client_id, client_secret, context);
  return forLogin(origin, requestTokens(oauth, grant_type, parameters));
}

export async function signInWithBrowser(signIn: BrowserSignIn, context: RequestContext): Promise<IssuedTokens> {
  const { origin, clientId, scope, show } = signIn;
  const oauth = identityServer(origin, clientId, undefined, context);
  const listener = listenForRedirect(signIn.redirectUri);
  try {
    const { redirectUri } = listener;
    const { url, state, verifier } = await startAuthorization(oauth, { redirectUri, scope });
    const redirected = listener.receive(state, context.signal);
    show(url);
    return await forLogin(origin, exchangeCode(oauth, await redirected, { redirectUri, verifier }));
  } finally {
    await listener.close();
  }
}

function identityServer(origin: string, id: string, secret: string | undefined, context: RequestContext): OAuthContext {
  if (id === "") throw new Failure("invalid_argument", "--client-id is empty.", { reason: "MissingInput" });
  const endpoints = `${origin}/identity_/connect`;
  return {
    authority: { authorizationUrl: `${endpoints}/authorize`, tokenUrl: `${endpoints}/token` },
    client: { id, secret, authMethod: "client_secret_post" },
    fetch: tokenFetch(context),
    timeoutMs: Number.POSITIVE_INFINITY,
  };
}

/** Gives token requests the REST client's deadline and retries, and its wording for errors that are not OAuth's. */
function tokenFetch(context: RequestContext): Fetch {
  return async (url, { headers, body } = {}) => {
    const form = new URLSearchParams(String(body));
    const secrets = ["client_secret", "client_assertion", "refresh_token"].flatMap((name) => form.getAll(name));
    const request = { method: "POST", url: String(url), headers, body: String(form) };
    const reply = await sendRequest(networkFetch, request, { ...context, timeoutMs: 30_000, secrets });
    const { status, json, text } = reply;
    const isOAuthError = (status === 400 || status === 401) && isRecord(json) && typeof json.error === "string";
    if (!isOAuthError) readReply(reply, { method: "POST", evidence: "confirmed" });
    return new Response(text || null, { status });
  };
}

/** Puts the outcome of a grant in a login's terms. */
async function forLogin(origin: string, grant: Promise<Issued>): Promise<IssuedTokens> {
  try {
    const { access, askedAt, expiresAt, refresh } = (await grant).tokens;
    return { token: { value: access, issuedAt: askedAt, expiresAt }, refreshToken: refresh };
  } catch (error) {
    throw error instanceof OAuthError ? loginFailure(origin, error) : error;
  }
}

function loginFailure(origin: string, { reply: { status, error = "no code", description } }: OAuthError): Failure {
  if (status !== undefined && status < 400) {
    return new Failure("server_error", `${new URL(origin).host} answered with no access token.`, {
      instructions: "Check that --authority names a UiPath server.",
    });
  }
  const detail = description ? ` (${description})` : "";
  return new Failure("unauthenticated", `The identity server refused: ${error}${detail}.`, {
    instructions: advice[error] ?? "Check the application's settings, then log in again.",
    http: status === undefined ? undefined : { status, errorCode: error },
  });
}
