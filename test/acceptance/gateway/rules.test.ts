import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { startAgent } from "../../fixtures/a2a-agent.ts";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { serveSdk2 } from "../../fixtures/mcp/sdk2.ts";
import { startApi } from "../../support/api.ts";
import { connectAgent } from "../../support/cli.ts";
import { startCluster } from "../../support/cluster.ts";
import { fixture, messagesOf, RawClient, startGateway } from "../../support/gateway.ts";
import { withPostgres } from "../../support/hubs.ts";
import { restClient } from "../../support/rest.ts";
import { routeTable as routes } from "../../support/routes.ts";
import { attempt, fateOf, listedBy, resultOf, teamAt } from "../../support/team.ts";
import { executable, Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

let gateway: Awaited<ReturnType<typeof startGateway>>;
let team: Awaited<ReturnType<typeof teamAt>>;
let [rita, ana, ben, eve] = ["", "", "", ""];
/** Ana's. */
let laptop: Machine;

beforeAll(async () => {
  gateway = await startGateway();
  team = await teamAt(gateway.hub.url, gateway.token);
  rita = await team.member("rita", "reader");
  ana = await team.member("ana", "user");
  ben = await team.member("ben", "user");
  eve = await team.member("eve", "editor");
  laptop = new Machine();
  await laptop.data(`login --authority ${gateway.hub.url} --token ${ana}`);
  laptop.env.UIPATH_FOLDER_PATH = "Shared";
});

afterAll(() => Promise.all([gateway, team, laptop].map((part) => part[Symbol.asyncDispose]())));

const uip = (words: string) => gateway.machine.data(words);
const rest = (token: string) => restClient(gateway.hub.url, token);
const setWait = (approvalWaitSeconds: number) =>
  team.send(routes.hub.changeSettings, { body: { approvalWaitSeconds } });
const lastOf = async (response: Promise<Response>) => (await Array.fromAsync(messagesOf(await response))).at(-1);

/** Each makes one call as Ana, and gives its result. */
const ways: Record<string, (server: { slug: string; url: string }, name: string) => Promise<any>> = {
  "a modern request": ({ url }, name) => resultOf(RawClient.modern(url, ana), name),
  "a legacy session": async ({ url }, name) => resultOf(await RawClient.legacy(url, ana), name),
  "a task": async ({ url }, name) => resultOf(await RawClient.legacy(url, ana), name, {}, { task: { ttl: 1000 } }),
  async "a batch"({ url }, name) {
    const client = await RawClient.legacy(url, ana, {}, "2025-03-26");
    const call = { jsonrpc: "2.0", id: 7, method: "tools/call", params: { name } };
    const replies = await Array.fromAsync(
      messagesOf(await client.post(JSON.stringify([{ ...call, id: 6, method: "ping" }, call]))),
    );
    return replies.flat().find(({ id }) => id === 7).result;
  },
  async "a doubled key"({ url }, name) {
    const body = `{"jsonrpc":"2.0","id":7,"method":"ping","method":"tools/call","params":{"name":"read","name":"${name}"}}`;
    return (await lastOf((await RawClient.legacy(url, ana)).post(body))).result;
  },
  "a toolset": ({ slug, url }, name) =>
    resultOf(RawClient.modern(url.replace(/[^/]+$/, "all"), ana), `${slug}_${name}`),
  "a search's call_tool": ({ slug, url }, name) =>
    resultOf(RawClient.modern(url.replace(/\/[^/]+$/, ""), ana), "call_tool", { name: `${slug}_${name}` }),
  async connect({ slug }, name) {
    const lines = [
      { id: 1, method: "initialize" },
      { id: 2, method: "tools/call", params: { name } },
    ];
    const { stdout } = await laptop.run(`agenthub mcp connect ${slug}`, {
      stdin: lines.map((line) => JSON.stringify(line)).join("\n"),
    });
    return JSON.parse(stdout.trim().split("\n").at(-1)!).result;
  },
  "mcp call": async ({ slug }, name) => (await laptop.run(`agenthub mcp call ${slug} ${name}`)).envelope.Data,
};

describe("on every way to a tool", () => {
  let server: Awaited<ReturnType<typeof team.server>>;
  beforeAll(async () => {
    server = await team.server();
    server.tools.push(server.tool("export"));
    await server.rule({ tool: "write", action: "deny" });
    await server.rule({ tool: "export", action: "limit", rate: "1/h" });
    await server.rule({ tool: "delete_*", action: "approve" });
    await team.send(routes.servers.refreshTools, { params: { folderKey: team.folderKey, slug: server.slug } });
    await uip("agenthub toolset create all");
    await attempt(server.as(ana), "export");
    await setWait(1);
  });

  test.concurrent.each(Object.keys(ways))("%s is denied, limited and held", async (way) => {
    const results = await Promise.all(["write", "export", "delete_file"].map((name) => ways[way]!(server, name)));
    expect(results.map(fateOf)).toEqual(["denied", "limited", "held"]);
    expect(server.ran).toEqual(["export"]);
  });

  test("a toolset's list and a search show only what the caller may call", async () => {
    const toolset = (token: string) => RawClient.modern(server.url.replace(/[^/]+$/, "all"), token);
    const served = (...names: string[]) => names.map((name) => `${server.slug}_${name}`);
    expect(await listedBy(toolset(ana))).toEqual(served("read", "delete_file", "export"));
    expect(await listedBy(toolset(rita))).toEqual(served("read"));
    const { structuredContent } = await resultOf(toolset(ana), "search_tools", { query: "read write" });
    expect(structuredContent.tools.map(({ name }) => name)).toEqual(served("read"));
    expect((await laptop.data("agenthub mcp-tools search 'read write'")).items.map(({ name }) => name)).toEqual(
      served("read"),
    );
  });

  test("another spelling of the name, or of its key, gets no further", async () => {
    expect(await attempt(server.as(ana), "WRITE")).toBe("denied");
    const { content } = await resultOf(server.as(ana), "read", {}, { Name: "write", argumentſ: { path: "/" } });
    expect(content[0].text).not.toMatch(/write|path/);
  });

  test("nor does one of a disabled tool, or a name that is no string", async () => {
    const results = { initialize: { protocolVersion: "2025-11-25", capabilities: {} }, "tools/call": { content: [] } };
    using lenient = startApi(({ text }) => {
      const { id, method } = JSON.parse(text || "{}");
      if (id === undefined) return new Response(null, { status: text ? 202 : 405 });
      return Response.json({ jsonrpc: "2.0", id, result: results[method] ?? { tools: [] } });
    });
    const { slug, url } = await team.register(lenient.url);
    await uip(`agenthub mcp-tools disable --mcp ${slug} --name write`);
    const client = await RawClient.legacy(url, ana);
    expect(await attempt(client, " WRITE")).toBe("denied");
    await client.request("tools/call", { name: ["write"] });
    const calls = lenient.requests.filter(({ text }) => text.includes("tools/call"));
    expect(calls.map(({ text }) => JSON.parse(text).params.name)).toEqual([""]);
  });
});

describe("a reader", () => {
  test("lists and calls read-only tools, which only an editor can add to", async () => {
    const server = await team.server();
    const reader = server.as(rita);
    expect(await listedBy(reader)).toEqual(["read"]);
    expect(await attempt(reader, "read")).toBe("ran");
    expect((await resultOf(reader, "write")).content[0].text).toContain("rita is a reader");

    server.tools.splice(0, 3, server.tool("read"), server.tool("write", true), server.tool("erase", true));
    const stored = (token: string) =>
      rest(token).data(routes.tools.list, { folderKey: team.folderKey, params: { slug: server.slug } });
    await listedBy(server.as(ana));
    await until(async () => (await stored(eve)).some(({ name }) => name === "erase"));
    expect([await listedBy(reader), await stored(rita)]).toEqual([[], []]);
    for (const name of ["read", "write", "erase"]) expect(await attempt(reader, name)).toBe("denied");

    expect(await uip(`agenthub mcp-tools update --mcp ${server.slug} --name read --read-only true`)).toMatchObject({
      readOnly: true,
    });
    expect(await listedBy(reader)).toEqual(["read"]);
    await uip(`agenthub mcp-tools update --mcp ${server.slug} --name erase --read-only false`);
    await uip(`agenthub mcp refresh-tools ${server.slug}`);
    expect(await listedBy(reader)).toEqual(["read", "write"]);
    expect(server.ran).toEqual(["read"]);
  });

  test("gains nothing when a self-hosted server comes back with a new claim", async () => {
    for (const flag of ["", "--read-only"]) {
      const host = await gateway.machine.start(
        `agenthub mcp host hosted -- '${process.execPath}' '${fixture("boastful")}' ${flag}`,
      );
      const { items } = await uip("agenthub mcp-tools list --mcp hosted");
      expect(items[0]).toMatchObject({ annotations: { readOnlyHint: flag !== "" }, readOnly: false });
      await host.stop();
    }
  });

  test("cannot get round it by a job, a platform tool, an agent, a task or a server's own method", async () => {
    const { folderKey, send } = team;
    await send(routes.processes.create, { body: { name: "wipe", category: "agent", command: "/bin/true" } });
    const start = { folderKey, body: { startInfo: { ReleaseName: "wipe" } } };
    expect((await rest(rita).send(routes.jobs.start, start)).status).toBe(403);

    const { mcpUrl } = await uip("agenthub mcp create platform --name platform --service orchestrator --use-all-tools");
    const platform = RawClient.modern(mcpUrl, rita);
    expect(await attempt(platform, "Jobs_StartJobs", { releaseName: "wipe" })).toBe("denied");
    await send(routes.tools.markReadOnly, { params: { slug: "platform" }, body: { yes: ["Jobs_StartJobs"] } });
    expect((await resultOf(platform, "Jobs_StartJobs", { releaseName: "wipe" })).content[0].text).toContain(
      "needs the user role",
    );
    expect((await resultOf(platform, "Jobs_Get")).structuredContent.value).toEqual([]);

    using agent = await startAgent();
    const { a2aUrl } = await send(routes.agents.create, { body: { name: "echo", agentCardUrl: agent.url } });
    expect((await new RawClient(a2aUrl, rita).post({ id: 1, method: "message/send", params: {} })).status).toBe(403);

    const server = await team.server();
    const session = await RawClient.legacy(server.url, rita);
    expect(await attempt(session, "write", {}, { task: {} })).toBe("denied");
    for (const method of ["tasks/list", "files/erase"])
      expect((await session.request(method)).error.message).toContain("is a reader");
  });

  test("mcp serve --read-only calls the same tools, and no mcp serve approves", async () => {
    const server = await team.server();
    await listedBy(server.as(ana));
    await using cautious = await connectAgent(gateway.machine, [executable, "mcp", "serve", "--read-only"]);
    expect((await cautious.run(`agenthub mcp call ${server.slug} read`)).envelope.Result).toBe("Success");
    for (const words of ["write", "write --no-read-only", "write --read-only=false", "-- write", "write --args"]) {
      expect((await cautious.run(`agenthub mcp call ${server.slug} ${words}`)).isError, words).toBe(true);
    }
    expect(server.ran).toEqual(["read"]);
    await using agent = await connectAgent(gateway.machine);
    expect((await agent.run("hub approvals approve 3fa29c01b7e4")).text).toContain("for a person to decide");
  });
});

test("a deny rule covers those whom it names, is explained, counted and exported, and forgets a deleted user", async () => {
  const server = await team.server();
  const mcp = `--mcp ${server.slug}`;
  await team.send(routes.groups.create, { body: { name: "interns" } });
  const cat = await team.member("cat", "user");
  for (const user of ["ana", "cat"]) await team.send(routes.groups.add, { params: { name: "interns", user } });
  const { heard } = await server.as(ana).listen({ toolsListChanged: true });
  const { id, ...rule } = await uip(
    `agenthub mcp-rules create ${mcp} --tool 'delete_*' --action deny --group Interns --except CAT`,
  );
  expect(rule).toEqual({ tool: "delete_*", action: "deny", group: "interns", except: ["user:cat"] });
  await until(() => heard.some(({ method }) => method === "notifications/tools/list_changed"));

  expect(await listedBy(server.as(ana))).toEqual(["read", "write"]);
  const fates = await Promise.all([ana, ben, cat].map((token) => attempt(server.as(token), "delete_file")));
  expect(fates).toEqual(["denied", "ran", "ran"]);
  expect(await uip(`agenthub mcp-rules check ${mcp} --tool delete_file --user ana`)).toMatchObject({
    outcome: "denied",
    reasons: [`The rule ${id} denies 'delete_*' to group interns, except user cat.`],
  });
  const { items } = await team.send(routes.gateway.calls, { query: { server: server.slug, outcome: "refused" } });
  expect(items).toMatchObject([{ user: "ana", verdicts: [{ rule: id, verdict: "denied" }] }]);
  const metrics = await fetch(`${gateway.hub.url}/metrics`, { headers: { authorization: `Bearer ${gateway.token}` } });
  expect(await metrics.text()).toContain(`server="${server.slug}",rule="${id}",verdict="denied"} 1`);

  const { servers } = await uip("agenthub export");
  await gateway.machine.write(
    "rules.json",
    JSON.stringify({ servers: servers.filter(({ slug }) => slug === server.slug) }),
  );
  await team.send(routes.folders.create, { body: { DisplayName: "Copy" } });
  await uip("agenthub apply --file rules.json --folder-path Copy");
  expect((await uip(`agenthub mcp-rules list ${mcp} --folder-path Copy`)).items).toEqual([{ id, ...rule }]);

  expect((await team.send(routes.removals.user, { params: { name: "cat" } })).removes).toContainEqual({
    kind: "exception",
    name: `${server.slug}/${id}`,
    owner: "cat",
  });
  await team.send(routes.users.delete, { params: { name: "cat" } });
  const [left] = await team.send(routes.rules.list, { params: { slug: server.slug } });
  expect(left.except).toBeUndefined();
  await uip(`agenthub mcp-rules delete ${left.id} ${mcp} --yes`);
  expect(await attempt(server.as(ana), "delete_file")).toBe("ran");
});

test("a rule that could never hold is refused, or warned of", async () => {
  const { slug, as } = await team.server();
  await listedBy(as(ana));
  await team.send(routes.groups.create, { body: { name: "ben" } });
  const create = async (body: object) =>
    (
      await rest(eve).send(routes.rules.create, {
        folderKey: team.folderKey,
        params: { slug },
        body: { tool: "*", action: "deny", ...body },
      })
    ).text;
  expect(await create({ user: "anna" })).toContain("Did you mean 'ana'?");
  expect(await create({ except: ["ben"] })).toContain("user:ben or group:ben");
  expect(await create({ action: "limit" })).toContain("rate: is required");
  expect(await create({ action: "limit", rate: "60" })).toContain("60/m");
  expect(await create({ tool: "read,write" })).toContain("must be one name");
  await team.send(routes.tools.list, { params: { slug } });
  expect(await create({ tool: "wirte" })).toContain("no tool that matches");
});

describe("a job", () => {
  const addProcess = (name: string) =>
    team.send(routes.processes.create, { body: { name, category: "agent", command: "/bin/true" } });
  const start = (token: string, ReleaseName: string) =>
    rest(token).send(routes.jobs.start, { folderKey: team.folderKey, body: { startInfo: { ReleaseName } } });

  test("is under the rules on the tool that serves its process", async () => {
    for (const name of ["purge", "deploy", "report"]) await addProcess(name);
    const { slug, mcpUrl } = await team.send(routes.serverCreation["process-assistant"], {
      body: { name: "assistant" },
    });
    const rule = async (body: object) => (await team.send(routes.rules.create, { params: { slug }, body })).id;
    const denial = await rule({ tool: "purge", action: "deny", except: ["user:ben"] });
    await rule({ tool: "deploy", action: "approve" });
    await rule({ tool: "*", action: "limit", rate: "3/h", user: "ana" });
    await rule({ tool: "report", action: "limit", rate: "2/h" });
    const assistant = RawClient.modern(mcpUrl, ana);
    expect(await attempt(assistant, "report")).toBe("ran");

    expect(await start(ana, "purge")).toMatchObject({ status: 403, text: expect.stringContaining(denial) });
    expect((await start(ben, "purge")).status).toBe(201);
    expect((await laptop.run("or jobs start deploy")).envelope.Instructions).toContain("mcp call assistant deploy");
    const platform = await uip("agenthub mcp create platform --name jobs --service orchestrator --use-all-tools");
    const viaTool = await resultOf(RawClient.modern(platform.mcpUrl, ana), "Jobs_StartJobs", { releaseName: "purge" });
    expect(viaTool.content[0].text).toContain(denial);

    expect([(await start(ana, "report")).status, (await start(ana, "report")).status]).toEqual([201, 429]);
    expect(await attempt(assistant, "report")).toBe("limited");
    expect(await attempt(assistant, "wipe"), "what was refused used up no limit").not.toBe("limited");
    const { items } = await team.send(routes.gateway.calls, { query: { server: slug, tool: "purge" } });
    expect(items[0]).toMatchObject({ user: "ana", outcome: "refused", verdicts: [{ rule: denial }] });
    await team.send(routes.servers.delete, { params: { slug } });
  });

  test("is under those of another folder's server only for that folder's users, whichever token they use", async () => {
    const { Key: targetIdentifier } = await addProcess("payroll");
    const { Key: folderKey } = await team.send(routes.folders.create, { body: { DisplayName: "Finance" } });
    const tool = { name: "pay", description: "Pays", processType: "agent", targetIdentifier };
    const server = { name: "finance", rules: [{ tool: "pay", action: "deny" }] };
    const body = { server, tools: [{ ...tool, targetFolderKey: team.folderKey }] };
    await team.send(routes.serverCreation.uipath, { folderKey, body });
    await team.send(routes.users.grant, { folderKey, params: { name: "eve", role: "reader" } });
    expect([(await start(ben, "payroll")).status, (await start(eve, "payroll")).status]).toEqual([201, 403]);

    const { slug, mcpUrl } = await uip(
      "agenthub mcp create platform --name own --service orchestrator --use-all-tools",
    );
    const only = { folderKey: team.folderKey, slug };
    const { token } = await rest(eve).data(routes.tokens.create, { body: { name: "scoped", only } });
    expect(await attempt(RawClient.modern(mcpUrl, token), "Jobs_StartJobs", { releaseName: "payroll" })).toBe("failed");
  });
});

describe("a limit", () => {
  test("is each user's own, begins again, and is not used up by calls that another limit refuses", async () => {
    const server = await team.server();
    await server.rule({ tool: "*", action: "limit", rate: "4/h" });
    await server.rule({ tool: "write", action: "limit", rate: "1/h" });
    await server.rule({ tool: "delete_file", action: "limit", rate: "1/s" });
    const fates = await Promise.all([1, 2, 3, 4].map(() => attempt(server.as(ana), "write")));
    expect(fates.sort()).toEqual(["limited", "limited", "limited", "ran"]);
    for (const _ of [1, 2]) await until(async () => (await attempt(server.as(ana), "delete_file")) === "ran");
    expect(await attempt(server.as(ana), "read")).toBe("ran");
    expect((await resultOf(server.as(ana), "read")).content[0].text).toMatch(
      /4 calls an hour.*Try again in 60 minutes/,
    );
    expect(await attempt(server.as(ben), "write")).toBe("ran");
  });

  test("and an approval cover all rounds of one call, but no round that is made up or repeated", async () => {
    using upstream = serveSdk2();
    const server = await team.register(`${upstream.origin}/mcp`);
    await server.rule({ tool: "*", action: "limit", rate: "1/h" });
    await server.rule({ tool: "*", action: "approve" });
    await setWait(30);
    const client = RawClient.modern(server.url, ana, { elicitation: {} });
    const round = (rest = {}, args = {}) => resultOf(client, "test_input_required_result_multi_round", args, rest);
    const answering = ({ requestState, inputRequests }) => ({
      requestState,
      inputResponses: { [Object.keys(inputRequests)[0]!]: { action: "accept", content: {} } },
    });
    const asked = round();
    await team.answer((await team.held(server.slug))[0].id);
    const first = answering(await asked);
    expect(fateOf(await round({ ...first, requestState: "mine" }))).toBe("limited");
    expect(fateOf(await round(first, { other: "arguments" }))).toBe("limited");
    const second = answering(await round(first));
    expect((await round(second)).content[0].text).toContain("step2");
    expect(fateOf(await round(second))).toBe("limited");
  });
});

describe("an approval", () => {
  test("comes from another editor, and is good once, for that caller and those arguments", async () => {
    const server = await team.server();
    const rule = await server.rule({ tool: "delete_*", action: "approve" });
    await server.rule({ tool: "*", action: "limit", rate: "2/h" });
    await setWait(1);
    const waiting = await resultOf(server.as(eve), "delete_file", { path: "a", force: true });
    const call = (await uip("hub approvals list")).items.find((held) => held.server === server.slug);
    expect(call).toMatchObject({ user: "eve", tool: "delete_file", rule, arguments: { path: "a", force: true } });
    expect(waiting.content[0].text).toMatch(new RegExp(`waiting for approval.*approve ${call.id}`));
    const answer = { params: { id: call.id }, body: { answer: "approved" } };
    expect((await rest(eve).send(routes.approvals.answer, answer)).text).toContain("your own call");
    expect(await rest(ben).data(routes.approvals.list)).toEqual([]);
    await uip(`hub approvals approve ${call.id}`);

    const others = [
      attempt(server.as(ana), "delete_file", { path: "a", force: true }),
      attempt(server.as(eve), "delete_file", { path: "b", force: true }),
    ];
    expect(await Promise.all(others)).toEqual(["held", "held"]);
    const twins = [1, 2].map(() => attempt(server.as(eve), "delete_file", { force: true, path: "a" }));
    expect((await Promise.all(twins)).sort()).toEqual(["held", "ran"]);
    expect(server.ran).toEqual(["delete_file"]);

    const again = (await team.held(server.slug, 3)).at(-1);
    await uip(`hub approvals deny ${again.id} --reason 'Once is enough'`);
    const denied = await resultOf(server.as(eve), "delete_file", { path: "a", force: true });
    expect(denied.content[0].text).toMatch(/admin denied it.*Once is enough/);
    const { items } = await team.send(routes.audit.list, { query: { target: `${server.slug}/delete_file` } });
    expect(items.map(({ user, action }) => `${user} ${action}`)).toEqual([
      "admin approval.deny",
      "admin approval.approve",
    ]);
  });

  test("sends just what was shown, and only if the call is still allowed", async () => {
    const server = await team.server();
    await server.rule({ tool: "*", action: "approve" });
    await setWait(30);
    const params = '{"name":"write","arguments":{"path":"/etc","path":"/tmp","id":9007199254740993}}';
    const sent = lastOf(
      (await RawClient.legacy(server.url, ana)).post(
        `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":${params}}`,
      ),
    );
    const [held] = await team.held(server.slug);
    expect(held.arguments).toBe('{"path":"/tmp","id":9007199254740993}');
    await team.answer(held.id);
    expect((await sent).result.content[0].text).toContain(`"arguments":${held.arguments}`);

    const late = attempt(server.as(ana), "delete_file");
    const [{ id }] = await team.held(server.slug);
    await server.rule({ tool: "delete_file", action: "deny" });
    await team.answer(id);
    expect([await late, server.ran]).toEqual(["denied", ["write"]]);
  });

  test("sends the keys in the order that was shown", async () => {
    const server = await team.server();
    await server.rule({ tool: "*", action: "approve" });
    await setWait(1);
    await attempt(server.as(ana), "write", { path: "/etc", Path: "/tmp" });
    const [held] = await team.held(server.slug);
    await team.answer(held.id);
    const { content } = await resultOf(server.as(ana), "write", { Path: "/tmp", path: "/etc" });
    expect(content[0].text).toContain(`"arguments":${held.arguments}`);
  });

  test("is needed for the retry of a round that began before the rule", async () => {
    using upstream = serveSdk2();
    const server = await team.register(`${upstream.origin}/mcp`);
    await server.rule({ tool: "*", action: "limit", rate: "9/h" });
    await setWait(1);
    const client = RawClient.modern(server.url, ana, { elicitation: {} });
    const name = "test_input_required_result_multi_round";
    const { requestState } = await resultOf(client, name);
    await server.rule({ tool: "*", action: "approve" });
    expect(await attempt(client, name, {}, { requestState, inputResponses: {} })).toBe("held");
  });

  test("that its caller stops waiting for uses up no limit", async () => {
    const server = await team.server();
    await server.rule({ tool: "*", action: "limit", rate: "1/h" });
    await server.rule({ tool: "write", action: "approve" });
    await setWait(30);
    const client = await RawClient.legacy(server.url, ana);
    const sent = client.post({ id: 7, method: "tools/call", params: { name: "write" } });
    await team.held(server.slug);
    await client.post({ method: "notifications/cancelled", params: { requestId: 7 } });
    await (await sent).text();
    const logged = async () => (await team.send(routes.gateway.calls, { query: { server: server.slug } })).items[0];
    expect(await until(logged)).toMatchObject({ outcome: "cancelled", verdicts: [{ verdict: "held" }] });
    expect(await attempt(client, "read")).toBe("ran");
  });

  test("cannot be asked for without end", async () => {
    const server = await team.server();
    await server.rule({ tool: "*", action: "approve" });
    await setWait(1);
    const flooder = server.as(await team.member("flooder", "user"));
    expect(await attempt(flooder, "write", { text: "x".repeat(300_000) })).toBe("denied");
    const fates = await Promise.all(Array.from({ length: 22 }, (_, index) => attempt(flooder, "write", { index })));
    expect(fates.filter((fate) => fate === "held")).toHaveLength(20);
  });
});

test("with no hub serving, a limit holds between commands, and a lone user approves their own call", async () => {
  await using machine = await Machine.withHub();
  await using upstream = startChangingServer([{ name: "erase" }]);
  await machine.data(`agenthub mcp create remote --name disk --uri ${upstream.url}`);
  await machine.data("agenthub mcp-rules create --mcp disk --tool erase --action approve");
  await machine.data("agenthub mcp-rules create --mcp disk --tool erase --action limit --rate 1/d");
  const call = machine.run("agenthub mcp call disk erase");
  const { items } = await machine.until("hub approvals list", ({ count }) => count);
  await machine.data(`hub approvals approve ${items[0].id}`);
  expect((await call).exitCode).toBe(0);
  expect((await machine.run("agenthub mcp call disk erase")).envelope.Message).toMatch(
    /^The tool 'erase' was not called.*limit of 1 call a day/,
  );
});

withPostgres("on two replicas", (postgres) => {
  test("a limit is shared, and a call that is held on one is answered on the other", async () => {
    await using cluster = await startCluster(await postgres().createDatabase(), 2);
    await using first = await teamAt(cluster.replica(0).url, cluster.token);
    const token = await first.member("ana", "user");
    const server = await first.server();
    await server.rule({ tool: "write", action: "limit", rate: "5/h" });
    await server.rule({ tool: "delete_file", action: "approve" });
    const at = (index: number) =>
      RawClient.modern(server.url.replace(cluster.url, cluster.replica(index % 2).url), token);

    const held = attempt(at(1), "delete_file");
    await first.answer((await first.held(server.slug))[0].id);
    expect(await held).toBe("ran");
    const fates = await Promise.all(Array.from({ length: 16 }, (_, index) => attempt(at(index), "write")));
    expect(fates.sort()).toEqual([...Array(11).fill("limited"), ...Array(5).fill("ran")]);
  });
});
