import { Failure } from "../diagnostics/failure.ts";
import type { AccessToken } from "./logins.ts";

/** What a UiPath access token says about its holder. Only the server can tell whether it is true. */
interface Claims {
  iss?: string;
  exp?: number;
  sub?: string;
  client_id?: string;
  /** The organization's id. */
  prt_id?: string;
  name?: string;
  preferred_username?: string;
  email?: string;
  first_name?: string;
  last_name?: string;
}

/** Undefined for a token that is no JWT, such as a personal access token or a hub's. */
export function claimsOf(token: string): Claims | undefined {
  try {
    return JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) ?? undefined;
  } catch {
    return undefined;
  }
}

export function identityIn(token: string): string | undefined {
  const claims = claimsOf(token);
  return claims?.email ?? claims?.preferred_username ?? claims?.name ?? claims?.client_id;
}

/** A token as a user pasted it. Errors name its `source`, and never quote the token. */
export function pastedToken(text: string, source: string): AccessToken {
  const value = text.trim().replace(/^bearer\s+/i, "");
  if (!/^[!#-&(-~]+$/.test(value)) {
    throw new Failure("invalid_argument", `${source} holds a space, a quote or another character that no token has.`, {
      instructions: "Copy the token again, with nothing around it.",
    });
  }
  const expiry = claimsOf(value)?.exp;
  return { value, expiresAt: typeof expiry === "number" ? expiry * 1000 : undefined };
}
