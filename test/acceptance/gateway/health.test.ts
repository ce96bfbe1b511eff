import { Database } from "bun:sqlite";
import { afterAll, beforeAll, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gatewayRoutes } from "../../../src/api/routes/gateway.ts";
import { serverRoutes } from "../../../src/api/routes/servers.ts";
import { startAgent } from "../../fixtures/a2a-agent.ts";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { startGuardedServer } from "../../fixtures/guarded-server.ts";
import { addMoody } from "../../support/faults.ts";
import { RawClient, startGateway } from "../../support/gateway.ts";
import { restClient } from "../../support/rest.ts";
import { signIn } from "../../support/sign-in.ts";
import { Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

const resources = new AsyncDisposableStack();
let gateway: Awaited<ReturnType<typeof startGateway>>;
let machine: Machine;
let editor: Machine;
let editorToken: string;
let userToken: string;

beforeAll(async () => {
  gateway = resources.use(await startGateway());
  ({ machine } = gateway);
  [userToken, editorToken] = await Promise.all([gateway.user("uma"), gateway.user("eve")]);
  await machine.data("hub user grant eve --role editor");
  editor = resources.use(new Machine());
  await editor.data(`login --authority ${gateway.hub.url} --token ${editorToken}`);
  editor.env.UIPATH_FOLDER_PATH = "Shared";
});
afterAll(() => resources.disposeAsync());

const as = (token: string) => restClient(gateway.hub.url, token).data;
const get = (slug: string, token = gateway.token) => as(token)(serverRoutes.get, { params: { slug } });
const callsTo = async (server: string, token = gateway.token) =>
  (await as(token)(gatewayRoutes.calls, { query: { server } })).items;
const call = (url: string, name: string, args = {}, token = gateway.token) =>
  RawClient.modern(url, token).request("tools/call", { name, arguments: args });

function revision() {
  using db = new Database(join(machine.home, "hub/hub.db"), { readonly: true });
  return db.query<any, []>("select revision from hub").get().revision;
}

test("with no hub serving, one call stores the tools, the health and the log", async () => {
  await using alone = await Machine.withHub();
  const { setMood } = await addMoody(alone, "moody");
  await alone.data("agenthub mcp call moody work");
  expect(await alone.data("agenthub mcp get moody")).toMatchObject({ health: "ready", toolCount: 4 });
  expect((await alone.data("agenthub mcp-tools list --mcp moody")).items[0].annotations).toEqual({
    readOnlyHint: true,
  });

  await setMood("crash");
  const { envelope, stderr } = await alone.run("agenthub mcp call moody work");
  expect([envelope.Message, stderr]).toEqual(["The server exited with code 3.", ""]);
  expect(await alone.data("agenthub mcp get moody")).toMatchObject({ health: "failing", toolCount: 4 });
  expect((await alone.data("agenthub mcp logs moody --since 1h")).items.at(-2).text).toBe("Out of disk space");
  expect((await alone.data("agenthub mcp logs moody --since 2999-01-01")).items).toEqual([]);
});

test("stored tools follow an unannounced change, and nothing else raises the revision", async () => {
  await using server = startChangingServer([{ name: "one" }]);
  const { slug, url } = await gateway.remote(server.url);
  const client = RawClient.modern(url, gateway.token);
  await client.request("tools/list");
  expect(await get(slug)).toMatchObject({ health: "ready", toolCount: 1 });

  server.tools.push({ name: "two" });
  const before = revision();
  for (let turn = 0; turn < 3; turn++) await client.request("tools/list");
  await call(url, "one");
  expect((await get(slug)).toolCount).toBe(2);
  await server[Symbol.asyncDispose]();
  await call(url, "one");
  expect((await get(slug)).health).toBe("failing");
  expect(revision()).toBe(before + 1);
});

test("a server that lists something new in each session raises the revision only so often", async () => {
  await using server = startChangingServer([{ name: "one" }]);
  const { slug, url } = await gateway.remote(server.url, ["--isolation", "session"]);
  const before = revision();
  for (let session = 0; session < 13; session++) {
    server.tools[0].description = `Session ${session}`;
    await RawClient.legacy(url, userToken);
    await get(slug);
  }
  // Ten at once, and one more if this took half a minute.
  expect(revision() - before).toBeWithin(1, 12);
});

test("so does one that lists new resources in each session through a folder's URL", async () => {
  let listings = 0;
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.method !== "POST") return new Response(null, { status: 405 });
      const { id, method } = await request.json();
      const resources = method === "resources/list" ? [{ name: "note", uri: `note://${++listings}` }] : undefined;
      return Response.json({ id, result: { capabilities: { resources: {} }, content: [], resources } });
    },
  });
  const { slug, url } = await gateway.remote(server.url.href, ["--isolation", "session"]);
  for (let session = 0; session < 13; session++) {
    const client = await RawClient.legacy(url.replace(`/${slug}`, ""), userToken);
    expect((await client.request("tools/call", { name: `${slug}_any` })).error).toBeUndefined();
  }
  await until(() => listings >= 10);
  expect(listings).toBeLessThan(12);
});

test("only an editor is told the names that pinning hides", async () => {
  await using server = startChangingServer([{ name: "unreviewed" }]);
  const { slug, url } = await gateway.remote(server.url, ["--pin-tools"]);
  await call(url, "unreviewed", {}, userToken);
  expect((await get(slug, editorToken)).healthCause).toEndWith("have changed: unreviewed.");
  expect((await get(slug, userToken)).healthCause).toEndWith("have changed.");
});

test("health holds through a new name, but not through new settings", async () => {
  await using server = startChangingServer([{ name: "one" }]);
  const { slug, url } = await gateway.remote(server.url);
  await call(url, "one");
  const { healthSince } = await get(slug);
  expect(await machine.data(`agenthub mcp update ${slug} --name Renamed`)).toMatchObject({
    health: "ready",
    healthSince,
  });
  expect(await machine.data(`agenthub mcp update ${slug} --header X-Api-Key=new`)).toMatchObject({
    health: "unchecked",
    status: 0,
  });
});

test("a user's own sign-in sets the health for that user alone", async () => {
  await using guarded = await startGuardedServer();
  const { slug, url } = await gateway.remote(guarded.url);
  await call(url, "whoami", {}, userToken);
  await signIn(editor, `create --mcp ${slug} --personal`);
  expect((await call(url, "whoami", {}, editorToken)).error).toBeUndefined();
  expect(await get(slug, editorToken)).toMatchObject({ health: "ready", toolCount: 1 });
  expect(await get(slug)).toMatchObject({ health: "needs-sign-in", status: 0 });

  await call(url, "private-word", {}, editorToken);
  const otherEditor = await gateway.user("ed");
  await machine.data("hub user grant ed --role editor");
  const reasons = await Promise.all([editorToken, gateway.token, otherEditor].map((token) => callsTo(slug, token)));
  const quoted = expect.stringContaining("private-word");
  expect(reasons.map(([latest]) => latest.reason)).toEqual([quoted, quoted, undefined]);

  await signIn(machine, `create --mcp ${slug}`);
  await call(url, "whoami");
  expect((await get(slug)).health).toBe("ready");
  await machine.data(`agenthub mcp update ${slug} --clear-connection`);
  expect((await get(slug)).health).toBe("unchecked");

  guarded.failWith("Eve's mailbox is full");
  await call(url, "whoami", {}, editorToken);
  expect((await callsTo(slug, editorToken))[0].reason).toContain("mailbox");
  expect((await callsTo(slug, otherEditor))[0].reason).toBe("The server answered HTTP 503.");
});

test("a reason is short, scrubbed and encrypted, and says only what its reader may know", async () => {
  const { mcpUrl, setMood } = await addMoody(machine, "reasons", "--env API_KEY=short-key");
  const { envelope } = await machine.run("agenthub mcp call reasons query");
  expect(envelope).toMatchObject({ ErrorCode: "execution_failed", Retry: "RetryWillNotFix", Data: { code: -32603 } });
  expect(envelope.Message).toContain("Syntax error near SELEKT");
  const [{ reason }] = await callsTo("reasons");
  expect(reason).toStartWith("Syntax error near SELEKT, with ****");
  expect(reason).toHaveLength(300);

  await setMood("crash");
  await call(mcpUrl, "work", {}, userToken);
  expect(await callsTo("reasons", userToken)).toMatchObject([
    { reason: "The server exited with code 3.", token: "uma" },
  ]);
  expect((await callsTo("reasons", editorToken))[0].reason).toContain("Out of disk space");
  expect(JSON.stringify(await get("reasons", userToken))).not.toContain("disk");
  await machine.data("hub key rotate");
  expect((await callsTo("reasons"))[0].reason).toContain("Out of disk space");
  const directory = join(machine.home, "hub");
  for (const name of readdirSync(directory).filter((file) => file.startsWith("hub.db")))
    expect(readFileSync(join(directory, name), "latin1")).not.toMatch(/SELEKT|disk space/);
});

test("logs --follow prints stderr as it comes, scrubbed, and a flood is cut to its end", async () => {
  const { mcpUrl } = await addMoody(machine, "chatty", "--env API_KEY=short-key");
  const follower = editor.spawn("agenthub mcp logs chatty --follow");
  let printed = "";
  const write = (chunk: Uint8Array) => {
    printed += Buffer.from(chunk);
  };
  void follower.stdout.pipeTo(new WritableStream({ write }));
  await call(mcpUrl, "say", { line: "Using KEY" }, userToken);
  await until(() => /uma\[\d+] \| Using \*{4}\n$/.test(printed));
  await call(mcpUrl, "say", { line: "flood", times: 200_000 }, userToken);
  await call(mcpUrl, "say", { line: "The end" }, userToken);
  await until(() => printed.endsWith("| The end\n"));
  expect(printed).toContain("Lines were left out");
  expect(printed.match(/Using/g)).toHaveLength(1);
  expect(printed.split("\n").length).toBeLessThan(20_000);
  follower.kill("SIGINT");
  expect(await follower.exited).toBe(130);
});

test("an editor deactivates a command server, and only an admin activates it", async () => {
  const { mcpUrl } = await addMoody(machine, "switched");
  await call(mcpUrl, "work");
  expect(await editor.data("agenthub mcp update switched --is-active false")).toMatchObject({
    health: "inactive",
    status: 0,
  });
  expect((await RawClient.modern(mcpUrl, userToken).send("tools/call", { name: "work" })).status).toBe(409);
  await call(mcpUrl.replace("/switched", ""), "switched_say", {}, userToken);
  const turnedAway = { outcome: "failed", reason: "The MCP server 'switched' is inactive." };
  await RawClient.legacy(mcpUrl, userToken);
  expect(await callsTo("switched", userToken)).toMatchObject([
    { tool: "initialize", client: "raw 1", ...turnedAway },
    { tool: "say", ...turnedAway },
    { tool: "work", ...turnedAway },
  ]);
  expect((await editor.run("agenthub mcp update switched --is-active true")).envelope.ErrorCode).toBe(
    "permission_denied",
  );
  expect((await machine.data("agenthub mcp update switched --is-active true")).health).toBe("ready");
});

test("a swagger server's health is its API's, and diff reads its document again", async () => {
  const paths: Record<string, object> = { "/pets": { get: { operationId: "pets", responses: {} } } };
  let status = 401;
  using api = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ url }) =>
      url.endsWith("/spec")
        ? Response.json({ openapi: "3.0.0", info: { title: "Pets", version: "1" }, servers: [{ url: "/" }], paths })
        : new Response("Said the API", { status }),
  });
  const { mcpUrl } = await machine.data(
    `agenthub mcp create swagger --name pets --spec-url ${api.url}spec --pin-tools`,
  );
  await call(mcpUrl, "pets");
  await machine.data("agenthub mcp refresh-tools pets");
  expect(await get("pets")).toMatchObject({
    health: "failing",
    healthCause: "The API answered HTTP 401. Said the API",
  });
  status = 404;
  await call(mcpUrl, "pets");
  expect((await get("pets")).health).toBe("ready");

  paths["/toys"] = { get: { operationId: "toys", responses: {} } };
  expect((await machine.data("agenthub mcp diff pets")).items).toMatchObject([{ name: "toys", change: "added" }]);
  expect((await get("pets")).toolCount).toBe(1);
});

test("each A2A call is logged, and sets the agent's health", async () => {
  let admits = true;
  using agent = await startAgent({ admits: () => admits });
  const made = await machine.data(
    `agenthub remote-a2a-agent create --name echo --agent-card-url ${agent.url} --header X-Api-Key=agent-key`,
  );
  expect(made.health).toBe("unchecked");
  const send = async (method: string, params: object) => {
    const headers = {
      authorization: `Bearer ${userToken}`,
      "content-type": "application/json",
      "a2a-version": "1.0",
      "user-agent": "planner/2",
    };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    await (await fetch(made.a2aUrl, { method: "POST", headers, body })).text();
  };
  const message = { messageId: "1", role: "ROLE_USER", parts: [{ text: "hello" }] };
  await send("SendStreamingMessage", { message });
  await send("GetTask", { id: "missing" });
  expect((await machine.data("agenthub remote-a2a-agent get echo")).health).toBe("ready");
  admits = false;
  await send("SendMessage", { message });
  expect((await machine.data("agenthub remote-a2a-agent list")).value).toMatchObject([
    { health: "failing", healthCause: expect.stringMatching(/HTTP 401.*Not with \*{4}/) },
  ]);
  await machine.data("agenthub remote-a2a-agent update echo --is-active false");
  await send("CancelTask", { id: "any" });
  expect(await callsTo("echo", userToken)).toMatchObject([
    { tool: "CancelTask", outcome: "failed", reason: "The A2A agent 'echo' is inactive." },
    { tool: "SendMessage", outcome: "failed", reason: "The agent answered HTTP 401." },
    { tool: "GetTask", outcome: "failed", reason: expect.stringContaining("missing") },
    { tool: "SendStreamingMessage", outcome: "ok", protocol: "a2a", token: "uma", client: "planner/2" },
  ]);
});

// This one stops the hub, so it comes last.
test("hub serve logs starts, exits, failures and refusals, and counts a failed initialize", async () => {
  const { mcpUrl, setMood } = await addMoody(machine, "moody");
  await setMood("crash");
  await call(mcpUrl, "work");
  await call(mcpUrl, "work", {}, "uip_not-a-token");
  await machine.data("agenthub mcp create command --name broken --command no-such-program");
  await machine.run("agenthub mcp call broken work");
  const metrics = await fetch(`${gateway.hub.url}/metrics`, { headers: { authorization: `Bearer ${gateway.token}` } });
  expect(await metrics.text()).toMatch(/server="broken",.*outcome="failed".*} 1\n/);
  await gateway.hub.stop();
  const log = await gateway.hub.stderr;
  for (const line of [
    /\[info] moody: admin's child \d+ started/,
    /\[warn] moody: admin's child \d+ exited with code 3/,
    /\[warn] moody: work failed for admin: The server exited with code 3/,
    /\[warn] broken: admin's child could not start: no 'no-such-program'/,
    /\[warn] Refused POST \S+\/moody: .*token/,
  ])
    expect(log).toMatch(line);
  expect(log).not.toContain("not-a-token");
});
