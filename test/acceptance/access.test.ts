import { afterAll, beforeAll, expect, test } from "bun:test";
import type { Route } from "../../src/api/route.ts";
import { connectorKeys } from "../../src/api/routes/connections.ts";
import { startGuardedServer } from "../fixtures/guarded-server.ts";
import { echoServer } from "../support/cluster.ts";
import { RawClient } from "../support/gateway.ts";
import { restClient } from "../support/rest.ts";
import { routeTable as routes } from "../support/routes.ts";
import { Machine } from "../support/uip.ts";
import { until } from "../support/until.ts";

const people = ["nobody", "revoked", "outsider", "reader", "user", "editor", "admin"] as const;

type Person = (typeof people)[number];

/**
 * The least that each route needs, written apart from the route table so that a slip in either shows. The connection
 * that is tried is a shared one; a user manages only their own.
 */
const policy: Record<string, string> = {
  outsider: `
    folders.navigate folders.listForCurrentUser folders.list platform.services platform.tools
    guardrails.models
    tokens.list tokens.create tokens.rotate tokens.revoke removals.token hub.me console.createLink
    consent.read consent.answer approvals.count`,
  reader: `
    approvals.list
    servers.list servers.get tools.list tools.get agents.list agents.get folders.get processes.list processes.search
    toolsets.list toolsets.get toolsets.folder toolsets.tools toolsets.search
    jobs.list jobs.get jobs.stop gateway.calls gateway.callSummary
    connections.list connections.create connections.finishSignIn
    serverUserConnections.list serverUserConnections.set serverUserConnections.delete
    agentUserConnections.list agentUserConnections.set agentUserConnections.delete`,
  user: "jobs.start",
  editor: `
    rules.list rules.create rules.delete rules.check approvals.answer tools.markReadOnly
    servers.delete servers.refreshTools servers.document tools.create tools.update tools.switch tools.delete
    guardrails.list guardrails.create guardrails.replace guardrails.delete
    ${["uipath", "coded", "selfhosted", "remote", "process-assistant", "platform", "swagger"].map((type) => `serverCreation.${type} serverUpdates.${type}`).join(" ")}
    toolsets.create toolsets.update toolsets.delete
    agents.create agents.update agents.delete agents.refreshCard assets.list assets.create assets.update assets.delete
    connections.get connections.ping connections.delete connections.discard connections.signInAgain
    removals.asset removals.connection removals.server removals.toolset removals.agent
    servers.deactivate children.list children.logs
    packages.add gateway.review gateway.restart tunnels.host`,
  admin: `
    serverCreation.command serverUpdates.command processes.create processes.update processes.delete
    removals.user removals.folder removals.process folders.create folders.delete
    packages.list packages.upload packages.download packages.release packages.upgrade
    groups.list groups.create groups.delete groups.changeRoles groups.grant groups.revoke groups.add groups.remove
    removals.group removals.sso sso.get sso.set sso.clear audit.list
    users.list users.create users.delete users.changeRoles users.grant users.revoke
    gateway.status tunnels.relay hub.settings hub.changeSettings hub.backup hub.rotateKey`,
};

const leastFor = new Map(
  Object.entries(policy).flatMap(([who, names]) => names.match(/\S+/g)!.map((name) => [name, who as Person])),
);

const table = Object.entries(routes).flatMap(([resource, rows]) =>
  Object.entries<Route>(rows).map(([name, route]) => [`${resource}.${name}`, route] as const),
);

const resources = new AsyncDisposableStack();
const tokens: Partial<Record<Person, string>> = {};
let url: string;
let guardedUrl: string;
let folderKey: string;
let made = 0;

const as = (person: Person) => restClient(url, tokens[person]);

beforeAll(async () => {
  const machine = resources.use(await Machine.withHub());
  guardedUrl = resources.use(await startGuardedServer()).url;
  ({ url } = await machine.serve());
  tokens.admin = (await machine.data("hub token create test")).token;
  const { data } = as("admin");
  folderKey = (await data(routes.folders.list)).value[0].Key;
  const elsewhere = (await data(routes.folders.create, { body: { DisplayName: "Elsewhere" } })).Key;
  const roles = {
    revoked: ["admin"],
    outsider: ["editor", elsewhere],
    reader: ["reader", folderKey],
    user: ["user", folderKey],
    editor: ["editor", folderKey],
  };
  for (const [name, [role, key]] of Object.entries(roles)) {
    await data(routes.users.create, { body: { name } });
    await data(routes.users.grant, { params: { name, role }, folderKey: key });
    tokens[name as Person] = (await data(routes.tokens.create, { body: { name: "own", user: name } })).token;
  }
  await as("revoked").data(routes.users.list);
  await data(routes.tokens.revoke, { params: { name: "own" }, query: { user: "revoked" } });
});

afterAll(() => resources.disposeAsync());

/** Makes, in the folder, one of whatever a route's path can name. Each name holds "private". */
const makers: Record<string, (name: string) => Promise<any>> = {
  folder: async () => ({ key: folderKey, id: folderKey, folderKey }),
  server: (name) => create(routes.serverCreation.uipath!, { server: { name } }),
  toolset: (slug) => create(routes.toolsets.create, { slug }),
  agent: (name) => create(routes.agents.create, { name, agentCardJson: { name, url: guardedUrl, skills: [] } }),
  asset: async (Name) => ({
    id: (await create(routes.assets.create, { Name, ValueType: "Text", StringValue: "v" })).Id,
  }),
  process: async (name) => ({
    key: (await create(routes.processes.create, { name, category: "agent", command: "/bin/true" })).Key,
  }),
  async job(name) {
    const ReleaseKey = (await makers.process!(name)).key;
    return { key: (await create(routes.jobs.start, { startInfo: { ReleaseKey } })).value[0].Key };
  },
  async approval(name) {
    const { slug, mcpUrl } = await makers.server!(name);
    await as("admin").data(routes.rules.create, {
      folderKey,
      params: { slug },
      body: { tool: "*", action: "approve" },
    });
    await create(routes.users.create, { name });
    await as("admin").data(routes.users.grant, { params: { name, role: "user" }, folderKey });
    const { token } = await create(routes.tokens.create, { name, user: name });
    RawClient.modern(mcpUrl, token)
      .request("tools/call", { name: "held" })
      .catch(() => {});
    return until(async () => (await as("admin").data(routes.approvals.list)).find(({ user }) => user === name));
  },
  connection: async (name) =>
    (await create(routes.connections.create, { name, connectorKey: connectorKeys.mcp, url: guardedUrl })).connection,
};

const create = (route: Route, body: object) => as("admin").data(route, { folderKey, body });

async function paramsFor(route: Route, person: Person) {
  const name = `private-${++made}`;
  const slug =
    route.path.includes("{slug}") && (await makers[route.path.includes("a2a") ? "agent" : "server"]!(name)).slug;
  const named = route.about ? await makers[route.about]!(name) : {};
  return {
    slug,
    userId: person,
    user: person,
    service: "orchestrator",
    name: "unknown",
    role: "user",
    id: crypto.randomUUID(),
    ...named,
  };
}

test("the policy names every route, and no other", () => {
  expect([...leastFor.keys()].sort()).toEqual(table.map(([name]) => name).sort());
});

test.each(table)("%s is open to just those whom the policy names", async (name, route) => {
  const least = people.indexOf(leastFor.get(name)!);
  const outcomes: Record<string, string | number> = {};
  const expected: typeof outcomes = {};
  for (const [rank, person] of people.entries()) {
    const input = { folderKey, params: await paramsFor(route, person), body: route.body && {} };
    const { status } = await as(person).send(route, input);
    outcomes[person] = status === 401 || status === 403 || status === 500 ? status : "let in";
    expected[person] = rank < people.indexOf("outsider") ? 401 : rank < least ? 403 : "let in";
  }
  expect(outcomes).toEqual(expected);
});

test("with no folder named, a route shows only the folders where the caller has its role", async () => {
  for (const maker of Object.values(makers)) await maker(`private-${++made}`);
  const { mcpUrl } = await create(routes.serverCreation["process-assistant"]!, { name: "private-called" });
  await callTool(mcpUrl, tokens.admin);
  const [command, script] = echoServer;
  const running = await create(routes.serverCreation.command!, { name: "private-child", command, arguments: script });
  await callTool(running.mcpUrl, tokens.admin);
  for (const [name, route] of table.filter(([, { anyFolder }]) => anyFolder)) {
    const query = name === "toolsets.search" ? { query: "private" } : undefined;
    const input = { params: await paramsFor(route, "admin"), query };
    const [outsider, admin] = [await as("outsider").send(route, input), await as("admin").send(route, input)];
    expect(admin.text, name).toMatch(/private-|"calls":/);
    if (outsider.status !== 404) expect(outsider.text, name).not.toMatch(/private-|"calls":/);
  }
});

test("what is served beside the route table holds the same rules", async () => {
  const { mcpUrl } = await makers.server!("private-mcp");
  const { a2aUrl } = await makers.agent!("private-a2a");
  const get = (target: string) => (token?: string) =>
    fetch(target, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  const statuses = (request: (token?: string) => Promise<Response>) =>
    Promise.all(people.map(async (person) => (await request(tokens[person])).status));

  expect(await statuses((token) => callTool(mcpUrl, token, "tools/list"))).toEqual([401, 401, 403, 200, 200, 200, 200]);
  expect(await statuses(get(`${a2aUrl}/.well-known/agent-card.json`))).toEqual([401, 401, 403, 403, 200, 200, 200]);
  expect(await statuses(get(`${url}/metrics`))).toEqual([401, 401, 403, 403, 403, 403, 200]);
});

test("an editor cannot reach what the hub executes, another folder, or a private address", async () => {
  const editor = as("editor");
  const refusal = async (route: Route, input: object) => (await editor.send(route, { folderKey, ...input })).body;
  const asset = { Name: "Flags", ValueType: "Text", StringValue: "--safe" };
  const { Id } = await create(routes.assets.create, asset);
  await editor.data(routes.assets.update, { params: { id: Id }, body: asset });
  await create(routes.serverCreation.command!, {
    name: "runs-flags",
    command: "/bin/true",
    arguments: "%ASSETS/flags% %ASSETS/Later%",
  });
  expect(
    await refusal(routes.assets.update, { params: { id: Id }, body: { ...asset, Name: "Renamed" } }),
  ).toMatchObject({ status: 403 });
  expect(await refusal(routes.assets.delete, { params: { id: Id } })).toMatchObject({ status: 403 });
  expect(await refusal(routes.assets.create, { body: { ...asset, Name: "later" } })).toMatchObject({ status: 403 });

  const targetFolderKey = (await as("outsider").data(routes.folders.list)).value[0].Key;
  const body = { name: "theirs", category: "agent", command: "/bin/true" };
  const { Key } = await as("admin").data(routes.processes.create, { folderKey: targetFolderKey, body });
  const tool = { name: "t", description: "d", processType: "agent", targetIdentifier: Key, targetFolderKey };
  const picking = (picked: object) =>
    refusal(routes.serverCreation.uipath!, { body: { server: { name: "picker" }, tools: [picked] } });
  expect(await picking(tool)).toMatchObject({ status: 403 });
  expect(await picking({ ...tool, targetFolderKey: folderKey })).toMatchObject({ status: 400 });

  const inside = { name: "inside", uri: guardedUrl };
  const changing = (change: object) =>
    refusal(routes.serverUpdates.remote!, { params: { slug: "inside" }, body: { ...inside, ...change } });
  expect((await refusal(routes.serverCreation.remote!, { body: inside })).errors).toHaveProperty("uri");
  await create(routes.serverCreation.remote!, inside);
  expect(await changing({ description: "An editor's words" })).toMatchObject({ description: "An editor's words" });
  expect((await changing({ uri: `${guardedUrl}/other` })).errors).toHaveProperty("uri");
  await as("admin").data(routes.hub.changeSettings, { body: { editorHosts: ["127.0.0.1"] } });
  expect(await changing({ uri: `${guardedUrl}/other` })).toMatchObject({ arguments: `${guardedUrl}/other` });
});

function callTool(mcpUrl: string, token: string | undefined, method = "tools/call") {
  const version = "2026-07-28";
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  return fetch(mcpUrl, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": version,
      "mcp-method": method,
      "mcp-name": "any",
      ...(token && { authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { name: "any", _meta } }),
  });
}
