import { afterAll, expect, test } from "bun:test";
import { watched } from "../../fixtures/mcp/content.ts";
import { fixture, messagesOf, RawClient, said, startGateway } from "../../support/gateway.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
afterAll(() => gateway[Symbol.asyncDispose]());
const { machine, token } = gateway;
const everything = Bun.resolveSync("@modelcontextprotocol/server-everything/dist/index.js", import.meta.dir);

async function add(slug: string, script: string, flags = "") {
  const create = `agenthub mcp create command --name ${slug} --command ${process.execPath} --arg ${script} ${flags}`;
  const { mcpUrl } = await machine.data(create);
  await machine.run(`agenthub mcp refresh-tools ${slug} --wait`);
  return mcpUrl as string;
}

const toolset = async (line: string) => (await machine.data(`agenthub toolset create ${line}`)).mcpUrl as string;
const names = async (client: RawClient, list = "tools") =>
  (await client.request(`${list}/list`)).result[list].map((item: any) => item.uri ?? item.name);
const call = (client: RawClient, name: string, args = {}) => client.request("tools/call", { name, arguments: args });
const children = async () => (await machine.data("hub status")).children;

const longSlug = "a-server-with-a-slug-that-takes-most-of-a-name";
const [roughUrl] = await Promise.all([
  add("rough", fixture("rough")),
  add(longSlug, fixture("rough"), "--isolation session --pin-tools"),
  add("old", fixture("sdk1")),
  add("new", fixture("sdk2"), "--isolation session"),
  add("every", everything),
  add("broken", fixture("rough"), "--arg=--fails"),
]);
const folderUrl = roughUrl.replace(/\/rough$/, "");
const [allUrl, searchUrl] = await Promise.all([toolset("all --mode direct"), toolset("found --mode search")]);
const userToken = await gateway.user("ana");
const eras = [
  ["legacy", RawClient.legacy],
  ["modern", async (url: string, token: string, capabilities = {}) => RawClient.modern(url, token, capabilities)],
] as const;

test.each(eras)("a %s client's lists and searches start no server", async (_, connect) => {
  const before = await children();
  const client = await connect(allUrl, userToken);
  expect(await names(client)).toEqual(expect.arrayContaining(["rough_echo", "every_get-sum", "new_test_simple_text"]));
  expect(await names(client, "prompts")).toContain("every_args-prompt");
  expect((await client.request("resources/templates/list")).result.resourceTemplates).not.toBeEmpty();
  const { result } = await call(await connect(searchUrl, userToken), "search_tools", {
    query: "sum of numbers",
    limit: 2,
  });
  expect(result.structuredContent.tools).toHaveLength(2);
  expect(result.structuredContent.tools[0]).toMatchObject({ name: "every_get-sum", inputSchema: { type: "object" } });
  expect(await children()).toBe(before);
});

test("one user's resources are not listed to another, who can still read their own", async () => {
  const [admin, ana] = [RawClient.modern(allUrl, token), RawClient.modern(allUrl, userToken)];
  const uri = (await names(admin, "resources")).find((one: string) => one.startsWith("demo:"));
  expect(await names(ana, "resources")).toEqual([]);
  expect((await ana.request("resources/read", { uri })).result.contents[0].uri).toBe(uri);
  await until(async () => (await names(ana, "resources")).includes(uri));
});

test.each(eras)("a %s call shares the child of a direct one, exactly as it was written", async (_, connect) => {
  const [whole, direct] = [await connect(folderUrl, token), await connect(roughUrl, token)];
  expect(await whole.call("rough_pid")).toBe(await direct.call("pid"));
  const big = (JSON as any).rawJSON("9007199254740993");
  const line = await whole.call("call_tool", { name: "rough_verbatim", arguments: { whole: big } });
  expect(line).toContain('"name":"verbatim","arguments":{"whole":9007199254740993}');
  await machine.until("hub calls list --server rough", ({ items }) =>
    items.some((row: any) => row.tool === "verbatim"),
  );
});

test("a long name is shortened, and a session has its own child of each server that asks for that", async () => {
  const [one, other] = [await RawClient.legacy(allUrl, token), await RawClient.legacy(allUrl, token)];
  const pid = (await names(one)).find((name: string) => /^a-server-with-a-_pid_[\da-f]{8}$/.test(name));
  const first = await one.call(pid);
  expect((await call(one, "new_test_simple_text")).result.content[0].type).toBe("text");
  expect(await one.call(pid)).toBe(first);
  expect(await other.call(pid)).not.toBe(first);
  await other.close();

  await one.call(`${longSlug}_redefine`);
  expect((await one.call(`${longSlug}_echo`)).message).toContain("pinned");
  const before = await children();
  await one.close();
  await until(async () => (await children()) <= before - 2);
});

test("a broken or inactive member fails only its own calls, and says why to those who may know", async () => {
  const [admin, ana] = [RawClient.modern(allUrl, token), RawClient.modern(allUrl, userToken)];
  expect((await admin.call("broken_echo")).message).toMatch(/^broken: .*cannot open the database/s);
  expect((await ana.call("broken_echo")).message).toMatch(/^broken: (?!.*database)/s);
  await machine.data("agenthub mcp update broken --is-active false");
  expect((await ana.call("broken_echo")).message).toContain("'broken' is inactive");
  expect(await ana.call("rough_echo", { a: 1 })).toEqual({ a: 1 });
});

test("a member that never answers holds up no list and no other call", async () => {
  const reached = Promise.withResolvers();
  const answer = Promise.withResolvers<Response>();
  const fetch = () => {
    reached.resolve();
    return answer.promise;
  };
  using mute = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  const { slug } = await gateway.remote(mute.url.href);
  const client = await RawClient.legacy(allUrl, token);
  const stalled = client.call(`${slug}_echo`);
  await reached.promise;
  const others = Promise.all([names(client), client.call("rough_echo", { a: 1 })]);
  expect(await Promise.race([stalled, others])).toEqual([expect.arrayContaining(["rough_echo"]), { a: 1 }]);
  answer.resolve(new Response(null, { status: 500 }));
  expect((await stalled).message).toStartWith(`${slug}: `);
});

test("progress and cancellation cross", async () => {
  const client = await RawClient.legacy(searchUrl, token);
  const ticking = { name: "rough_tick", arguments: { times: 2, ms: 1 } };
  const heard = await client.exchange("tools/call", {
    name: "call_tool",
    arguments: ticking,
    _meta: { progressToken: "p" },
  });
  expect(heard.slice(0, 2).map(({ params }) => [params.progressToken, params.progress])).toEqual([
    ["p", 1],
    ["p", 2],
  ]);

  const waiting = client.send("tools/call", { name: "rough_wait" }, { id: "w" });
  await until(() => client.call("rough_waiting"));
  await client.post({ method: "notifications/cancelled", params: { requestId: "w" } });
  await until(async () =>
    (await client.call("rough_received")).some((one: any) => one.method === "notifications/cancelled"),
  );
  await (await waiting).text();
  await client.call("rough_release");
});

test("a modern client answers a legacy server's elicitation through call_tool", async () => {
  const client = RawClient.modern(searchUrl, token, { elicitation: {} });
  const params = { name: "call_tool", arguments: { name: "rough_ask" } };
  const { requestState, inputRequests } = (await client.request("tools/call", params)).result;
  const inputResponses = { [Object.keys(inputRequests)[0]!]: { action: "decline" } };
  expect(said(await client.request("tools/call", { ...params, requestState, inputResponses })).result).toEqual({
    action: "decline",
  });
});

test("call_read_only_tool calls only what is marked so", async () => {
  const client = RawClient.modern(searchUrl, token);
  expect(await names(client)).toEqual(["search_tools", "call_tool", "call_read_only_tool"]);
  const read = (name: string, args: unknown = {}) => call(client, "call_read_only_tool", { name, arguments: args });
  expect((await read("every_echo", '{"message": "hi"}')).result.content[0].text).toBe("Echo: hi");
  for (const name of ["rough_count", "rough_unlisted", "nobody_echo", "call_tool"])
    expect((await read(name)).result.isError).toBe(true);
  expect(await client.call("rough_count")).toBeLessThanOrEqual(2);
});

test("readers, marks and rules hold in lists, searches and calls", async () => {
  const readerToken = await gateway.user("rea");
  await machine.data("hub user grant rea --role reader");
  await machine.data("agenthub mcp-tools update --mcp rough --name pid --read-only true");
  await machine.data("agenthub mcp-rules create --mcp every --tool get-env --action deny --user rea");
  const reader = RawClient.modern(allUrl, readerToken);
  const listed = await names(reader);
  expect(listed.filter((name: string) => /^(rough_|every_get-env)/.test(name))).toEqual(["rough_pid"]);
  expect(JSON.stringify(await call(reader, "search_tools", { query: "every_get-env" }))).not.toContain("get-env");
  for (const name of ["rough_count", "every_get-env"])
    expect((await call(reader, "call_tool", { name })).result.content[0].text).toContain("was not called");
  expect(await reader.call("call_read_only_tool", { name: "rough_pid" })).toBeNumber();
  await machine.data("agenthub mcp call found rough_pid --read-only");
  expect((await machine.run("agenthub mcp call found call_tool name=rough_count --read-only")).envelope.ErrorCode).toBe(
    "not_supported",
  );
});

test("a call that a rule holds goes on once it is approved, as that of the real tool", async () => {
  await machine.data("agenthub mcp-rules create --mcp rough --tool env --action approve --user ana");
  const held = RawClient.modern(searchUrl, userToken).call("call_tool", {
    name: "rough_env",
    arguments: { name: "PATH" },
  });
  const { items } = await machine.until("hub approvals list", ({ items }) => items.length > 0);
  expect(items[0]).toMatchObject({ server: "rough", tool: "env" });
  await machine.data(`hub approvals approve ${items[0].id}`);
  expect(await held).toBeString();
});

test("a toolset's token reaches only what it chose, and nothing that is disabled", async () => {
  const url = await toolset("few --include 'rough/e*' --include every --exclude 'every/*' --exclude '*/env'");
  const scoped = (await machine.data("hub token create few --server few")).token;
  const client = await RawClient.legacy(url, scoped);
  expect([await names(client), await names(client, "prompts"), await names(client, "resources")]).toEqual([
    ["rough_echo"],
    [],
    [],
  ]);
  for (const name of ["rough_env", "ROUGH_env", "every_echo", "all_rough_pid", "broken_echo"]) {
    expect((await client.call(name)).code).toBe(-32602);
    expect((await call(client, "call_tool", { name })).result.isError).toBe(true);
  }
  for (const uri of ["demo://resource/dynamic/text/1", "uip://via/every/demo://resource/dynamic/text/1"])
    expect((await client.request("resources/read", { uri })).error.code).toBe(-32002);
  expect((await client.request("prompts/get", { name: "every_simple-prompt" })).error.code).toBe(-32602);
  for (const other of [folderUrl, roughUrl])
    expect((await RawClient.modern(other, scoped).send("tools/list")).status).toBe(401);

  const { heard, ended } = await client.listen();
  await machine.data("agenthub mcp-tools disable --mcp rough --name echo");
  await until(() => heard.length > 0);
  expect(heard).toEqual([{ jsonrpc: "2.0", method: "notifications/tools/list_changed" }]);
  expect(await names(client)).toEqual([]);
  expect((await call(client, "search_tools", { query: "echo" })).result.structuredContent.tools).toEqual([]);
  expect((await call(client, "rough_echo")).result.isError).toBe(true);
  await machine.data("agenthub mcp-tools enable --mcp rough --name echo");
  expect((await machine.run("agenthub toolset delete few --dry-run")).envelope.ErrorCode).toBe("confirmation_required");
  await machine.data("agenthub toolset delete few --yes");
  await ended;
});

test("a URI that two servers have names its server, in lists, reads and subscriptions", async () => {
  const client = await RawClient.legacy(allUrl, token);
  const uri = `uip://via/old/${watched}`;
  expect(await names(client, "resources")).toEqual(
    expect.arrayContaining(["uip://via/old/test://static-text", "uip://via/new/test://static-text"]),
  );
  expect((await client.request("resources/read", { uri: "test://static-text" })).error.message).toContain(
    "uip://via/old/",
  );
  const filled = "uip://via/new/test://template/7/data";
  expect((await client.request("resources/read", { uri: filled })).result.contents[0].uri).toBe(filled);

  const { heard } = await client.listen();
  const touched = "uip://via/rough/note://1";
  expect((await client.request("resources/subscribe", { uri })).result).toEqual({});
  await client.request("resources/subscribe", { uri: touched });
  await client.call("rough_touch", { uri: "note://1" });
  await until(() => heard.some(({ params }) => params?.uri === touched));
  await client.close();
});

test("a lost role ends a toolset's calls and streams", async () => {
  const client = RawClient.modern(folderUrl, await gateway.user("ben"));
  const { ended } = await client.listen({ toolsListChanged: true });
  const waiting = client.send("tools/call", { name: "rough_wait" });
  await until(() => client.call("rough_waiting"));
  await machine.data("hub user revoke ben --role user");
  expect((await Array.fromAsync(messagesOf(await waiting))).at(-1).error).toBeDefined();
  await ended;
  expect((await client.send("tools/list")).status).toBe(403);
});

test("toolsets share the folder's slugs, work with the commands, and travel in an export", async () => {
  const code = async (line: string) => (await machine.run(line)).envelope.ErrorCode;
  expect(await code("agenthub toolset create ROUGH")).toBe("conflict");
  expect(await code("agenthub mcp create uipath --name found")).toBe("conflict");
  expect((await machine.data("agenthub mcp list")).items.map((one: any) => one.slug)).not.toContain("found");
  expect((await machine.run("agenthub toolset update found --exclude 'evry/*'")).stderr).toContain("matches none");
  expect((await machine.data("agenthub mcp call found every_get-sum a=1 b=2")).content[0].text).toContain("3");
  expect((await machine.data("agenthub mcp-tools search sum of numbers --all-folders")).items[0]).toMatchObject({
    name: "every_get-sum",
    server: "every",
    folderPath: "Shared",
  });
  expect((await machine.data("agenthub mcp-prompts list --mcp all")).items).not.toBeEmpty();
  expect(JSON.stringify(await machine.data("agenthub mcp-prompts get args-prompt city=Oslo --mcp every"))).toContain(
    "Oslo",
  );
  const [{ uri }] = (await machine.data("agenthub mcp-resources list --mcp every")).items;
  expect((await machine.data(`agenthub mcp-resources read ${uri} --mcp all`)).contents[0].uri).toBe(uri);

  const { toolsets } = await machine.data("agenthub export");
  const file = await machine.write("toolsets.json", JSON.stringify({ toolsets }));
  await machine.data("or folders create Other");
  const apply = async () =>
    (await machine.data(`agenthub apply --file ${file} --folder-path Other`)).items.map((item: any) => item.status);
  expect([await apply(), await apply()]).toEqual([
    ["created", "created"],
    ["unchanged", "unchanged"],
  ]);
  expect((await machine.data("agenthub export --folder-path Other")).toolsets).toEqual(toolsets);
  expect((await machine.run("or folders delete Other --yes")).envelope.Message).toContain("toolsets");
});

test("a key that only looks like the checked one does not reach the server", async () => {
  const client = await RawClient.legacy(allUrl, token);
  const uri = "uip://via/rough/note://1";
  await client.request("resources/read", { uri, URI: "note://hidden" });
  await client.request("completion/complete", {
    ref: { type: "ref/prompt", name: "rough_shown", Name: "hidden" },
    Ref: { type: "ref/prompt", name: "hidden" },
  });
  const received = JSON.stringify(await client.call("rough_received"));
  expect(received).toContain('"name":"shown"');
  expect(received).not.toContain("hidden");
});

test("a remote server cannot lead back to itself", async () => {
  const create = async (name: string, uri: string, folder = "Shared") =>
    (await machine.run(`agenthub mcp create remote --name ${name} --uri ${uri} --folder-path ${folder}`)).envelope;
  await machine.data("or folders create Far");
  const far = (await create("near", folderUrl, "Far")).Data.mcpUrl;
  for (const uri of [folderUrl, allUrl, far]) expect((await create("loop", uri)).Message).toContain("a loop");
  await create("early", `${folderUrl}/late`);
  await toolset("late");
  expect((await RawClient.modern(allUrl, token).call("early_echo")).message).toContain("a loop");
});

test("sessions at a toolset are counted, and their members add none", async () => {
  const sessions = async () => (await machine.data("hub status")).sessions;
  const before = await sessions();
  const client = await RawClient.legacy(allUrl, userToken);
  await client.call("rough_pid");
  expect(await sessions()).toBe(before + 1);
  await client.close();
  expect(await sessions()).toBe(before);
});
