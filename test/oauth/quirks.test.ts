import { expect, test } from "bun:test";
import { OAuthRefusal } from "../../src/oauth/errors.ts";
import {
  hasVerifiedEmail,
  isKnownAlias,
  issuersOf,
  offlineParameters,
  repairTokenReply,
  signInParameters,
  subjectOf,
} from "../../src/oauth/quirks.ts";

const repaired = async (body) => repairTokenReply({ ok: true, status: 200, headers: new Headers(), body }, []).json();

test.each([
  ["https://accounts.google.com/", "https://accounts.google.com", true],
  ["https://login.example/common/v2.0", "https://login.example/{tenantid}/v2.0", true],
  ["https://login.example/organizations/v2.0", "https://other.example/{tenantid}/v2.0", false],
  ["https://login.example/", "https://login.example", false],
])("the issuer %s may state %s: %p", (named, stated, isAlias) => {
  expect(isKnownAlias(named, stated)).toBe(isAlias);
});

test.each([
  [
    "https://accounts.google.com/auth",
    "email offline_access",
    { access_type: "offline", prompt: "consent", scope: "email" },
  ],
  ["https://www.dropbox.com/oauth2/authorize", "files", { token_access_type: "offline" }],
  ["https://notdropbox.com/authorize", "files", {}],
  ["https://login.example/authorize", "a offline_access", { prompt: "consent" }],
])("%s is asked for a refresh token in its own way", (url, scope, parameters) => {
  expect(offlineParameters(url, scope)).toEqual(parameters);
});

test("Slack's user token is read from under authed_user, and its outages are not refusals", async () => {
  const user = { access_token: "user", refresh_token: "again", expires_in: 60 };
  expect(await repaired({ access_token: "bot", refresh_token: "bot's", authed_user: user })).toMatchObject(user);
  expect(await repaired({ access_token: "bot", authed_user: { id: "U1" } })).toMatchObject({ access_token: "bot" });
  expect(await repaired({ error: "invalid_refresh_token" }).catch((error) => error)).toBeInstanceOf(OAuthRefusal);
  expect(await repaired({ error: "ratelimited" }).catch((error) => error)).not.toBeInstanceOf(OAuthRefusal);
});

test("single sign-on allows for what Entra, Google and Cognito send", () => {
  const [entra, google, other] = [
    "https://login.microsoftonline.com/t/v2.0",
    "https://accounts.google.com",
    "https://id.test",
  ];
  const ids = { sub: "for this application", oid: "for all" };
  expect([subjectOf(entra, ids), subjectOf(other, ids)]).toEqual(["for all", "for this application"]);
  expect([issuersOf(google), issuersOf(other)]).toEqual([[google, "accounts.google.com"], [other]]);
  const scope = "openid offline_access";
  expect([entra, google, other].map((url) => signInParameters(url, scope))).toEqual([
    {},
    { access_type: "offline", prompt: "consent", scope: "openid" },
    { prompt: "consent" },
  ]);
  const cases: [string, object, boolean][] = [
    [other, { email_verified: "true" }, true],
    [other, { email_verified: "false" }, false],
    [other, { xms_edov: true }, false],
    [entra, {}, false],
    [entra, { xms_edov: true }, true],
    [google, { email_verified: true }, false],
    [google, { email_verified: true, hd: "example.com" }, true],
  ];
  for (const [issuer, claims, isVerified] of cases) {
    expect(hasVerifiedEmail(issuer, { email: "ada@example.com", ...claims }), issuer + JSON.stringify(claims)).toBe(
      isVerified,
    );
  }
});
