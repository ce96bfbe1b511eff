import { createHash, randomBytes } from "node:crypto";
import type { Surroundings } from "./exchange.ts";
import { type Grant, refusal, requestToken } from "./identity.ts";
import { listenForRedirect } from "./redirect-listener.ts";

export interface BrowserSignIn {
  origin: string;
  clientId: string;
  scope: string;
  redirectUri: string;
  /** Gets the user to this page. */
  show(url: URL): void;
}

/** The authorization code flow with PKCE. */
export async function signInWithBrowser(signIn: BrowserSignIn, surroundings: Surroundings): Promise<Grant> {
  const { origin, clientId, scope, show } = signIn;
  const state = randomBytes(16).toString("base64url");
  const verifier = randomBytes(32).toString("base64url");
  const listener = listenForRedirect(signIn.redirectUri);
  try {
    const client = { client_id: clientId, redirect_uri: listener.redirectUri };
    const query = new URLSearchParams({
      ...client,
      response_type: "code",
      scope,
      state,
      code_challenge: createHash("sha256").update(verifier).digest("base64url"),
      code_challenge_method: "S256",
    });
    const redirected = listener.receive(state, surroundings.signal);
    show(new URL(`${origin}/identity_/connect/authorize?${query}`));
    const answer = await redirected;
    const code = answer.get("code");
    if (!code) throw refusal(answer.get("error") ?? "no code", answer.get("error_description"));
    return await requestToken(
      origin,
      { ...client, grant_type: "authorization_code", code, code_verifier: verifier },
      surroundings,
    );
  } finally {
    await listener.close();
  }
}
