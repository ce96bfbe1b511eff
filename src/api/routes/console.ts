import { defineRoutes, hubApi, replyOf } from "../route.ts";

/** Below the hub's public URL. */
export const consolePath = "/console/";

/** Beside the console's page. POST trades a bearer credential for a session, and DELETE ends the session. */
export const sessionFile = "session";

/** A sign-in link holds its token under this name in the fragment, which no log or Referer sees. */
export const linkParameter = "sign-in";

/** The page that asks whether an MCP client may act for the person who is signed in. */
export const consentPage = "consent";

export const proofHeader = "x-uip-session";

export interface ConsoleSession {
  /** The page's half of the session's token, to send in `proofHeader`. The cookie holds the other half. */
  proof: string;
  organization: string;
  tenant: string;
}

export interface SignInLink {
  url: string;
  expiresAt: string;
}

export const consoleRoutes = defineRoutes({
  /** Signs a browser in as the caller, once. */
  createLink: {
    method: "POST",
    path: `${hubApi}/console/links`,
    evidence: "hub",
    access: "signed-in",
    status: 201,
    reply: replyOf<SignInLink>(),
  },
});
