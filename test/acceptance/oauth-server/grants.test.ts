import { Database } from "bun:sqlite";
import { afterAll, expect, test } from "bun:test";
import type { Route } from "../../../src/api/route.ts";
import { hubPaths } from "../../../src/hub/store/paths.ts";
import { startCluster } from "../../support/cluster.ts";
import { RawClient, startGateway } from "../../support/gateway.ts";
import { withPostgres } from "../../support/hubs.ts";
import { RawOAuthClient } from "../../support/oauth-client.ts";
import { reservePort } from "../../support/ports.ts";
import { restClient } from "../../support/rest.ts";
import { routeTable as routes } from "../../support/routes.ts";
import { Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
afterAll(() => gateway[Symbol.asyncDispose]());

const { machine, token: admin } = gateway;
const hub = gateway.hub.url;
const rest = restClient(hub, admin);
const folderKey = (await rest.data(routes.folders.list)).value[0].Key;
const platform = async (name: string): Promise<string> => {
  const body = { server: { name, serviceName: "orchestrator" }, useAllTools: true };
  return (await rest.data(routes.serverCreation.platform!, { folderKey, body })).mcpUrl;
};
const [url, otherUrl] = [await platform("one"), await platform("other")];
const client = await RawOAuthClient.register(hub);

const statusAt = async (at: string, token: string) => (await RawClient.modern(at, token).send("tools/list")).status;
const get = (path: string, token: string) => fetch(hub + path, { headers: { authorization: `Bearer ${token}` } });

async function member(name: string, expiresIn?: string): Promise<string> {
  await rest.data(routes.users.create, { body: { name } });
  await rest.data(routes.users.grant, { folderKey, params: { name, role: "user" } });
  return (await rest.data(routes.tokens.create, { body: { name: "given", user: name, expiresIn } })).token;
}

function inDatabase(statement: string) {
  using database = new Database(hubPaths(machine.home).database);
  database.run("pragma busy_timeout = 5000");
  return database.query(statement).all();
}

const lastAudited = () => inDatabase("select action, detail from audit order by position desc limit 1");

test("a 401 leads to metadata that repeats the URL as it was typed, whether or not a server is there", async () => {
  for (const typed of [url, `${url}/`, url.replace("127.0.0.1", "localhost"), url.replace(/one$/, "Absent")]) {
    const challenge = (await fetch(typed, { method: "POST", body: "{}" })).headers.get("www-authenticate")!;
    const metadata = await (await fetch(/resource_metadata="(.+?)"/.exec(challenge)![1]!)).json();
    expect(metadata).toMatchObject({ resource: typed, authorization_servers: [hub] });
    expect(challenge).toEndWith(`scope="${metadata.scopes_supported[0]}"`);
  }
  const origin = "https://inspector.example";
  const fromPage = await fetch(`${hub}/.well-known/oauth-authorization-server`, { headers: { origin } });
  expect(fromPage.headers.get("access-control-allow-origin")).toBe(origin);
  expect((await fetch(url, { headers: { origin } })).status).toBe(403);
});

test.each([
  ["Claude", ["https://claude.ai/api/mcp/auth_callback"], undefined],
  ["Claude Code", ["http://localhost/callback"], "http://127.0.0.1:53211/callback"],
  ["ChatGPT", ["https://chatgpt.com/connector/oauth/abc"], undefined],
  ["VS Code", ["https://vscode.dev/redirect", "http://127.0.0.1:33418"], "http://127.0.0.1:50001/"],
  ["Cursor", ["cursor://anysphere.cursor-mcp/oauth/callback", "http://localhost:8787/callback"], undefined],
  ["Codex", ["http://127.0.0.1:41000/callback/x1"], "http://127.0.0.1:41002/callback/x1"],
])("%s signs in with its own kind of redirect", async (client_name, redirect_uris, used) => {
  const extras = { grant_types: ["authorization_code", "implicit"], token_endpoint_auth_method: "private_key_jwt" };
  const { id, redirect } = await RawOAuthClient.register(hub, { client_name, redirect_uris, ...extras });
  const own = new RawOAuthClient(hub, id, used ?? redirect);
  expect((await own.authorize({ resource: url })).headers.get("location")).toStartWith(`${hub}/console/#/consent?`);
  const back = await own.consent(admin, { resource: url, state: "a b&c", scope: "openid offline_access" });
  expect(back.href).toStartWith(`${own.redirect}?`);
  expect([back.searchParams.get("state"), back.searchParams.get("iss")]).toEqual(["a b&c", hub]);
  expect(await statusAt(url, (await own.redeem(back.searchParams.get("code")!)).access_token)).toBe(200);
});

test("a client that names only the hub gets the URL in its scope, or the one that the user picks", async () => {
  const choices = async (fields: Record<string, string>) =>
    (await rest.data(routes.consent.read, { query: { request: client.request(fields) } })).choices.map(
      (one: any) => one.url,
    );
  expect(await choices({ resource: `${hub}/`, scope: `mcp:${folderKey}/other` })).toEqual([otherUrl]);
  expect((await choices({})).sort()).toEqual([url.replace(/\/one$/, ""), url, otherUrl]);
  const body = { request: client.request({ resource: url }), allow: `mcp:${folderKey}/other` };
  expect((await rest.send(routes.consent.answer, { body })).status).toBe(400);
});

test("a faulty authorization request is shown, and sent nowhere", async () => {
  for (const [fault, words] of [
    [{ redirect_uri: "https://elsewhere.example/callback" }, "redirect_uri"],
    [{ redirect_uri: "http://127.0.0.1/callback/more" }, "redirect_uri"],
    [{ redirect_uri: "http://127.0.0.1.example/callback" }, "redirect_uri"],
    [{ code_challenge: undefined }, "PKCE"],
    [{ code_challenge_method: "plain" }, "PKCE"],
    [{ response_type: "token" }, "response_type"],
    [{ client_id: "someone" }, "client_id"],
    [{ resource: url.replace(hub, "https://elsewhere.example") }, "not an MCP URL"],
    [{ resource: `${hub}/local/default/hub_/api` }, "not an MCP URL"],
  ] as const) {
    const response = await client.authorize({ resource: url, ...fault });
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(words)]);
    const body = { request: client.request({ resource: url, ...fault }), allow: `mcp:${folderKey}/one` };
    expect((await rest.send(routes.consent.answer, { body })).status).toBe(400);
  }
  for (const uri of ["javascript:alert(1)", "http://lan.example/cb", "https://a.example/#x", "no url"])
    expect((await RawOAuthClient.register(hub, { redirect_uris: [uri] })).registered.error).toBe(
      "invalid_redirect_uri",
    );
});

test("a code needs its verifier, redirect, client and resource, and works once", async () => {
  const code = await client.code(admin, url);
  for (const fault of [
    { code_verifier: "x".repeat(43) },
    { redirect_uri: "http://127.0.0.1:1/callback" },
    { client_id: (await RawOAuthClient.register(hub)).id },
    { resource: otherUrl },
    { code: "unknown" },
  ])
    expect(await client.redeem(code, fault)).toMatchObject({ status: 400, error: "invalid_grant" });
  const { access_token } = await client.redeem(code, { resource: url });
  expect(await statusAt(url, access_token)).toBe(200);
  expect((await client.redeem(code)).error).toBe("invalid_grant");
  expect(await statusAt(url, access_token)).toBe(401);
  expect(inDatabase("select action from audit where user_name = 'admin' order by position desc limit 7")).toEqual(
    ["client.revoke", "client.sign-in", ...Array(4).fill("sign-in.refuse"), "client.allow"].map((action) => ({
      action,
    })),
  );
});

test("codes and access tokens expire, and a refresh gets past that", async () => {
  const [code, tokens] = [await client.code(admin, url), await client.signIn(admin, url)];
  for (const table of ["oauth_codes", "oauth_access_tokens"])
    inDatabase(`update ${table} set expires_at = '2020-01-01T00:00:00.000Z'`);
  expect((await client.redeem(code)).error).toBe("invalid_grant");
  expect(await statusAt(url, tokens.access_token)).toBe(401);
  expect(await statusAt(url, (await client.refresh(tokens.refresh_token)).access_token)).toBe(200);
});

test("a client that asked for a secret must show it, in either way", async () => {
  const own = await RawOAuthClient.register(hub, { token_endpoint_auth_method: "client_secret_post" });
  const { client_secret } = own.registered;
  const code = await own.code(admin, url);
  expect((await own.redeem(code, { client_id: undefined })).error).toBe("invalid_client");
  const { refresh_token } = await own.redeem(code, { client_secret });
  const basic = (secret: string) =>
    own.post(
      `${hub}/oauth/token`,
      { grant_type: "refresh_token", refresh_token, client_id: undefined },
      { authorization: `Basic ${btoa(`${own.id}:${secret}`)}` },
    );
  expect([(await basic("wrong")).status, (await basic(client_secret)).status]).toEqual([401, 200]);
});

test("a refresh token rotates, works until its successor is used, and leaves a session open", async () => {
  const first = await client.signIn(admin, url);
  const session = await RawClient.legacy(url, first.access_token);
  const second = await client.refresh(first.refresh_token);
  expect(second.refresh_token).not.toBe(first.refresh_token);
  expect((await client.refresh(first.refresh_token)).refresh_token).toBe(second.refresh_token);
  expect((await client.refresh(second.refresh_token, { resource: otherUrl })).error).toBe("invalid_grant");
  const third = await client.refresh(second.refresh_token);
  expect((await client.refresh(first.refresh_token)).error).toBe("invalid_grant");
  expect(lastAudited()).toEqual([{ action: "sign-in.refuse", detail: expect.stringContaining("replaced") }]);
  session.headers.authorization = `Bearer ${third.access_token}`;
  expect((await session.request("tools/list")).result.tools).not.toBeEmpty();
  expect(await statusAt(url, third.refresh_token)).toBe(401);
  expect(JSON.stringify(inDatabase("select * from oauth_grants, oauth_access_tokens"))).not.toMatch(/uip[ar]_/);

  await client.post(`${hub}/oauth/revoke`, { token: third.access_token });
  expect((await client.refresh(third.refresh_token)).error).toBe("invalid_grant");
});

test("an old refresh token ends a web site's grant, and not its other devices'", async () => {
  const site = await RawOAuthClient.register(hub, { redirect_uris: ["https://site.example/callback"] });
  const [first, otherDevice] = [await site.signIn(admin, url), await site.signIn(admin, url)];
  const third = await site.refresh((await site.refresh(first.refresh_token)).refresh_token);
  await site.refresh("uipr_unknown.token");
  expect(await statusAt(url, third.access_token)).toBe(200);
  expect((await site.refresh(first.refresh_token)).error).toBe("invalid_grant");
  expect(lastAudited()).toMatchObject([{ action: "client.revoke" }]);
  expect([await statusAt(url, third.access_token), await statusAt(url, otherDevice.access_token)]).toEqual([401, 200]);
});

test("a server that takes a deleted one's slug does not inherit its tokens, grants or codes", async () => {
  const at = await platform("Brief");
  const { token } = await machine.data("hub token create brief --server brief");
  const [{ access_token }, code] = [await client.signIn(admin, at), await client.code(admin, at)];
  const kept = await client.signIn(admin, url);
  expect((await machine.run("agenthub mcp delete brief")).envelope.Message).toContain("admin's token 'brief'");
  await machine.data("agenthub mcp delete brief --yes");
  await platform("Brief");
  expect([await statusAt(at, token), await statusAt(at, access_token)]).toEqual([401, 401]);
  expect((await client.redeem(code)).error).toBe("invalid_grant");
  expect(await statusAt(url, kept.access_token)).toBe(200);
});

test("a grant for a toolset or a folder reaches that URL alone, while its user's group has the role", async () => {
  const create = "agenthub toolset create few --include one";
  const [fewUrl, folderUrl] = [(await machine.data(create)).mcpUrl, url.replace(/\/one$/, "")];
  await rest.data(routes.users.create, { body: { name: "bo" } });
  await rest.data(routes.groups.create, { body: { name: "team" } });
  await rest.data(routes.groups.grant, { folderKey, params: { name: "team", role: "user" } });
  await rest.data(routes.groups.add, { params: { name: "team", user: "bo" } });
  const { token } = await rest.data(routes.tokens.create, { body: { name: "given", user: "bo" } });
  const few = (await client.signIn(token, fewUrl)).access_token;
  const folder = (await client.signIn(token, folderUrl)).access_token;
  const statuses = (as: string) => Promise.all([fewUrl, folderUrl, url].map((at) => statusAt(at, as)));
  expect(await statuses(few)).toEqual([200, 401, 401]);
  expect(await statuses(folder)).toEqual([401, 200, 401]);
  const call = (name: string) => RawClient.modern(fewUrl, few).request("tools/call", { name, arguments: {} });
  expect((await call("one_Folders_Get")).result.structuredContent.value).toHaveLength(1);
  expect((await call("other_Folders_Get")).error.message).toContain("Unknown tool");

  expect((await machine.run("agenthub toolset delete few")).envelope.Message).toMatch(/also removes \w+'s token/);
  await machine.data("agenthub toolset delete few --yes");
  await machine.data(create);
  expect(await statusAt(fewUrl, few)).toBe(401);

  const { ended } = await (await RawClient.legacy(folderUrl, folder)).listen();
  await rest.data(routes.groups.remove, { params: { name: "team", user: "bo" } });
  await ended;
  expect(await statusAt(folderUrl, folder)).toBe(403);
});

const limited = {
  "a grant": async () => (await client.signIn(admin, url)).access_token,
  "a token made with --server": async () => (await machine.data("hub token create bot --server ONE")).token,
};

test.each(Object.entries(limited))("%s of an admin reaches its URL and nothing else", async (title, make) => {
  const token = await make();
  expect([await statusAt(url, token), await statusAt(otherUrl, token)]).toEqual([200, 401]);
  const params = new Proxy({}, { get: () => "x" });
  for (const route of Object.values(routes).flatMap((table) => Object.values<Route>(table)))
    expect((await restClient(hub, token).send(route, { folderKey, params })).status, route.path).toBe(401);
  for (const path of ["/metrics", `/local/default/agenthub_/a2a/remote/${folderKey}/one`])
    expect((await get(path, token)).status).toBe(401);
  const headers = { authorization: `Bearer ${token}` };
  expect((await fetch(`${hub}/console/session`, { method: "POST", headers })).status).toBe(401);

  // The server's tools are REST routes. They work in its own folder alone.
  const elsewhere = (await rest.data(routes.folders.create, { body: { DisplayName: title.replaceAll("-", "") } })).Key;
  const call = async (as: string, name: string, args = {}) =>
    (await RawClient.modern(url, as).request("tools/call", { name, arguments: args })).result;
  expect((await call(token, "Folders_Get")).structuredContent.value.map(({ Key }: any) => Key)).toEqual([folderKey]);
  expect((await call(token, "Assets_Get")).isError).toBeFalsy();
  expect((await call(admin, "Assets_Get", { folderKey: elsewhere })).isError).toBeFalsy();
  expect((await call(token, "Assets_Get", { folderKey: elsewhere })).isError).toBeTrue();
});

test("a token made with --metrics reads them and nothing else, also once it is rotated", async () => {
  await machine.data("hub token create prometheus --metrics");
  const { token, goodFor } = await machine.data("hub token rotate prometheus");
  expect(goodFor).toBe("/metrics");
  const statuses = [(await get("/metrics", token)).status, (await restClient(hub, token).send(routes.hub.me)).status];
  expect([...statuses, await statusAt(url, token)]).toEqual([200, 401, 401]);
  const refusal = async (flags: string) => (await machine.run(`hub token create no ${flags}`)).envelope.Message;
  await member("eve");
  expect(await refusal("--metrics --user eve")).toContain("eve is not one");
  expect(await refusal("--server none")).toContain("no MCP server 'none'");
  expect(await refusal("--folder-path Shared")).toContain("does not limit");
});

test("grants are listed and revoked like tokens, and end with the role or the token behind them", async () => {
  const given = await member("ana", "2d");
  const [laptop, desktop] = [await client.signIn(given, url), await client.signIn(given, url)];
  const listed = await restClient(hub, given).data(routes.tokens.list);
  const { expiresAt } = listed.find(({ name }: any) => name === "given");
  const grant = { goodFor: "one in Shared", madeWith: "given", expiresAt, client: { redirectUri: client.redirect } };
  expect(listed.filter((token: any) => token.client)).toMatchObject([
    { name: "Raw", ...grant },
    { name: "Raw 2", ...grant },
  ]);

  const { ended } = await (await RawClient.legacy(url, laptop.access_token)).listen();
  await machine.data("hub token revoke Raw --user ana");
  await ended;
  expect([await statusAt(url, laptop.access_token), await statusAt(url, desktop.access_token)]).toEqual([401, 200]);
  expect((await client.refresh(laptop.refresh_token)).error).toBe("invalid_grant");

  const named = (name: string) => ({ params: { name }, query: { user: "ana" } });
  expect((await rest.send(routes.tokens.rotate, named("Raw 2"))).status).toBe(409);
  const { token: rotated } = await rest.data(routes.tokens.rotate, named("given"));
  await rest.data(routes.users.revoke, { folderKey, params: { name: "ana", role: "user" } });
  expect(await statusAt(url, desktop.access_token)).toBe(403);
  await expect(client.code(rotated, url)).rejects.toThrow("needs the user role");
  expect((await rest.data(routes.removals.token, named("given"))).removes).toMatchObject([{ name: "Raw 2" }]);
  await rest.data(routes.tokens.revoke, named("given"));
  expect(await statusAt(url, desktop.access_token)).toBe(401);
});

test("a stranger is bounded in size and rate, and adds no row", async () => {
  const rows = () =>
    inDatabase("select total(n) from (select count(*) n from tokens union all select count(*) from oauth_codes)");
  const before = rows();
  const register = (from: string, body = '{"redirect_uris":["app://back"]}') =>
    fetch(`${hub}/oauth/register`, { method: "POST", body, headers: { "x-forwarded-for": from } });
  expect((await register("b", " ".repeat(20_000))).status).toBe(413);
  expect((await register("b", "[")).status).toBe(400);
  for (let count = 0; count < 120; count++) expect((await register("a")).status).toBe(201);
  const refused = await register("a");
  expect([refused.status, refused.headers.get("retry-after"), (await register("b")).status]).toEqual([429, "60", 201]);
  expect((await client.authorize({ resource: url })).status).toBe(302);
  expect(rows()).toEqual(before);
});

test("install --url writes the URL alone, in place of a command", async () => {
  const install = "agenthub mcp install one --config-file mcp.json --client";
  await machine.data(`${install} cursor`);
  await machine.data(`${install} cursor --url --force`);
  expect(await Bun.file(`${machine.directory}/mcp.json`).json()).toEqual({ mcpServers: { one: { url } } });
  await machine.write("mcp.json", JSON.stringify({ mcpServers: { one: { command: "x", env: { KEY: "mine" } } } }));
  expect((await machine.run(`${install} cursor --url --force`)).envelope.Message).toContain("removes env");
  expect((await machine.run(`${install} claude-desktop --url`)).envelope.Instructions).toContain(url);
});

test("a public URL with a path is part of the issuer and of each resource", async () => {
  await using behindProxy = await Machine.withHub();
  const [port, root] = [reservePort(), "https://hub.example/tools"];
  await behindProxy.serve(`--port ${port} --public-url ${root}`);
  const direct = `http://127.0.0.1:${port}`;
  const { token } = await behindProxy.data("hub token create tests");
  const { mcpUrl } = await behindProxy.data("agenthub mcp create uipath --name one");
  const path = mcpUrl.slice(root.length);
  for (const suffix of [path, `/tools${path}`]) {
    const metadata = await (await fetch(`${direct}/.well-known/oauth-protected-resource${suffix}`)).json();
    expect(metadata).toMatchObject({ resource: mcpUrl, authorization_servers: [root] });
  }
  const { access_token } = await (await RawOAuthClient.register(direct)).signIn(token, mcpUrl);
  expect(await statusAt(direct + path, access_token)).toBe(200);
});

withPostgres("two replicas", (postgres) => {
  test("share a sign-in: a code works once, parallel refreshes all succeed, and revoking reaches both", async () => {
    await using cluster = await startCluster(await postgres().createDatabase(), 2);
    const mcpUrl = await cluster.registerEcho();
    const hubs = [0, 1].map((index) => cluster.replica(index).url);
    const statuses = (token: string) =>
      Promise.all(hubs.map((one) => statusAt(mcpUrl.replace(cluster.url, one), token)));
    const own = await RawOAuthClient.register(cluster.url);

    const code = await own.code(cluster.token, mcpUrl);
    const raced = await Promise.all(hubs.map((one) => own.redeem(code, {}, one)));
    expect(raced.map(({ status }) => status).sort()).toEqual([200, 400]);

    const { refresh_token } = await own.signIn(cluster.token, mcpUrl);
    const all = await Promise.all(
      Array.from({ length: 30 }, (_, index) => own.refresh(refresh_token, {}, hubs[index % 2])),
    );
    expect(new Set(all.map((reply) => `${reply.status} ${reply.refresh_token}`))).toEqual(
      new Set([`200 ${all[0].refresh_token}`]),
    );
    for (const token of new Set(all.map((reply) => reply.access_token)))
      expect(await statuses(token)).toEqual([200, 200]);

    await cluster.rest.data(routes.tokens.revoke, { params: { name: "Raw" } });
    await until(async () => (await statuses(all[0].access_token)).every((status) => status === 401));
  });
});

test("a sign-in to a toolset's or a folder's URL is good there, and not at a member's", async () => {
  const { mcpUrl } = await rest.data(routes.toolsets.create, { folderKey, body: { slug: "set", include: ["one"] } });
  for (const resource of [mcpUrl, url.replace(/\/one$/, "")]) {
    const code = (await client.consent(admin, { resource })).searchParams.get("code")!;
    const { access_token } = await client.redeem(code);
    const caller = RawClient.modern(resource, access_token);
    const [found] = (await caller.call("search_tools", { query: "list folders" })).tools;
    const { result } = await caller.request("tools/call", { name: found.name, arguments: {} });
    expect(result.isError).toBeFalsy();
    expect(await statusAt(url, access_token)).toBe(401);
  }
});
