import { describe, expect, spyOn, test } from "bun:test";
import { connectionRoutes, connectorKeys } from "../../src/api/routes/connections.ts";
import { remote } from "../../src/api/server-types/remote.ts";
import { handlePublic } from "../../src/hub/http/app.ts";
import { findServer } from "../../src/hub/registry/servers.ts";
import { upstreamSpecOf } from "../../src/hub/servers/types/index.ts";
import { now } from "../../src/hub/store/tables.ts";
import { startApi } from "../support/api.ts";
import { onEachDatabase, ownerOf, Site } from "../support/hubs.ts";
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
  const resource = { resource: url, authorization_servers: [url] };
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
    stateOf: async () => (await send(connectionRoutes.list, { folderKey }))[0]?.state,
    async reach() {
      const reach: any = await upstreamSpecOf(hub, await findServer(hub.store, folderKey, "crm"), await ownerOf(hub));
      return { ...reach, call: async () => (await reach.fetch(reach.url)).status };
    },
    member: (name: string, role: string) => addMember(opened, name, role),
  };
}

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

  withProvider("an own connection is bound to its URL", async (provider, hub) => {
    await hub.signIn({ personal: true });
    const move = (uri: string) =>
      hub.send(remote.update, { folderKey: hub.shared, params: { slug: "crm" }, body: { uri } });
    expect((await failureOf(move("http://127.0.0.1:1/mcp"))).message).toContain("users' own connections");
    await move(`${provider.url}/other`);
    expect((await failureOf(hub.reach())).message).toBe("Your own connection for 'crm' is bound to another URL.");
  });
});
