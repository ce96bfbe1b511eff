import { afterAll, beforeEach, describe, expect, test } from "bun:test";
import {
  exchangeCode,
  registerClient,
  requestTokens,
  revokeTokens,
  startAuthorization,
} from "../../src/oauth/client.ts";
import { OAuthRefusal } from "../../src/oauth/errors.ts";
import { startApi } from "../support/api.ts";

let answer: () => Response;
const provider = startApi(() => answer());
afterAll(() => provider[Symbol.dispose]());
beforeEach(() => replyWith({ access_token: "access" }));

/** Not labelled as JSON, as at some providers. */
function replyWith(body, init = {}) {
  answer = () => new Response(typeof body === "string" ? body : JSON.stringify(body), init);
}

const { url } = provider;
const endpoints = {
  authorizationUrl: `${url}/authorize?tenant=a`,
  tokenUrl: `${url}/token`,
  registrationUrl: `${url}/register`,
  revocationUrl: `${url}/revoke`,
};
const context = (client = {}, authority = {}) => ({
  fetch,
  authority: { ...endpoints, ...authority },
  client: { id: "app", ...client },
});
const refresh = async (given = context()) =>
  (await requestTokens(given, "refresh_token", { refresh_token: "old-refresh" })).tokens;
const thrownBy = (work: Promise<unknown>): any =>
  work.then(
    () => expect.unreachable(),
    (error) => error,
  );
const lastForm = () => Object.fromEntries(new URLSearchParams(provider.requests.at(-1)!.text));
const pending = { redirectUri: "http://localhost/callback", verifier: "the-verifier" };

describe("a token reply", () => {
  test.each([
    {},
    { token_type: "bot" },
    { token_type: null, scope: null, expires_in: null, refresh_token: null, id_token: null },
    { scope: ["read", "write"] },
    { refresh_token: "" },
    { expires_in: 0 },
    { expires_in: -1 },
    { expires_in: "never" },
    { id_token: "not.a.jwt" },
    { error: "ignored" },
  ])("with %j gives a token with no expiry, and keeps the refresh token", async (fields) => {
    replyWith({ access_token: "access", ...fields });
    const { serial: _, askedAt: __, ...tokens } = await refresh();
    expect(tokens).toEqual({ access: "access", refresh: "old-refresh" });
  });

  test("may be a 201, begin with a byte order mark, and give its lifetime as text", async () => {
    replyWith('\ufeff{"access_token":"access","refresh_token":"new","expires_in":"3600"}', { status: 201 });
    const { askedAt, expiresAt, renewAt, refresh: next } = await refresh();
    expect([next, expiresAt! - askedAt, renewAt! - askedAt]).toEqual(["new", 3_600_000, 3_540_000]);
  });

  test.each([
    [200, { error: "bad_refresh_token" }, true, "refused: bad_refresh_token."],
    [
      400,
      { error: "invalid_grant", error_description: "Not\nold-refresh." },
      true,
      "refused: invalid_grant: Not ****.",
    ],
    [401, { error: "invalid_client" }, true, "refused: invalid_client."],
    [400, { error: "slow_down" }, false, "gave no token: slow_down."],
    [403, { error: "blocked" }, false, "gave no token: blocked."],
    [503, { error: "invalid_grant" }, false, "gave no token: invalid_grant."],
    [400, "<html>", false, "gave no token: HTTP 400."],
    [200, { access_token: "two\nlines" }, false, "gave no token: HTTP 200."],
    [307, "", false, "gave no token: HTTP 307."],
  ])("of %d %j is a refusal: %p", async (status, body, isRefusal, message) => {
    replyWith(body, { status, headers: { "www-authenticate": 'Basic realm="a"', location: `${url}/elsewhere` } });
    const error = await thrownBy(refresh());
    expect([error instanceof OAuthRefusal, error.message]).toEqual([isRefusal, `The OAuth server ${message}`]);
    expect(provider.requests.at(-1)!.target).toBe("/token");
  });

  test("is capped in size and in time", async () => {
    replyWith({ access_token: "a".repeat(2 ** 20) });
    expect((await thrownBy(refresh())).code).toBe("too_large");
    answer = () => new Response(new ReadableStream({ start: (stream) => stream.enqueue("{") }));
    expect((await thrownBy(requestTokens({ ...context(), timeoutMs: 50 }, "client_credentials", {}))).code).toBe(
      "timeout",
    );
  });
});

const secret = "a-b_c.d~e f";
const basic = `Basic ${btoa("app:a-b_c.d~e%20f")}`;
test.each([
  [{}, undefined, null, { client_id: "app" }],
  [{ secret }, undefined, basic, {}],
  [{ secret }, ["client_secret_post"], null, { client_id: "app", client_secret: secret }],
  [{ secret }, ["private_key_jwt"], null, { client_id: "app", client_secret: secret }],
  [{ secret, authMethod: "client_secret_basic" }, ["client_secret_post"], basic, {}],
  [{ secret, authMethod: "none" }, undefined, null, { client_id: "app" }],
])("the client %j authenticates where the server offers %j", async (client, authMethods, header, fields) => {
  await refresh(context(client, { authMethods }));
  expect(provider.requests.at(-1)!.headers.get("authorization")).toBe(header);
  expect(lastForm()).toEqual({ grant_type: "refresh_token", refresh_token: "old-refresh", ...fields });
});

test.each([
  [200, {}, undefined],
  [201, { client_secret: null }, undefined],
  [201, { client_secret: "" }, undefined],
  [201, { client_secret: "hush" }, "hush"],
])("a registration may answer %d %j", async (status, fields, secret) => {
  replyWith({ client_id: "new", ...fields }, { status });
  expect(await registerClient(context(), pending)).toEqual({ id: "new", secret, authMethod: "none" });
});

test("a refused registration says why, and what to do", async () => {
  replyWith({ error: "invalid_redirect_uri" }, { status: 400 });
  const { message, details } = await thrownBy(registerClient(context(), pending));
  expect(message).toEndWith("as a client: invalid_redirect_uri.");
  expect(details.instructions).toContain(pending.redirectUri);
});

test("the authorization URL keeps its own query, and carries the verifier's hash", async () => {
  const started = await startAuthorization(context(), pending);
  expect(Object.fromEntries(started.url.searchParams)).toMatchObject({
    tenant: "a",
    state: started.state,
    code_challenge: Bun.CryptoHasher.hash("sha256", started.verifier, "base64url"),
  });
});

test.each(["code=one&code=two", "code=one&iss=unknown", "code=one&id_token=a&token=b&response=c", "code=one&error=a"])(
  "a redirect with %s is redeemed",
  async (query) => {
    await exchangeCode(context(), new URLSearchParams(query), pending);
    expect(lastForm()).toMatchObject({ grant_type: "authorization_code", code: "one", code_verifier: "the-verifier" });
  },
);

test("revoking sends the refresh token, whatever the server answers", async () => {
  const tokens = await refresh();
  replyWith("", { status: 204 });
  await revokeTokens(context(), tokens);
  expect([provider.requests.at(-1)!.target, lastForm().token]).toEqual(["/revoke", "old-refresh"]);
});
