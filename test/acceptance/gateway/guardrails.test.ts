import { afterAll, beforeAll, expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { toRecord } from "../../../src/api/guardrail-record.ts";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { serveSdk2 } from "../../fixtures/mcp/sdk2.ts";
import { startApi } from "../../support/api.ts";
import { messagesOf, RawClient, startGateway } from "../../support/gateway.ts";
import { filesHolding } from "../../support/leaks.ts";
import { examplesIn, page } from "../../support/manual.ts";
import { restClient } from "../../support/rest.ts";
import { routeTable as routes } from "../../support/routes.ts";
import { fateOf, resultOf, teamAt } from "../../support/team.ts";
import { refused } from "../agenthub/support.ts";

let gateway: Awaited<ReturnType<typeof startGateway>>;
let team: Awaited<ReturnType<typeof teamAt>>;
beforeAll(async () => {
  gateway = await startGateway();
  team = await teamAt(gateway.hub.url, gateway.token);
});
afterAll(() => Promise.all([gateway, team].map((part) => part[Symbol.asyncDispose]())));

const email = "jo.bloggs@example.com";
const key = `ghp_${"a1B2".repeat(9)}`;
const card = "4111111111111111";
const uip = (words: string) => gateway.machine.data(words);
const say = (text: string) => ({ content: [{ type: "text", text }] });
const guard = ({ slug }, validator, action, more = {}) =>
  team.send(routes.guardrails.create, { params: { slug }, body: toRecord({ validator, action, ...more }) });
const repliesTo = async (response: Promise<Response>) => (await Array.fromAsync(messagesOf(await response))).flat();
const elicits = { elicitation: {} };

test("a result comes out redacted and valid for a real client, or blocked, and no log has the value", async () => {
  const typed = (name, value, schema) => ({
    name,
    outputSchema: { type: "object", properties: { value: schema } },
    reply: () => ({ ...say(JSON.stringify({ value })), structuredContent: { value } }),
  });
  const resource = (text) => ({ type: "resource", resource: { uri: "file:///a", text } });
  await using upstream = startChangingServer([
    typed("text", `${email}\n${key}`, { type: "string" }),
    typed("address", email, { type: "string", format: "email" }),
    typed("number", Number(card), { type: "number" }),
    { name: "long", reply: () => ({ content: [resource(`${"word ".repeat(200_000)}${email} ${key}`)] }) },
  ]);
  const server = await team.register(upstream.url);
  await guard(server, "pii-detection", "redact");
  await guard(server, "secrets", "redact");
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${gateway.token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(server.url), { requestInit }));
  await client.listTools();
  const call = (name): Promise<any> => client.callTool({ name });

  const value = "[REDACTED:Email]\n[REDACTED:Secret]";
  expect(await call("text")).toEqual({ ...say(JSON.stringify({ value })), structuredContent: { value } });
  expect((await call("address")).structuredContent).toEqual({ value: "redacted@redacted.invalid" });
  expect((await call("long")).content[0].resource.text).toEndWith("word [REDACTED:Email] [REDACTED:Secret]");
  expect((await call("number")).content[0].text).toContain("would not fit the tool's output schema");
  await client.close();

  const { items } = await uip(`hub calls list --server ${server.slug}`);
  expect(items[0]).toMatchObject({ outcome: "refused", verdicts: [{ rule: "pii-detection", verdict: "blocked" }] });
  expect(items.at(-1).verdicts.map(({ rule }) => rule)).toEqual(["pii-detection", "secrets"]);
  expect(JSON.stringify(items)).not.toMatch(/bloggs|ghp_|4111111/);
  expect(await (await fetch(`${gateway.hub.url}/metrics`, requestInit)).text()).toContain(
    `server="${server.slug}",rule="secrets",verdict="redacted"} 2`,
  );
});

test("blocked arguments never reach the server, however they are written or sent", async () => {
  const server = await team.server();
  await guard(server, "pii-detection", "block", { reason: "No cards" });
  const client = await RawClient.legacy(server.url, gateway.token, {}, "2025-03-26");
  const written = [
    `"arguments":{"a":{"b":"${card}","b":"x"}}`,
    `"arguments":{"a":"\\u0034${card.slice(1)}"}`,
    `"arguments":{"a":[${card}]},"task":{}`,
    `"arguments":{"${card}":1}`,
    `"arguments":{"a":"${"x ".repeat(50_000)}${card}"}`,
    `"inputResponses":{"a":{"content":{"b":"${card}"}}},"requestState":"s"`,
  ];
  const batch = written.map(
    (rest, id) => `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"write",${rest}}}`,
  );
  const replies = await repliesTo(client.post(`[${batch}]`));
  expect(replies.map(({ result }) => fateOf(result))).toEqual(written.map(() => "blocked"));
  expect(replies[0].result.content[0].text).toStartWith(
    "No cards. The pii-detection guardrail blocked the arguments: it found CreditCardNumber.",
  );
  const { mcpUrl } = await uip(`agenthub toolset create searched --include '${server.slug}/*' --mode search`);
  const throughSearch = { name: `${server.slug}_write`, arguments: { card } };
  expect(fateOf(await resultOf(RawClient.modern(mcpUrl, gateway.token), "call_tool", throughSearch))).toBe("blocked");
  expect(server.ran).toEqual([]);
});

test("input in later rounds is checked, between any two eras", async () => {
  using modern = serveSdk2();
  const servers = [
    { ...(await gateway.command("rough")), name: "ask" },
    { ...(await team.register(`${modern.origin}/mcp`)), name: "test_input_required_result_elicitation" },
  ];
  for (const { slug, url, name } of servers) {
    using checker = startApi(() => Response.json({ allow: true }));
    await guard({ slug }, "pii-detection", "redact");
    await guard({ slug }, "secrets", "block");
    await guard({ slug }, "webhook", "block", { url: checker.url });
    const accept = (text) => ({ action: "accept", content: { name: text } });
    async function asModern(text) {
      const client = RawClient.modern(url, gateway.token, elicits);
      const { inputRequests, requestState } = await resultOf(client, name);
      return resultOf(
        client,
        name,
        {},
        { requestState, inputResponses: { [Object.keys(inputRequests)[0]!]: accept(text) } },
      );
    }
    async function asLegacy(text) {
      const client = await RawClient.legacy(url, gateway.token, elicits);
      for await (const { id, method, result } of messagesOf(await client.send("tools/call", { name }))) {
        if (!method) return result;
        await client.post({ id, result: accept(text) });
      }
    }
    for (const answer of [asModern, asLegacy]) {
      checker.requests.length = 0;
      expect(fateOf(await answer(email))).toBe("ran");
      const sent = checker.requests.filter(({ text }) => JSON.parse(text).stage === "arguments");
      expect(sent.at(-1)?.text).toContain('"name":"[REDACTED:Email]"');
      expect(fateOf(await answer(key))).toBe("blocked");
    }
  }
});

test("what a guardrail did in a round is logged, though the call goes no further", async () => {
  using modern = serveSdk2();
  const server = await team.register(`${modern.origin}/mcp`);
  await guard(server, "pii-detection", "redact");
  const client = RawClient.modern(server.url, gateway.token, elicits);
  for (const args of [{}, { email }])
    expect((await resultOf(client, "test_input_required_result_elicitation", args)).resultType).toBe("input_required");
  const { items } = await team.send(routes.gateway.calls, { query: { server: server.slug } });
  expect(items).toMatchObject([{ verdicts: [{ rule: "pii-detection", verdict: "redacted" }] }]);
});

test("a task's result, a resource, a completion, an error and a call's log messages are read too", async () => {
  const results = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tasks: {} }, serverInfo: { name: "a", version: "1" } },
    "tasks/result": say(email),
    "tasks/get": { taskId: "1", status: "completed", result: say(key) },
    "completion/complete": { completion: { values: [email] } },
    "resources/read": { contents: [{ uri: "file:///a", text: key }] },
  };
  using upstream = startApi(({ text }) => {
    const { id, method } = JSON.parse(text || "{}");
    if (id === undefined) return new Response(null, { status: text ? 202 : 405 });
    if (results[method]) return Response.json({ jsonrpc: "2.0", id, result: results[method] });
    if (method !== "tools/call") return Response.json({ jsonrpc: "2.0", id, error: { code: -32601, message: "No" } });
    const logs = [key, email].map((data) => ({ method: "notifications/message", params: { level: "error", data } }));
    const events = [...logs, { id, error: { code: 1, message: `No ${email}` } }].map(
      (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`,
    );
    return new Response(events.join(""), { headers: { "content-type": "text/event-stream" } });
  });
  const server = await team.register(upstream.url);
  await guard(server, "pii-detection", "redact");
  await guard(server, "secrets", "block");
  const client = await RawClient.legacy(server.url, gateway.token);
  expect((await client.request("tasks/result", { taskId: "1" })).result).toEqual(say("[REDACTED:Email]"));
  expect(fateOf((await client.request("tasks/get", { taskId: "1" })).result.result)).toBe("blocked");
  expect((await client.request("resources/read", { uri: "file:///a" })).error.message).toContain("found Secret");
  expect((await client.request("completion/complete", {})).result.completion.values).toEqual(["[REDACTED:Email]"]);
  expect(await client.exchange("tools/call", { name: "any" })).toMatchObject([
    { params: { data: "[REDACTED:Email]" } },
    { error: { message: "No [REDACTED:Email]" } },
  ]);
  expect((await uip(`hub calls list --server ${server.slug}`)).items.map(({ tool }) => tool)).toContain("tasks/result");
});

test("log lets a value pass, and keeps it out of the call log's reason", async () => {
  await using upstream = startChangingServer([{ name: "fail", reply: () => ({ ...say(email), isError: true }) }]);
  const server = await team.register(upstream.url);
  await guard(server, "pii-detection", "log");
  expect((await resultOf(server.as(gateway.token), "fail")).content[0].text).toBe(email);
  const [row] = (await uip(`hub calls list --server ${server.slug}`)).items;
  expect(row).toMatchObject({ outcome: "tool_error", verdicts: [{ rule: "pii-detection", verdict: "logged" }] });
  expect(JSON.stringify(row)).not.toContain(email);
});

test("a checker sees just what is sent, can redact or refuse, and blocks when it is down", async () => {
  let answer = (_text: string) => Response.json({ allow: true });
  using checker = startApi(({ text }) => answer(text));
  const server = await team.server();
  const call = async (args = "{}") => {
    const client = await RawClient.legacy(server.url, gateway.token);
    const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write","arguments":${args}}}`;
    return (await repliesTo(client.post(body)))[0].result;
  };
  const eve = restClient(gateway.hub.url, await team.member("eve", "editor"));
  const body = toRecord({ validator: "webhook", action: "redact", url: checker.url });
  const input = { folderKey: team.folderKey, params: { slug: server.slug }, body };
  await expect(eve.data(routes.guardrails.create, input)).rejects.toThrow(/private|loopback/);
  await guard(server, "webhook", "redact", { url: checker.url });

  const once = '"arguments":{"a":{"b":9007199254740993}}';
  expect((await call('{"a":{"b":"Jo","b":9007199254740993}}')).content[0].text).toContain(once);
  expect(checker.requests[0]?.text).toContain(once);
  expect(checker.requests.map(({ text }) => JSON.parse(text))).toMatchObject(
    ["arguments", "result"].map((stage) => ({ stage, server: server.slug, user: "admin", tool: "write" })),
  );
  answer = (text) => Response.json({ allow: !text.includes("Bloggs"), redact: ['Jo "B" Bloggs'], reason: "Bloggs!" });
  expect((await call(String.raw`{"a":"Dear Jo \"B\" Bloggs"}`)).content[0].text).toContain('"Dear [REDACTED]"');

  server.ran.length = 0;
  expect((await call('{"a":"Al Bloggs"}')).content[1].text).toBe("Bloggs!");
  for (answer of [() => Response.json({}), () => Response.json({ allow: true }, { status: 500 })]) {
    expect((await call()).content[0].text).toContain("could not check the arguments");
  }
  checker[Symbol.dispose]();
  expect(fateOf(await call())).toBe("blocked");
  expect(server.ran).toEqual([]);
  expect(JSON.stringify(await uip(`hub calls list --server ${server.slug}`))).not.toContain("Bloggs");
});

test("real servers' output raises no false alarm", async () => {
  const script = Bun.resolveSync("@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.dir);
  const root = Bun.fileURLToPath(new URL("../../../node_modules/@modelcontextprotocol/server-memory", import.meta.url));
  const server = await uip(
    `agenthub mcp create command --name files --command ${process.execPath} --arg ${script} --arg ${root}`,
  );
  await guard(server, "pii-detection", "block");
  await guard(server, "secrets", "block");
  const client = RawClient.modern(server.mcpUrl, gateway.token);
  const calls = {
    directory_tree: "",
    list_directory_with_sizes: "",
    get_file_info: "/dist",
    read_text_file: "/package.json",
  };
  for (const [tool, path] of Object.entries(calls)) {
    expect(fateOf(await resultOf(client, tool, { path: root + path })), tool).toBe("ran");
  }
});

test("the manual's commands work, what needs a model is refused, and guardrails travel in an export", async () => {
  const { machine } = gateway;
  using checker = startApi();
  await uip("or folders create Sales");
  const inSales = (words: string) => machine.run(`agenthub ${words} --folder-path Sales`);
  const data = (words: string) => uip(`agenthub ${words} --folder-path Sales`);
  await data("mcp create uipath --name crm");
  const [example] = examplesIn(await page("docs/reference/guardrails.md"));
  for (const line of example!.script.trim().split("\n")) await data(line.replace("uip agenthub ", ""));
  const create = "mcp-guardrails create --mcp crm --action log --validator";
  refused(await inSales(`${create} prompt-injection`), "webhook");
  refused(await inSales(`${create} pii-detection --entity person`), /--entity: Person.*webhook/);
  expect((await inSales(`${create} secrets`)).envelope.Message).toContain("already has");
  await data(`${create} webhook --url ${checker.url}/?key=checker-password`);
  await data("mcp-guardrails update --mcp crm --validator webhook --action block");
  expect(filesHolding(machine.home, "checker-password")).toEqual([]);

  const manifest = await data("export");
  const guardrails = [
    { validator: "secrets", action: "redact" },
    { validator: "pii-detection", action: "redact", entities: ["Email", "CreditCardNumber"] },
    { validator: "webhook", action: "block", url: `${checker.url}/?key=****` },
  ];
  expect(manifest.servers[0].guardrails).toEqual(guardrails);
  await machine.write("sales.json", JSON.stringify(manifest));
  const unconfirmed = await machine.run("agenthub mcp-guardrails delete --mcp crm --validator secrets --dry-run");
  expect(unconfirmed.envelope.ErrorCode).toBe("confirmation_required");
  await data("mcp-guardrails delete --mcp crm --validator secrets --yes");
  expect(JSON.stringify(await data("apply --file sales.json"))).toContain('"status":"updated"');
  expect(JSON.stringify(await data("apply --file sales.json"))).toContain('"status":"unchanged"');
  await machine.write("sales.json", JSON.stringify(manifest).replace("****", "another"));
  await uip("agenthub apply --file sales.json");
  expect((await uip("agenthub mcp get crm")).guardrails).toEqual(guardrails);
  await uip("agenthub mcp-guardrails update --mcp crm --validator webhook --action log");
  await resultOf(RawClient.modern((await data("mcp get crm")).mcpUrl, gateway.token), "any");
  expect(checker.requests[0]?.target).toBe("/?key=checker-password");
});
