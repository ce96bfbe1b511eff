import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { fields, text } from "../schema.ts";

/** Served with no token, below the hub's public URL. */
export const ssoPaths = {
  /** GET gives an `SsoOffer`. */
  offer: "/sso",
  /** POST takes `ssoStart`, and gives a `StartedSso`. */
  start: "/sso/start",
  /** Where the provider sends the browser, which is passed on to the console or the terminal that started. */
  callback: "/sso/callback",
  /** POST takes `ssoFinish`, and gives a console session or a terminal's `{ token }`. */
  finish: "/sso/finish",
} as const;

/** The console's fragment holds the provider's answer under this name. */
export const answerParameter = "sso";

/** Where a terminal listens for the provider's answer. */
export function terminalRedirectUri(port: number): string {
  return `http://127.0.0.1:${port}/sso`;
}

export interface SsoOffer {
  /** The provider's host. Absent while single sign-on is off. */
  provider?: string;
  /** The console at the hub's public URL, which is where a sign-in ends. */
  consoleUrl: string;
}

export const ssoStart = fields({
  /** Absent for the console. */
  terminal: v.optional(
    fields({ port: v.pipe(v.number(), v.integer(), v.minValue(1024), v.maxValue(65_535)), machine: text(0, 255) }),
  ),
});

export interface StartedSso {
  url: string;
  state: string;
  /** Only its holder can finish this sign-in. */
  ticket: string;
}

/** `answer` is the query that the provider sent. */
export const ssoFinish = fields({ ticket: v.string(), answer: v.string() });

const trimmed = (max: number): v.GenericSchema<string> => v.pipe(v.string(), v.trim(), text(1, max));

const domain = v.pipe(
  trimmed(253),
  v.transform((typed) => typed.replace(/^@/, "").toLowerCase()),
  v.regex(/^[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)*$/u, "must be a domain, such as example.com."),
);

const ssoSettings = fields({
  issuer: v.pipe(trimmed(500), v.url("must be a URL, such as https://login.example.com.")),
  clientId: trimmed(500),
  /** `****` keeps the stored one. */
  clientSecret: v.optional(text(1, 2000)),
  groupsClaim: v.optional(trimmed(200), "groups"),
  allowedDomains: v.optional(v.pipe(v.array(domain), v.maxLength(100, "must have at most 100 domains.")), []),
  /** Scopes to ask for besides the usual ones. */
  scope: v.optional(trimmed(500)),
});

export type SsoSettings = v.InferOutput<typeof ssoSettings>;

export interface SsoStatus extends Partial<SsoSettings> {
  isOn: boolean;
  /** To register at the provider. */
  redirectUri: string;
  warnings?: string[];
}

const route = { path: `${hubApi}/sso`, evidence: "hub", access: "admin", reply: replyOf<SsoStatus>() } as const;

export const ssoRoutes = defineRoutes({
  get: { ...route, method: "GET" },
  /** Reads the provider's metadata first, and changes nothing if that fails. */
  set: { ...route, method: "PUT", body: ssoSettings },
  clear: { ...route, method: "DELETE" },
});
