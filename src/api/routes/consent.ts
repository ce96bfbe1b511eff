import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { fields, text } from "../schema.ts";

/** What an MCP client asks of the person who is signed in. */
export interface ConsentRequest {
  /** Chosen by the client, and not verified. */
  clientName: string;
  /** The host that serves its metadata document. A client that registered itself has none. */
  publisher?: string;
  redirectUri: string;
  /** Whether that leads to a program on the person's own computer, and not to a web site. */
  isLocal: boolean;
  /** The URL that it asked for or, if it named none, every URL that the person may grant. */
  choices: { scope: string; title: string; url: string }[];
  expiresAt: string;
  /** The name of the token whose revocation would also end the grant. */
  endsWith?: string;
}

/** The query of the client's authorization request. */
const request = text(1, 8192);

const consent = { path: `${hubApi}/consent`, method: "POST", evidence: "hub", access: "signed-in" } as const;

export const consentRoutes = defineRoutes({
  read: { ...consent, method: "GET", query: v.object({ request }), reply: replyOf<ConsentRequest>() },
  /** `allow` is the scope of one of the choices; without it, the client is refused. The browser goes to `location`. */
  answer: {
    ...consent,
    body: fields({ request, allow: v.optional(v.string()) }),
    reply: replyOf<{ location: string }>(),
  },
});
