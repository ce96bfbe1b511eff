import { afterEach, expect, setSystemTime, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { fromProblem } from "../../src/api/problem.ts";
import { mask } from "../../src/diagnostics/scrub.ts";
import { openSession } from "../../src/hub/access/console-sessions.ts";
import { callerWithToken } from "../../src/hub/access/tokens.ts";
import { handlePublic } from "../../src/hub/http/app.ts";
import { recordJob } from "../../src/hub/jobs/records.ts";
import { register } from "../../src/hub/oauth-server/clients.ts";
import { OAuthParameters } from "../../src/hub/oauth-server/errors.ts";
import { redeemCode } from "../../src/hub/oauth-server/grants.ts";
import { recheckPeople } from "../../src/hub/sso/recheck.ts";
import { ssoClient, startOpenIdProvider } from "../fixtures/openid-provider.ts";
import { onEachDatabase, Site } from "../support/hubs.ts";
import { failureOf } from "../support/members.ts";
import { RawOAuthClient } from "../support/oauth-client.ts";
import { routeTable as routes } from "../support/routes.ts";

afterEach(() => setSystemTime());

const skipMinutes = (minutes: number) => setSystemTime(Date.now() + minutes * 60_000);

/** Two hubs on one database, and their provider. A sign-in starts at the first and ends at the second. */
async function setUp(site: Site, settings = {}) {
  await using undo = new AsyncDisposableStack();
  undo.use(site);
  const [first, second] = [await site.open(), await site.open()];
  const send: any = second.send;
  const provider = undo.use(await startOpenIdProvider((await send(routes.sso.get, {})).redirectUri));
  const set = (more = {}) => send(routes.sso.set, { body: { issuer: provider.issuer, ...ssoClient, ...more } });
  await set(settings);
  provider.accounts.ada = { email: "ada@example.com", email_verified: true, groups: ["/devs", "others"] };

  const post = async ({ hub }: typeof first, path: string, body: object) => {
    const init = { method: "POST", headers: { host: "localhost" }, body: JSON.stringify(body) };
    const response = await handlePublic(hub, new Request(`http://localhost/sso/${path}`, init));
    if (!response.ok) throw fromProblem(await response.json());
    return response.json();
  };
  const start = () => post(first, "start", { terminal: { port: 50_000, machine: "Laptop" } });
  const begin = async (account = "ada") => {
    const { url, ticket } = await start();
    return { ticket, answer: await provider.answer(url, account) };
  };
  const finish = async (attempt: object): Promise<string> => (await post(second, "finish", attempt)).token;
  const held = undo.move();
  return {
    ...{ provider, send, set, start, begin, finish },
    folderKey: first.shared,
    signIn: async (account?: string) => finish(await begin(account)),
    async caller(token: string) {
      await first.hub.store.driver.catchUp?.();
      return callerWithToken(first.hub.store, "api", token);
    },
    as: first.as as any,
    hub: first.hub,
    db: first.hub.store.db,
    makeDue: () => first.hub.store.db.updateTable("identities").set({ check_at: new Date().toISOString() }).execute(),
    recheck: () => Promise.all([recheckPeople(first.hub), recheckPeople(second.hub)]),
    audit: async (action: string) => (await send(routes.audit.list, { query: { action } })).items,
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

onEachDatabase((newSite) => {
  test("a person has their provider's groups, loses one that is taken away, and loses everything when disabled", async () => {
    await using world = await setUp(await newSite());
    const { provider, send, folderKey, caller, recheck } = world;
    await send(routes.groups.create, { body: { name: "devs" } });
    await send(routes.groups.grant, { folderKey, params: { name: "devs", role: "editor" } });
    const token = await world.signIn();
    const made = (await world.as(token)(routes.tokens.create, { body: { name: "script" } })).token;
    expect(await caller(token)).toMatchObject({ userName: "ada@example.com", groups: [{ name: "devs" }] });
    expect((await caller(made)).roleIn(folderKey)).toBe("editor");

    provider.accounts.ada = { ...provider.accounts.ada, groups: ["Devs"] };
    await recheck();
    expect(provider.grants).toEqual(["authorization_code"]);
    await world.makeDue();
    await recheck();
    expect(provider.grants, "only one replica asks").toEqual(["authorization_code", "refresh_token"]);
    expect((await caller(token)).roleIn(folderKey)).toBeUndefined();
    expect(await world.audit("group.remove")).toMatchObject([
      { target: "devs", detail: "ada@example.com, by the provider" },
    ]);

    const { ada } = provider.accounts;
    delete provider.accounts.ada;
    await world.makeDue();
    await recheck();
    for (const one of [token, made]) expect((await failureOf(caller(one))).message).toContain("has not confirmed");
    expect((await failureOf(openSession(world.hub.store, made))).message).toContain("has not confirmed");
    expect(await world.audit("user.suspend")).toMatchObject([{ target: "ada@example.com" }]);

    provider.accounts.ada = ada!;
    await world.signIn();
    expect((await caller(made)).userName).toBe("ada@example.com");
  });

  test("a group's rule covers someone whose groups the provider keeps back, who gets none of its roles", async () => {
    await using world = await setUp(await newSite());
    const { provider, send, folderKey } = world;
    const { userName: user } = await world.caller(await world.signIn());
    await send(routes.users.grant, { folderKey, params: { name: user, role: "user" } });
    await send(routes.groups.create, { body: { name: "interns" } });
    await send(routes.groups.grant, { folderKey, params: { name: "interns", role: "editor" } });
    await send(routes.serverCreation.selfhosted, { folderKey, body: { name: "crm" } });
    const params = { slug: "crm" };
    await send(routes.rules.create, { folderKey, params, body: { tool: "erase", action: "deny", group: "interns" } });
    const checkWith = async (groups?: string[], faults = {}) => {
      provider.accounts.ada = { ...provider.accounts.ada, groups };
      Object.assign(provider.faults, { idToken: undefined, refused: undefined }, faults);
      await world.makeDue();
      await world.recheck();
      return send(routes.rules.check, { folderKey, params, query: { tool: "erase", user } });
    };

    expect((await checkWith(["interns"])).outcome).toBe("denied");
    const overage = await checkWith(undefined, { idToken: { _claim_names: { groups: "src1" } } });
    expect([overage.outcome, overage.reasons[1]]).toEqual(["denied", expect.stringContaining("did not list")]);
    expect((await world.caller(await world.signIn())).roleIn(folderKey)).toBe("user");
    expect((await checkWith(undefined)).outcome).toBe("allowed");
    expect((await checkWith(["interns"], { refused: /^\/me/ })).outcome).toBe("denied");
    expect((await checkWith(undefined, { idToken: null })).outcome).toBe("denied");
    expect((await checkWith(["staff"], { idToken: null })).outcome).toBe("allowed");
    const many = Array.from({ length: 1000 }, (_, index) => `team-${index}`);
    expect((await checkWith(many)).outcome).toBe("allowed");
    expect((await checkWith([...many, "interns"])).outcome).toBe("denied");
  });

  test("clearing lists and ends what came by the provider, and the same people come back with it", async () => {
    await using world = await setUp(await newSite());
    const { send, caller, folderKey } = world;
    await send(routes.groups.create, { body: { name: "devs" } });
    const token = await world.signIn();
    const { userId, userName: user } = await caller(token);
    await using other = await startOpenIdProvider("http://localhost/unused");
    expect((await failureOf(world.set({ issuer: other.issuer }))).code).toBe("conflict");
    expect((await send(routes.removals.sso, {})).removes).toEqual([
      { kind: "token", name: expect.stringMatching(/^login-laptop-/), owner: user },
      { kind: "membership", name: "devs", owner: user },
    ]);
    await send(routes.groups.grant, { folderKey, params: { name: "devs", role: "user" } });
    await send(routes.serverCreation.selfhosted, { folderKey, body: { name: "crm" } });
    const client = new RawOAuthClient(
      "",
      (register('{"redirect_uris":["http://127.0.0.1/callback"]}') as any).client_id,
    );
    const allowed = { request: client.request({}), allow: `mcp:${folderKey}/crm` };
    const { location } = await world.as(token)(routes.consent.answer, { body: allowed });
    await send(routes.sso.clear, {});
    const form = new URLSearchParams(`${new URL(location).search}&code_verifier=${client.verifier}`);
    expect((await failureOf(redeemCode(world.hub.store, {}, new OAuthParameters(form)))).message).toContain("unknown");
    expect((await failureOf(caller(token))).message).toContain("revoked");
    expect((await failureOf(world.start())).code).toBe("not_supported");
    const byHand = (await send(routes.tokens.create, { body: { name: "by hand", user } })).token;
    expect((await caller(byHand)).groups).toEqual([]);

    await world.set({ issuer: `${world.provider.issuer}/.well-known/openid-configuration` });
    expect((await failureOf(caller(byHand))).message).toContain("has not confirmed");
    expect((await caller(await world.signIn())).userId).toBe(userId);
  });
});

test("while the provider is down or the secret is wrong, access lasts an hour and the admin's goes on", async () => {
  await using world = await setUp(new Site());
  const { provider, send, caller, recheck } = world;
  await send(routes.groups.create, { body: { name: "devs" } });
  const [token, admins] = [await world.signIn(), (await send(routes.tokens.create, { body: { name: "own" } })).token];
  // The refresh token is replaced before the user info fails.
  for (const down of [/^\/me/, /./]) {
    provider.faults.down = down;
    skipMinutes(20);
    await recheck();
    expect((await caller(token)).groups).toHaveLength(1);
  }
  provider.faults.down = undefined;
  await world.set({ clientSecret: "mistyped" });
  await recheck();
  await caller(token);
  skipMinutes(21);
  expect((await failureOf(caller(token))).message).toContain("has not confirmed");
  expect((await caller(admins)).may("administer")).toBe(true);

  await world.set();
  expect(await world.set({ clientSecret: mask })).toMatchObject({ clientSecret: mask });
  await recheck();
  expect((await caller(token)).groups).toHaveLength(1);
  expect(
    JSON.stringify([await world.audit("sso"), await world.db.selectFrom("sso").selectAll().execute()]),
  ).not.toContain(ssoClient.clientSecret);
});

test("someone who has signed out is confirmed while their job runs, and a rule can still be checked for them", async () => {
  await using world = await setUp(new Site());
  const { provider, send, folderKey } = world;
  const ada = await world.caller(await world.signIn());
  const user = ada.userName;
  await send(routes.users.grant, { folderKey, params: { name: user, role: "user" } });
  await recordJob(world.hub.store, ada, { kind: "process", target_id: "any", name: "long", folder_key: folderKey });
  await send(routes.tokens.revoke, { params: { name: ada.tokenName }, query: { user } });
  await world.makeDue();
  await world.recheck();
  expect(provider.grants).toEqual(["authorization_code", "refresh_token"]);

  skipMinutes(61);
  await send(routes.serverCreation.selfhosted, { folderKey, body: { name: "crm" } });
  const check = await send(routes.rules.check, { folderKey, params: { slug: "crm" }, query: { tool: "read", user } });
  expect([check.outcome, check.reasons[0]]).toEqual(["denied", expect.stringContaining("has not confirmed")]);
});

test("a sign-in that is not as it should be is refused, recorded, and makes nobody", async () => {
  await using world = await setUp(new Site(), { allowedDomains: ["@Example.com"] });
  const { provider, begin, finish, signIn } = world;
  const refusals: string[] = [];
  const refuses = async (attempt: Promise<unknown>, words: string, code?: string) => {
    const failure = await failureOf(attempt);
    refusals.unshift(failure.message);
    expect(failure).toMatchObject({ message: expect.stringContaining(words), ...(code && { code }) });
  };
  const wrong: [object, string][] = [
    [{ nonce: "another" }, "nonce"],
    [{ aud: "another" }, '"aud"'],
    [{ aud: ["hub", "another"], azp: "another" }, "another client"],
    [{ iss: "http://localhost:1" }, '"iss"'],
    [{ exp: 1000 }, '"exp"'],
    [{ sub: "bob" }, "someone else"],
  ];
  for (const [idToken, words] of wrong) {
    provider.faults.idToken = idToken;
    await refuses(signIn(), words);
  }
  Object.assign(provider.faults, {
    idToken: undefined,
    key: generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey,
  });
  await refuses(signIn(), "signature");
  provider.faults.key = undefined;

  const [mine, theirs] = [await begin(), await begin()];
  await refuses(finish({ ...mine, answer: theirs.answer }), "not started here");
  await refuses(finish({ ...mine, ticket: "made up" }), "not started here");
  const answerWith = (name: string, value: string) =>
    String(new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(mine.answer)), [name]: value }));
  await refuses(
    finish({ ...mine, answer: answerWith("code", new URLSearchParams(theirs.answer).get("code")!) }),
    "invalid_grant",
  );
  await refuses(finish({ ...mine, answer: answerWith("iss", "http://localhost:1") }), "was begun at");
  await refuses(signIn("cancel"), "access_denied", "unauthenticated");
  const outsiders: [object, string][] = [
    [{ email: "eve@example.com" }, "not verified"],
    [{ email: "eve@notexample.com", email_verified: true }, "not in a domain"],
    [{}, "no email"],
  ];
  for (const [claims, words] of outsiders) {
    provider.accounts.eve = claims;
    await refuses(signIn("eve"), words);
  }
  expect(await world.send(routes.users.list, {})).toHaveLength(1);

  await finish(mine);
  await refuses(finish(mine), "invalid_grant");
  const late = await begin();
  skipMinutes(16);
  await refuses(finish(late), "15 minutes");
  expect((await world.audit("sign-in.refuse")).map(({ detail }) => detail)).toEqual(refusals);
});

test("nobody becomes an existing user by a name or an address, and a narrower domain holds for those signed in", async () => {
  await using world = await setUp(new Site());
  const { provider, send, caller } = world;
  await send(routes.users.create, { body: { name: "Ada@example.com", isAdmin: true } });
  const [{ id }] = await send(routes.users.list, {});
  const people: [object, string][] = [
    [provider.accounts.ada!, "ada@example.com-2"],
    [{ preferred_username: "admin" }, "admin-2"],
    [{ email: "boss@example.com" }, "boss"],
    [{ preferred_username: id }, "user"],
    [{ preferred_username: "\u202e<b>Zoë\u0000", groups: "devs" }, "b_Zoë_"],
  ];
  const tokens: string[] = [];
  for (const [index, [claims, name]] of people.entries()) {
    provider.accounts[`person-${index}`] = claims;
    tokens.push(await world.signIn(`person-${index}`));
    const person = await caller(tokens.at(-1)!);
    expect([person.userName, person.roleIn(world.folderKey)]).toEqual([name, undefined]);
  }
  await send(routes.groups.create, { body: { name: "later", claim: "devs" } });
  expect((await caller(tokens[4]!)).groups).toMatchObject([{ name: "later" }]);

  await world.set({ allowedDomains: ["example.com"] });
  await world.recheck();
  const outcomes = await Promise.allSettled(tokens.map(caller));
  expect(outcomes.map(({ status }) => status === "fulfilled")).toEqual([true, false, false, false, false]);
});

test("strangers are bounded in size, rows and rate", async () => {
  await using world = await setUp(new Site());
  const { db, provider } = world;
  expect((await failureOf(world.finish({ ticket: "x".repeat(100_000), answer: "" }))).code).toBe("too_large");
  const ids = Array.from({ length: 500 }, (_, index) => `stranger-${index}`);
  await db
    .insertInto("users")
    .values(ids.map((id) => ({ id, name: id, name_key: id, is_admin: 0, created_at: "" })))
    .execute();
  await db
    .insertInto("identities")
    .values(ids.map((id) => ({ id, issuer: provider.issuer, subject: id, sealed: "" })))
    .execute();
  expect((await failureOf(world.signIn())).message).toContain("limit of 500");
  await world.send(routes.groups.create, { body: { name: "devs" } });
  const token = await world.signIn();
  const asAda = world.as(token);
  const links = await Promise.allSettled(Array.from({ length: 30 }, () => asAda(routes.console.createLink, {})));
  expect(links.filter(({ status }) => status === "rejected")).toMatchObject([{ reason: { code: "rate_limited" } }, {}]);
  expect((await failureOf(openSession(world.hub.store, token))).code).toBe("rate_limited");

  const codes = new Set<string>();
  for (let count = 0; count < 240; count++) codes.add((await failureOf(world.finish({ ticket: "", answer: "" }))).code);
  expect([...codes]).toEqual(["unauthenticated", "rate_limited"]);
  expect(await world.audit("sign-in.refuse")).toHaveLength(30);
});
