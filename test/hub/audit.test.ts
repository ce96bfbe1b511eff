import { expect, test } from "bun:test";
import { join } from "node:path";
import { toRecord } from "../../src/api/guardrail-record.ts";
import { connectorKeys } from "../../src/api/routes/connections.ts";
import { openSession } from "../../src/hub/access/console-sessions.ts";
import { handlePublic } from "../../src/hub/http/app.ts";
import { system } from "../../src/hub/store/store.ts";
import { startGuardedServer } from "../fixtures/guarded-server.ts";
import { browse } from "../fixtures/oauth-server.ts";
import { ssoClient, startOpenIdProvider } from "../fixtures/openid-provider.ts";
import { startApi } from "../support/api.ts";
import { anyChange, onEachDatabase, Site } from "../support/hubs.ts";
import { failureOf } from "../support/members.ts";
import { RawOAuthClient } from "../support/oauth-client.ts";
import { routeTable as routes } from "../support/routes.ts";

const secret = "a-value-that-no-row-may-hold";

const notTriedHere = [
  // These need the executable: see test/acceptance/packages/audit.test.ts.
  ...["packages.upload", "packages.download", "packages.add", "packages.upgrade", "packages.release"],
  // It needs a held call: see test/acceptance/gateway/rules.test.ts.
  "approvals.answer",
];

test("every route that changes something writes an audit row", async () => {
  await using site = new Site();
  // With its key in a file, the hub can rotate it.
  const { hub, shared: folderKey, ...opened } = await site.open("");
  await using guarded = await startGuardedServer();
  await using provider = await startOpenIdProvider("http://localhost/unused");
  let cardVersion = 0;
  using cards = startApi(() =>
    Response.json({ name: "Agent", url: guarded.url, skills: [], version: `${++cardVersion}` }),
  );
  using listener = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => handlePublic(hub, request) });
  const send: any = opened.as(
    ((await opened.send(routes.tokens.create, { body: { name: "tests" } } as never)) as any).token,
  );
  const latest = () =>
    hub.store.db.selectFrom("audit").selectAll().orderBy("position", "desc").executeTakeFirstOrThrow();
  const tried = new Set(notTriedHere);
  /** Calls a route, which must add a row with this action in the caller's name. */
  const does = async (name: string, action: string, params?: object, body?: object) => {
    const [resource, verb] = name.split(".");
    const before = await latest();
    const reply = await send(routes[resource!]![verb!], { folderKey, params, body });
    const added = await hub.store.db.selectFrom("audit").selectAll().where("position", ">", before.position).execute();
    expect(
      added.map((row) => [row.user_name, row.action]),
      name,
    ).toContainEqual(["admin", action]);
    tried.add(name);
    return reply;
  };

  const { Id: id } = await does("folders.create", "folder.create", {}, { DisplayName: "Other" });
  await does("folders.delete", "folder.delete", { id });
  const asset = { Name: "Key", ValueType: "Secret", SecretValue: secret };
  const { Id } = await does("assets.create", "asset.create", {}, asset);
  await does("assets.update", "asset.update", { id: Id }, { ...asset, SecretValue: `${secret}2` });
  await does("assets.delete", "asset.delete", { id: Id });

  const program = { command: "/bin/true", environmentVariables: `KEY=${secret}` };
  const newProcess = async (name: string, category: string) =>
    (await does("processes.create", "process.create", {}, { name, category, ...program })).Key;
  const [key, processKey, spare] = [
    await newProcess("job", "agent"),
    await newProcess("mcp", "mcp-server"),
    await newProcess("spare", "agent"),
  ];
  await does("processes.update", "process.update", { key }, { description: "Changed" });
  await does("processes.delete", "process.delete", { key: spare });
  const { value } = await does("jobs.start", "job.start", {}, { startInfo: { ReleaseKey: key } });
  await does("jobs.stop", "job.stop", {}, { jobIds: [value[0].Id], strategy: "Kill" });

  const document = {
    openapi: "3.0.0",
    info: {},
    servers: [{ url: cards.url }],
    paths: { "/a": { get: { responses: {} } } },
  };
  using specs = startApi(() => Response.json(document));
  const settings: Record<string, object> = {
    command: program,
    coded: { processKey },
    remote: { uri: guarded.url, headers: `X-Key: ${secret}` },
    platform: { serviceName: "orchestrator" },
    swagger: { swaggerUrl: specs.url },
  };
  for (const type of Object.keys(routes.serverCreation!)) {
    const body = (more = {}) => {
      const server = { name: type, ...settings[type], ...more };
      return ["uipath", "platform"].includes(type)
        ? { server, ...(type === "platform" && { useAllTools: true }) }
        : server;
    };
    await does(`serverCreation.${type}`, "server.create", {}, body());
    await does(`serverUpdates.${type}`, "server.update", { slug: type }, body({ description: "Changed" }));
  }
  await does("servers.refreshTools", "server.refresh-tools", { folderKey, slug: "swagger" });
  await does("gateway.restart", "server.restart", { slug: "command" });
  await does("servers.deactivate", "server.update", { slug: "command" });
  await does("servers.delete", "server.delete", { slug: "command" });
  const picked = {
    name: "run",
    description: "Runs",
    processType: "agent",
    targetIdentifier: key,
    targetFolderKey: folderKey,
  };
  const tool = { slug: "uipath", id: (await does("tools.create", "tool.create", { slug: "uipath" }, picked)).id };
  await does("tools.update", "tool.update", tool, { description: "Changed" });
  await does("tools.switch", "server.update", tool, { disable: ["run"] });
  await does("tools.markReadOnly", "server.update", tool, { yes: ["job"] });
  const rule = await does("rules.create", "rule.create", tool, { tool: "*", action: "deny" });
  await does("rules.delete", "rule.delete", { ...tool, id: rule.id });
  await does("tools.delete", "tool.delete", tool);
  const checker = (action) => toRecord({ validator: "webhook", action, url: `${guarded.url}?key=${secret}` });
  const guardrail = { slug: "uipath", id: "" };
  guardrail.id = (await does("guardrails.create", "guardrail.create", guardrail, checker("log"))).id;
  guardrail.id = (await does("guardrails.replace", "guardrail.update", guardrail, checker("block"))).id;
  await does("guardrails.delete", "guardrail.delete", guardrail);

  await does("toolsets.create", "toolset.create", {}, { slug: "few" });
  await does("toolsets.update", "toolset.update", { slug: "few" }, { description: "Changed" });
  await does("toolsets.delete", "toolset.delete", { slug: "few" });

  const agent = { name: "agent", agentCardUrl: cards.url };
  await does("agents.create", "agent.create", {}, agent);
  await does("agents.update", "agent.update", { slug: "agent" }, { ...agent, description: "Changed" });
  await does("agents.refreshCard", "agent.update", { slug: "agent" });
  using redirects = startApi();
  const redirectUri = `${redirects.url}/back`;
  const newConnection = (name: string) =>
    does(
      "connections.create",
      "connection.start-sign-in",
      {},
      { name, connectorKey: connectorKeys.mcp, url: guarded.url, redirectUri },
    );
  await does("connections.discard", "connection.delete", (await newConnection("unused")).connection);
  const { connection } = await newConnection("used");
  await browse(
    (await does("connections.signInAgain", "connection.start-sign-in", connection, { redirectUri })).authUrl,
  );
  await does("connections.finishSignIn", "connection.sign-in", connection, {
    query: redirects.requests[0]!.target.split("?")[1],
  });
  for (const [resource, slug] of [
    ["serverUserConnections", "remote"],
    ["agentUserConnections", "agent"],
  ]) {
    await does(`${resource}.set`, "user-connection.set", { slug, userId: "admin" }, { connectionId: connection.id });
    await does(`${resource}.delete`, "user-connection.delete", { slug, userId: "admin" });
  }
  await does("connections.delete", "connection.delete", connection);
  await does("agents.delete", "agent.delete", { slug: "agent" });

  for (const kind of ["user", "group"]) {
    await does(`${kind}s.create`, `${kind}.create`, {}, { name: "one" });
    await does(`${kind}s.changeRoles`, `${kind}.grant`, { name: "one" }, { isAdmin: true, roles: [] });
    for (const verb of ["grant", "revoke"])
      await does(`${kind}s.${verb}`, `${kind}.${verb}`, { name: "one", role: "user" });
  }
  for (const verb of ["add", "remove"]) await does(`groups.${verb}`, `group.${verb}`, { name: "one", user: "one" });
  for (const kind of ["user", "group"]) await does(`${kind}s.delete`, `${kind}.delete`, { name: "one" });
  await does("tokens.create", "token.create", {}, { name: "one" });
  for (const verb of ["rotate", "revoke"]) await does(`tokens.${verb}`, `token.${verb}`, { name: "one" });
  await does("console.createLink", "sign-in.link");
  const request = (await RawOAuthClient.register(listener.url.origin)).request({});
  const { choices } = await send(routes.consent.read, { query: { request } });
  await does("consent.answer", "client.allow", {}, { request, allow: choices[0].scope });
  await does("sso.set", "sso.set", {}, { issuer: provider.issuer, ...ssoClient, clientSecret: secret });
  await does("sso.clear", "sso.clear");
  await does("hub.changeSettings", "hub.update", {}, { maxChildren: 9 });
  await does("hub.backup", "hub.backup", {}, { directory: join(site.paths.directory, "../backup"), withKey: false });
  await does("hub.rotateKey", "hub.rotate-key");

  const changing = Object.entries(routes).flatMap(([resource, table]) =>
    Object.keys(table).flatMap((name) => (table[name].method === "GET" ? [] : `${resource}.${name}`)),
  );
  expect(
    changing.filter((name) => !tried.has(name)),
    "routes to add to this test",
  ).toEqual([]);
  const { items } = await send(routes.audit.list, { query: { limit: 1000 } });
  expect(JSON.stringify(items)).not.toContain(secret);
  const updates = items.filter(({ action }) => /^(asset|process|tool)\.update/.test(action));
  expect(updates.map(({ target, fields }) => [target, fields])).toEqual([
    ["uipath", ["description"]],
    ["job", ["description"]],
    ["Key", ["value"]],
  ]);
});

onEachDatabase((newSite) => {
  test("a row commits with its change, is filtered and paged, and is kept for a year", async () => {
    await using site = await newSite();
    const { hub, shared: folderKey, ...opened } = await site.open();
    const send: any = opened.send;
    const list = async (query = {}, folderKey?: string) => (await send(routes.audit.list, { query, folderKey })).items;
    await send(routes.users.create, { body: { name: "Ana" } });
    await send(routes.users.grant, { folderKey, params: { name: "ana", role: "editor" } });
    const asAna: any = opened.as((await send(routes.tokens.create, { body: { name: "laptop", user: "ana" } })).token);
    await send(routes.serverCreation.selfhosted, { folderKey, body: { name: "crm" } });
    await asAna(routes.serverUpdates.selfhosted, {
      folderKey,
      params: { slug: "crm" },
      body: { name: "crm", isActive: false },
    });
    await asAna(routes.tokens.revoke, { params: { name: "laptop" } });
    await failureOf(send(routes.users.create, { body: { name: "ana" } }));
    await hub.store.change(system, anyChange, () => Promise.reject(new Error("rolled back"))).catch(() => {});

    const actions = async (...given: Parameters<typeof list>) => (await list(...given)).map(({ action }) => action);
    expect(await actions()).toEqual([
      "token.revoke",
      "server.update",
      "server.create",
      "token.create",
      "user.grant",
      "user.create",
    ]);
    expect(await list({ user: "ana" })).toMatchObject([
      { user: "Ana", token: "laptop", target: "laptop" },
      { token: "laptop", target: "crm", folderPath: "Shared", fields: ["isActive"] },
    ]);
    expect(await actions({ action: "user" }, folderKey)).toEqual(["user.grant"]);
    expect(await actions({ target: "APT", match: "part" })).toEqual(["token.revoke", "token.create"]);
    expect(await send(routes.audit.list, { query: { limit: 1, offset: 4 } })).toMatchObject({
      items: [{ detail: "editor" }],
      hasMore: true,
    });
    expect([await actions({ since: "2999-01-01" }), await actions({ until: "2001-01-01" })]).toEqual([[], []]);

    const age = (days: number, action: string) =>
      hub.store.db
        .updateTable("audit")
        .set({ at: new Date(Date.now() - days * 86_400_000).toISOString() })
        .where("action", "=", action)
        .execute();
    await age(366, "user.create");
    await age(364, "user.grant");
    await hub.store.audit(system, { ...anyChange, target: "half \ud83d\0" });
    const kept = (await hub.store.db.selectFrom("audit").select("action").execute()).map(({ action }) => action);
    expect(kept.filter((action) => action.startsWith("user."))).toEqual(["user.grant"]);
  });

  test("a flood of refused sign-ins is cut off, and hides no known user's", async () => {
    await using site = await newSite();
    const { hub, ...opened } = await site.open();
    const send: any = opened.send;
    const { token } = await send(routes.tokens.create, { body: { name: "old" } });
    await openSession(hub.store, token);
    await hub.store.db.updateTable("tokens").set({ expires_at: "2001-01-01T00:00:00.000Z" }).execute();
    await Promise.allSettled(Array.from({ length: 40 }, () => openSession(hub.store, secret)));
    await failureOf(openSession(hub.store, token));
    const { items } = await send(routes.audit.list, { query: { action: "sign-in" } });
    expect(items).toHaveLength(32);
    expect(items[0]).toMatchObject({ action: "sign-in.refuse", user: "admin", token: "old" });
    expect(items[1].detail).toContain("past 30 an hour");
    expect(items[31]).toMatchObject({ action: "sign-in.accept", user: "admin", token: "old" });
  });
});
