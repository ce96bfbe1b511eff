import { describe, expect, spyOn, test } from "bun:test";
import { agentRoutes } from "../../src/api/routes/agents.ts";
import { connectionRoutes, connectorKeys } from "../../src/api/routes/connections.ts";
import { removalRoutes } from "../../src/api/routes/removals.ts";
import { remote } from "../../src/api/server-types/remote.ts";
import { findConnection, writeConnection } from "../../src/hub/connections/records.ts";
import { handlePublic } from "../../src/hub/http/app.ts";
import { findServer } from "../../src/hub/registry/servers.ts";
import { upstreamSpecOf } from "../../src/hub/servers/types/index.ts";
import { system } from "../../src/hub/store/store.ts";
import { now } from "../../src/hub/store/tables.ts";
import { startApi } from "../support/api.ts";
import { anyChange, onEachDatabase, ownerOf, Site } from "../support/hubs.ts";
import { addMember, failureOf } from "../support/members.ts";

/** A server and its OAuth server in one, whose every answer a test can replace. Refresh tokens are good for one use. */
function startProvider({ firstLifetime = 3600 } = {}) {
  let issued = 0;
  const api = startApi(({ target, text, headers }) => {
    if (answers[target]) return answers[target]();
    if (target === "/.well-known/oauth-protected-resource") return Response.json(resource);
    if (target === "/.well-known/oauth-authorization-server") return Response.json(metadata);
    if (target === "/register") return Response.json({ client_id: "dynamic" }, { status: 201 });
    if (target === "/mcp")
      return new Response(null, { status: headers.get("authorization") === `Bearer access-${issued}` ? 200 : 401 });
    if (target !== "/token") return new Response(null, { status: 404 });
    const presented = new URLSearchParams(text).get("refresh_token");
    if (presented && presented !== `refresh-${issued}`)
      return Response.json({ error: "invalid_grant" }, { status: 400 });
    issued++;
    return Response.json({
      access_token: `access-${issued}`,
      refresh_token: `refresh-${issued}`,
      expires_in: issued === 1 ? firstLifetime : 3600,
    });
  });
  const { url } = api;
  const answers: Record<string, () => Response> = {};
  const resource: any = { resource: url, authorization_servers: [url] };
  const metadata: any = {
    issuer: url,
    authorization_endpoint: `${url}/authorize`,
    token_endpoint: `${url}/token`,
    registration_endpoint: `${url}/register`,
    code_challenge_methods_supported: ["S256"],
  };
  const tokenRequests = () => api.requests.filter(({ target }) => target === "/token");
  return { ...api, answers, resource, metadata, tokenRequests };
}

async function openOn(site: Site) {
  const opened = await site.open();
  const { hub, send, shared: folderKey } = opened;
  const start = (body = {}, sender = send) =>
    sender(connectionRoutes.create, { folderKey, body: { connectorKey: connectorKeys.mcp, attachTo: "crm", ...body } });
  const redirect = (authUrl: string, more = {}) => {
    const query = new URLSearchParams({ state: new URL(authUrl).searchParams.get("state"), code: "the-code", ...more });
    return handlePublic(
      hub,
      new Request(`http://localhost/oauth/callback?${query}`, { headers: { host: "localhost" } }),
    );
  };
  return {
    ...opened,
    start,
    redirect,
    register: (url: string) => send(remote.create, { folderKey, body: { name: "crm", uri: `${url}/mcp` } }),
    signIn: async (body = {}) => redirect((await start(body)).authUrl),
    /** Signs in to the first connection again, and gives the query of the authorization URL. */
    async signInAgain(body = {}, index = 0, sender = send) {
      const { id } = (await send(connectionRoutes.list, { folderKey }))[index];
      const { authUrl } = await sender(connectionRoutes.signInAgain, { params: { id }, body });
      return { authUrl, query: authUrl && queryOf(authUrl), finish: () => redirect(authUrl) };
    },
    stateOf: async () => (await send(connectionRoutes.list, { folderKey }))[0]?.state,
    async reach() {
      const reach: any = await upstreamSpecOf(hub, await findServer(hub.store, folderKey, "crm"), await ownerOf(hub));
      return { ...reach, call: async () => (await reach.fetch(reach.url)).status };
    },
    member: (name: string, role: string) => addMember(opened, name, role),
  };
}

const queryOf = (url: string) => Object.fromEntries(new URL(url).searchParams);
const formOf = ({ text }) => Object.fromEntries(new URLSearchParams(text));
const machine = { grant: "client-credentials", clientId: "robot", clientSecret: "hush" };
const lacking = (scope: string) => () =>
  new Response(null, {
    status: 403,
    headers: {
      "www-authenticate": `Bearer error_description="No scope=admin here", error="insufficient_scope", scope="${scope}"`,
    },
  });

async function later<Result>(seconds: number, work: () => Promise<Result>) {
  const clock = spyOn(Date, "now").mockImplementation(
    () => performance.timeOrigin + performance.now() + seconds * 1000,
  );
  return work().finally(() => clock.mockRestore());
}

onEachDatabase((newSite) => {
  test("an expired token is renewed once for all callers, and a fresh one costs no query", async () => {
    using provider = startProvider({ firstLifetime: 0.001 });
    await using site = await newSite();
    // Hubs in one thread would block each other on SQLite's lock, so there the acceptance test has the processes.
    const replicas = [await openOn(site), ...(site.databaseUrl ? [await openOn(site), await openOn(site)] : [])];
    const [first] = replicas;
    await first.register(provider.url);
    await replicas.at(-1).redirect((await first.start()).authUrl);
    for (const { hub } of replicas) await hub.store.driver.catchUp?.();
    const reaches = await Promise.all(replicas.map(({ reach }) => reach()));
    expect(new Set(await Promise.all(reaches.flatMap(({ call }) => [call(), call(), call()])))).toEqual(new Set([200]));
    expect(provider.tokenRequests()).toHaveLength(2);
    expect((await first.reach()).identity).toBe(reaches[0].identity);
    expect(reaches[0].secrets).toContain("access-2");

    const queries = spyOn(first.hub.store.db, "selectFrom");
    expect([await reaches[0].call(), queries.mock.calls]).toEqual([200, []]);
  });

  test("a machine's token is replaced once for all callers, and a scope that one replica misses is asked for by another", async () => {
    using provider = startProvider({ firstLifetime: 0.001 });
    await using site = await newSite();
    const first = await openOn(site);
    const second = site.databaseUrl ? await openOn(site) : first;
    provider.metadata.scopes_supported = ["offline_access"];
    provider.resource.scopes_supported = ["read"];
    delete provider.metadata.authorization_endpoint;
    await first.register(provider.url);
    expect((await failureOf(first.start())).details.instructions).toContain("--grant client-credentials");
    expect(await first.start(machine)).toEqual({ connection: expect.objectContaining({ state: "Enabled" }) });
    await second.hub.store.driver.catchUp?.();
    const reaches = [await first.reach(), await second.reach()];
    expect(await Promise.all(reaches.flatMap(({ call }) => [call(), call()]))).toEqual([200, 200, 200, 200]);
    const form = { grant_type: "client_credentials", scope: "read", resource: provider.url };
    expect(provider.tokenRequests().map(formOf)).toEqual([form, form]);

    provider.answers["/mcp"] = lacking("write");
    await failureOf(reaches[0].call());
    await second.signInAgain();
    expect(formOf(provider.tokenRequests().at(-1)).scope).toBe("read write");
  });

  test("the lease of a process that died is waited out", async () => {
    using provider = startProvider({ firstLifetime: 0.001 });
    await using site = await newSite();
    const { hub, register, signIn, reach } = await openOn(site);
    await register(provider.url);
    await signIn();
    const until = now(300);
    await hub.store.db.updateTable("connections").set({ lease_until: until }).execute();
    expect([await (await reach()).call(), now() >= until]).toEqual([200, true]);
  });
});

describe("with one hub", () => {
  function withProvider(
    title: string,
    run: (provider: ReturnType<typeof startProvider>, hub: Awaited<ReturnType<typeof openOn>>) => Promise<void>,
  ) {
    test(title, async () => {
      using provider = startProvider();
      await using site = new Site();
      const hub = await openOn(site);
      await hub.register(provider.url);
      await run(provider, hub);
    });
  }

  withProvider("the advertised resource is sent byte for byte, and must be the server's", async (provider, hub) => {
    const { authUrl } = await hub.start();
    await hub.redirect(authUrl);
    await later(3601, async () => (await hub.reach()).call());
    const sent = [new URL(authUrl).search, ...provider.tokenRequests().map(({ text }) => text)];
    expect(sent.map((form) => new URLSearchParams(form).get("resource"))).toEqual(Array(3).fill(provider.url));
    provider.resource.resource = `${provider.url}/mcp-other`;
    expect((await failureOf(hub.start())).message).toContain("not where it was reached");
  });

  withProvider("an outage of the OAuth server is not a reason to sign in again", async (provider, hub) => {
    await hub.signIn();
    const { call } = await hub.reach();
    provider.answers["/token"] = () => Response.json({ error: "invalid_grant" }, { status: 503 });
    expect(await later(3590, call)).toBe(200);
    expect((await failureOf(later(3601, call))).details.reason).toBeUndefined();
    expect(await hub.stateOf()).toBe("Enabled");
    delete provider.answers["/token"];
    expect(await later(3601, call)).toBe(200);
  });

  withProvider("a 401 gets one renewal", async (provider, hub) => {
    await hub.signIn();
    provider.answers["/mcp"] = () => new Response(null, { status: 401 });
    expect((await failureOf((await hub.reach()).call())).details.reason).toBe("SignInRequired");
    expect(provider.tokenRequests()).toHaveLength(2);
  });

  withProvider("an issuer that differs is refused with both values, until it is named", async (provider, hub) => {
    provider.metadata.issuer = `${provider.url}/`;
    expect((await failureOf(hub.start())).message).toContain(
      `'${provider.url}', but its metadata says '${provider.url}/'`,
    );
    expect(await hub.stateOf()).toBeUndefined();
    expect((await hub.signIn({ issuer: `${provider.url}/` })).status).toBe(200);
  });

  withProvider("a code from another issuer, or from none, is not redeemed", async (provider, hub) => {
    provider.metadata.authorization_response_iss_parameter_supported = true;
    const other = await hub.redirect((await hub.start()).authUrl, { iss: "<b>other" });
    expect([other.status, await other.text()]).toEqual([400, expect.stringContaining("&lt;b&gt;other")]);
    expect((await hub.signIn()).status).toBe(400);
    expect(provider.tokenRequests()).toEqual([]);
  });

  withProvider("a redirect needs its state, works once, and runs out", async (provider, hub) => {
    const { authUrl, connection } = await hub.start();
    expect((await hub.redirect(authUrl, { state: `${connection.id}.guess` })).status).toBe(400);
    expect((await later(901, () => hub.redirect(authUrl))).status).toBe(400);
    const abandoned = await later(901, () => hub.send(connectionRoutes.get, { params: { id: connection.id } }));
    expect(abandoned).toMatchObject({ isSigningIn: false, problem: "The sign-in was not finished in time." });
    const twice = await Promise.all([hub.redirect(authUrl), hub.redirect(authUrl)]);
    expect([twice.map(({ status }) => status).sort(), provider.tokenRequests().length]).toEqual([[200, 400], 1]);
  });

  withProvider("metadata must offer PKCE and TLS, and endpoints may be given in its place", async (provider, hub) => {
    provider.metadata.token_endpoint = "ftp://127.0.0.1/token";
    expect((await failureOf(hub.start())).message).toContain("not an https URL");
    delete provider.metadata.code_challenge_methods_supported;
    expect((await failureOf(hub.start())).message).toContain("PKCE");
    const endpoints = { authorizationUrl: `${provider.url}/authorize`, tokenUrl: `${provider.url}/token` };
    expect((await failureOf(hub.start(endpoints))).details.instructions).toContain("/oauth/callback");
    expect((await hub.signIn({ ...endpoints, clientId: "app" })).status).toBe(200);
  });

  withProvider(
    "a user's own connection borrows the default's client, whose secret stays hidden",
    async (provider, hub) => {
      await hub.signIn({ clientId: "app", clientSecret: "s3cret+/" });
      const bob = await hub.member("bob", "user");
      provider.answers["/token"] = () => Response.json({ error: "invalid_client", error_description: "Not s3cret+/" });
      const page = await hub.redirect((await hub.start({ personal: true }, bob)).authUrl);
      expect(await page.text()).toContain("invalid_client: Not ****");
      expect(provider.tokenRequests().map(({ headers }) => headers.get("authorization"))).toEqual(
        Array(2).fill(`Basic ${btoa("app:s3cret%2B%2F")}`),
      );
    },
  );

  withProvider("Entra: silent on PKCE, and a resource that is its own name or none", async (provider, hub) => {
    delete provider.metadata.code_challenge_methods_supported;
    provider.resource.resource = "api://app";
    expect((await failureOf(hub.start({ clientId: "app" }))).details.instructions).toContain("--resource");
    const { authUrl } = await hub.start({ clientId: "app", resource: "api://app" });
    expect(queryOf(authUrl)).toMatchObject({ resource: "api://app", code_challenge_method: "S256" });
    await hub.redirect(authUrl);
    await (await hub.signInAgain({ resource: "none" })).finish();
    await later(3601, async () => (await hub.reach()).call());
    expect(provider.tokenRequests().map((one) => formOf(one).resource)).toEqual(["api://app", undefined, undefined]);
    const again = await hub.signInAgain();
    expect(again.query.resource).toBeUndefined();
    const refused = await hub.redirect(again.authUrl, { code: "", error: "invalid_target" });
    expect(await refused.text()).toContain("--resource none");

    provider.metadata.code_challenge_methods_supported = ["plain"];
    expect((await failureOf(hub.signInAgain())).message).toContain("PKCE");
  });

  withProvider("Google is asked for offline access in its own way", async (provider, hub) => {
    const scope = "https://www.googleapis.com/auth/calendar";
    provider.resource.scopes_supported = [scope, "offline_access"];
    expect(queryOf((await hub.start()).authUrl)).toMatchObject({ access_type: "offline", prompt: "consent", scope });
  });

  withProvider("an agent's card leads a person or a machine to Auth0", async (provider, hub) => {
    const { url, metadata, answers } = provider;
    Object.assign(metadata, { issuer: `${url}/`, mfa_challenge_endpoint: `${url}/mfa/challenge` });
    answers["/.well-known/oauth-protected-resource"] = () => new Response(null, { status: 404 });
    const scheme = {
      type: "oauth2",
      oauth2MetadataUrl: `${url}/.well-known/oauth-authorization-server`,
      flows: { authorizationCode: { scopes: { chat: "" } }, clientCredentials: { scopes: { batch: "" } } },
    };
    answers["/.well-known/agent-card.json"] = () => Response.json({ name: "A", url, securitySchemes: { scheme } });
    await hub.send(agentRoutes.create, { folderKey: hub.shared, body: { name: "agent", agentCardUrl: url } });
    const agent = { connectorKey: connectorKeys.a2a, attachTo: "agent" };
    const { authUrl } = await hub.start(agent);
    expect([queryOf(authUrl).scope, queryOf(authUrl).audience]).toEqual(["chat", undefined]);
    expect((await hub.redirect(authUrl, { iss: `${url}/` })).status).toBe(200);

    const { connection } = await hub.start({ ...agent, ...machine });
    expect(formOf(provider.tokenRequests().at(-1))).toMatchObject({ scope: "batch", audience: url });
    const saved = await hub.send(agentRoutes.get, { folderKey: hub.shared, params: { slug: "agent" } });
    expect(saved.connectionId).toBe(connection.id);
  });

  withProvider("a missing scope is named, and the next sign-in adds it to the old ones", async (provider, hub) => {
    await hub.signIn({ scope: "profile read" });
    const { call } = await hub.reach();
    provider.answers["/mcp"] = lacking("read notes:write");
    const { message, details } = await failureOf(call());
    expect([message, details.reason]).toEqual([expect.stringContaining("scope 'notes:write'"), "SignInRequired"]);
    expect([await hub.stateOf(), provider.tokenRequests().length]).toEqual(["Enabled", 1]);
    const { query, finish } = await hub.signInAgain();
    expect(query.scope).toBe("profile read notes:write");
    await finish();
    expect((await failureOf(call())).message).toContain("was not granted it");
    expect((await hub.signInAgain({ scope: "read" })).query.scope).toBe("read");

    provider.answers["/mcp"] = () => new Response(null, { status: 403 });
    expect(await call()).toBe(403);
  });

  withProvider(
    "a sign-in follows the server to another OAuth server, and the old tokens do not",
    async (provider, hub) => {
      using next = startProvider();
      await hub.signIn();
      provider.resource.authorization_servers = [next.url];
      const { authUrl, finish } = await hub.signInAgain();
      expect(authUrl).toStartWith(next.url);
      expect(await later(3601, async () => (await hub.reach()).call())).toBe(200);
      await finish();
      expect(next.tokenRequests().map((one) => formOf(one).grant_type)).toEqual(["authorization_code"]);

      provider.answers["/.well-known/oauth-protected-resource"] = () => new Response(null, { status: 503 });
      expect((await hub.signInAgain()).authUrl).toStartWith(next.url);
    },
  );

  withProvider(
    "a given client stays with its OAuth server, and users follow the default's new one",
    async (provider, hub) => {
      using next = startProvider();
      const bob = await hub.member("bob", "user");
      await hub.signIn({ clientId: "app", clientSecret: "hush" });
      await hub.redirect((await hub.start({ personal: true }, bob)).authUrl);
      provider.resource.authorization_servers = [next.url];
      for (const refused of [() => hub.signInAgain(), () => hub.signInAgain({}, 1, bob)])
        expect((await failureOf(refused())).message).toContain(`moved from the OAuth server '${provider.url}'`);
      await (await hub.signInAgain({ clientId: "new" })).finish();
      await (await hub.signInAgain({}, 1, bob)).finish();
      expect(next.tokenRequests().map((one) => [formOf(one).client_id, one.headers.get("authorization")])).toEqual(
        Array(2).fill(["new", null]),
      );
    },
  );

  withProvider("a secret does not go to another host that claims the issuer that was given", async (provider, hub) => {
    using other = startProvider();
    provider.metadata.issuer = other.metadata.issuer = `${provider.url}/tenant`;
    await hub.start({ ...machine, issuer: provider.metadata.issuer });
    provider.resource.authorization_servers = [other.url];
    expect((await failureOf(hub.signInAgain())).message).toContain(`to '${other.url}/token'`);
    expect(other.tokenRequests()).toEqual([]);
  });

  withProvider("a new default's secret does not go to the endpoints of the one before", async (provider, hub) => {
    const endpoints = { authorizationUrl: `${provider.url}/authorize`, tokenUrl: `${provider.url}/old-token` };
    provider.answers["/old-token"] = () => Response.json({ access_token: "old" });
    await hub.signIn({ ...endpoints, issuer: provider.url, clientId: "old" });
    await hub.signIn({ personal: true, scope: "mine" });
    await hub.signIn({ clientId: "new", clientSecret: "hush" });
    const { query, finish } = await hub.signInAgain({}, 1);
    await finish();
    expect([query.client_id, query.scope, provider.requests.at(-1).target]).toEqual(["new", "mine", "/token"]);
  });

  withProvider("a connection of format 1 keeps the issuer and scopes that it was given", async (provider, hub) => {
    provider.metadata.issuer = `${provider.url}/`;
    provider.resource.scopes_supported = ["read", "admin"];
    const { connection, authUrl } = await hub.start({ issuer: `${provider.url}/`, scope: "read" });
    await hub.redirect(authUrl);
    const { store } = hub.hub;
    const stored = await findConnection(store, connection.id);
    await store.change(system, anyChange, (change) =>
      writeConnection(change, { ...stored, given: undefined, madeFor: undefined }),
    );
    for (const _ of [1, 2]) {
      const { query, finish } = await hub.signInAgain();
      expect([query.scope, (await finish()).status]).toEqual(["read", 200]);
    }
  });

  withProvider("a hub with an https URL is known by its client ID metadata document", async (provider, hub) => {
    Object.assign(provider.metadata, {
      client_id_metadata_document_supported: true,
      revocation_endpoint: `${provider.url}/revoke`,
    });
    const clientId = async () => queryOf((await hub.start()).authUrl).client_id;
    expect(await clientId()).toBe("dynamic");
    await hub.hub.store.change(system, anyChange, ({ db }) =>
      db.updateTable("hub").set({ public_url: "https://127.0.0.1" }).execute(),
    );
    // The OAuth server may not be able to reach a private address, so registration comes first there.
    expect(await clientId()).toBe("dynamic");
    delete provider.metadata.registration_endpoint;
    const { authUrl, connection } = await hub.start();
    const { client_id, redirect_uri } = queryOf(authUrl);
    const served = await handlePublic(hub.hub, new Request(client_id, { headers: { host: "127.0.0.1" } }));
    expect(await served.json()).toMatchObject({ client_id, client_name: "uip", redirect_uris: [redirect_uri] });
    expect((await hub.redirect(authUrl)).status).toBe(200);

    await hub.send(remote.update, {
      folderKey: hub.shared,
      params: { slug: "crm" },
      body: { uri: `${provider.url}/mcp`, clearConnectionId: true },
    });
    await hub.send(connectionRoutes.delete, { params: { id: connection.id } });
    expect(provider.requests.map(({ target }) => target)).not.toContain("/revoke");
  });

  withProvider("a machine's client is never lent, and a refused secret can be replaced", async (provider, hub) => {
    const refuse = () => Response.json({ error: "invalid_client" }, { status: 401 });
    provider.answers["/token"] = refuse;
    expect([(await failureOf(hub.start(machine))).message, await hub.stateOf()]).toEqual([
      expect.stringContaining("invalid_client"),
      undefined,
    ]);
    delete provider.answers["/token"];
    await hub.start({ ...machine, tokenUrl: `${provider.url}/token` });
    const bob = await hub.member("bob", "user");
    expect((await failureOf(hub.start({ personal: true, grant: machine.grant }, bob))).code).toBe("invalid_argument");
    expect(queryOf((await hub.start({ personal: true }, bob)).authUrl).client_id).toBe("dynamic");

    provider.answers["/token"] = refuse;
    expect((await failureOf(later(3601, async () => (await hub.reach()).call()))).details.reason).toBe(
      "SignInRequired",
    );
    delete provider.answers["/token"];
    await hub.signInAgain({ clientSecret: "rotated" });
    expect(provider.tokenRequests().at(-1).headers.get("authorization")).toBe(`Basic ${btoa("robot:rotated")}`);
    expect(await (await hub.reach()).call()).toBe(200);
  });

  withProvider("who may make and touch a connection", async (provider, hub) => {
    const [bob, eve] = [await hub.member("bob", "user"), await hub.member("eve", "editor")];
    const params = { id: (await hub.start({ personal: true }, bob)).connection.id };
    const refusals = [
      () => hub.start({}, bob),
      () => hub.start({ personal: true, issuer: provider.url }, bob),
      () => hub.start({ attachTo: undefined, url: provider.url }, eve),
      () => hub.start({ issuer: provider.url }, eve),
      () => eve(connectionRoutes.get, { params }),
      () => eve(connectionRoutes.delete, { params }),
      () => hub.send(connectionRoutes.signInAgain, { params, body: {} }),
      () =>
        hub.send(remote.update, {
          folderKey: hub.shared,
          params: { slug: "crm" },
          body: { uri: `${provider.url}/mcp`, connectionId: params.id },
        }),
    ];
    for (const refusal of refusals)
      expect([`${refusal}`, (await failureOf(refusal()))?.code]).toEqual([`${refusal}`, "permission_denied"]);
  });

  withProvider("a private server that an admin named may name another private host", async (provider, hub) => {
    provider.metadata.token_endpoint = `${provider.url.replace("127.0.0.1", "localhost")}/token`;
    expect((await hub.signIn()).status).toBe(200);
  });

  withProvider("a connection says where it is used, and goes with its owner", async (_, hub) => {
    await hub.signIn({ name: "shared" });
    await hub.signIn({ name: "own", personal: true });
    const [shared, own] = await hub.send(connectionRoutes.list, {});
    const removalOf = ({ id }: { id: string }) => hub.send(removalRoutes.connection, { params: { id } });
    const byDefault = [{ kind: "server", name: "crm", folder: "Shared" }];
    const chosen = [{ kind: "user-connection", name: "crm", owner: "admin" }];
    expect([shared!.usedBy, own!.usedBy]).toMatchObject([byDefault, chosen]);
    expect(await removalOf(shared!)).toMatchObject({ blockedBy: byDefault, breaks: [] });
    expect(await removalOf(own!)).toMatchObject({ blockedBy: [], breaks: chosen });
    expect(await hub.send(removalRoutes.server, { folderKey: hub.shared, params: { slug: "crm" } })).toMatchObject({
      removes: chosen,
    });
    expect(await hub.send(removalRoutes.user, { params: { name: "admin" } })).toMatchObject({
      removes: [{ kind: "connection", name: "own" }],
    });
  });

  withProvider("an own connection is bound to its URL", async (provider, hub) => {
    await hub.signIn({ personal: true });
    const move = (uri: string) =>
      hub.send(remote.update, { folderKey: hub.shared, params: { slug: "crm" }, body: { uri } });
    expect((await failureOf(move("http://127.0.0.1:1/mcp"))).message).toContain("users' own connections");
    await move(`${provider.url}/other`);
    expect((await failureOf(hub.reach())).message).toBe("Your own connection for 'crm' is bound to another URL.");
  });
});
