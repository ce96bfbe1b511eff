import { expect, test } from "bun:test";
import { OAuthRefusal } from "../../src/oauth/errors.ts";
import { isKnownAlias, offlineParameters, repairTokenReply } from "../../src/oauth/quirks.ts";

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
