import { afterAll, beforeAll, expect, test } from "bun:test";
import { Client as ModernClient, StreamableHTTPClientTransport as ModernTransport } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { consolePath, linkParameter, proofHeader, sessionFile } from "../../src/api/routes/console.ts";
import { hubRoutes } from "../../src/api/routes/hub.ts";
import { tokenRoutes } from "../../src/api/routes/users.ts";
import { startGuardedServer } from "../fixtures/guarded-server.ts";
import { browse } from "../fixtures/oauth-server.ts";
import { whereabouts } from "../fixtures/whereabouts.ts";
import { connectCaller } from "../support/caller.ts";
import { echoServer, startCluster } from "../support/cluster.ts";
import { withPostgres } from "../support/hubs.ts";
import { restClient } from "../support/rest.ts";
import { until } from "../support/until.ts";

const each = [0, 1, 2];
const clientInfo = { name: "test", version: "1" };
const answer = (text: string) => () => ({ action: "accept" as const, content: { text } });

withPostgres("whichever of three replicas answers", (postgres) => {
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  let mcpUrl: string;
  let requestInit: RequestInit;
  const at = (index: number, url: string) => url.replace(cluster.url, cluster.replica(index).url);
  const callAt = async (index: number, url: string, tool: string, args?: object) => {
    await using caller = await connectCaller(at(index, url), cluster.token);
    return await caller.call(tool, args);
  };

  beforeAll(async () => {
    cluster = await startCluster(await postgres().createDatabase(), 3);
    mcpUrl = await cluster.registerEcho();
    requestInit = { headers: { authorization: `Bearer ${cluster.token}` } };
  });
  afterAll(() => cluster[Symbol.asyncDispose]());

  test("a session stays with one child, and its questions, notifications and large messages get through", async () => {
    const client = new Client(clientInfo, { capabilities: { elicitation: {} } });
    let announcements = 0;
    client.setRequestHandler(ElicitRequestSchema, answer("answered"));
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => void announcements++);
    const transport = new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit });
    await client.connect(transport);
    const call = async (name: string, text = ""): Promise<any> =>
      (await client.callTool({ name, arguments: { text } })).structuredContent;

    const { pid } = await call("echo");
    const large = "é".repeat(400_000);
    for (const _ of each) expect(await call("ask")).toEqual({ text: "answered", pid });
    for (const _ of each) expect(await call("echo", large)).toEqual({ text: large, pid });
    await until(async () => (await call("announce")) && announcements > 0);

    const status = await cluster.admin.data("hub status");
    expect(status).toMatchObject({ sessions: 1, replicas: each.map(() => ({ isReachable: true })) });
    await transport.terminateSession();
    await client.close();
    expect((await cluster.admin.data("hub status")).sessions).toBe(0);
  });

  test("a session answers only to its owner, through any replica", async () => {
    await cluster.admin.data("hub user create eve");
    await cluster.admin.data("hub user grant eve --role user");
    const { token } = await cluster.admin.data("hub token create eve --user eve");
    await using owner = await connectCaller(mcpUrl, cluster.token);
    const ping = async (index: number, bearer: string) => {
      const headers = {
        authorization: `Bearer ${bearer}`,
        "mcp-session-id": owner.client.transport?.sessionId ?? "",
      };
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });
      return (await fetch(at(index, mcpUrl), { method: "POST", headers, body })).status;
    };
    for (const index of each) {
      expect([await ping(index, cluster.token), await ping(index, token), await ping(index, "uip_none")]).toEqual([
        200, 404, 401,
      ]);
    }
  });

  test("a call that waits for a modern client's input resumes where it is held", async () => {
    const client = new ModernClient(clientInfo, {
      capabilities: { elicitation: { form: {} } },
      versionNegotiation: { mode: "auto" },
    });
    client.setRequestHandler("elicitation/create", answer("in a second round"));
    const transport = new ModernTransport(new URL(mcpUrl), { requestInit });
    await client.connect(transport);
    expect(transport.sessionId).toBeUndefined();
    for (const _ of each) {
      expect((await client.callTool({ name: "ask", arguments: {} })).structuredContent).toMatchObject({
        text: "in a second round",
      });
    }
    await client.close();
  });

  test("a restart replaces the child for all", async () => {
    const pids = () =>
      Promise.all(each.map(async (index) => (await callAt(index, mcpUrl, "echo")).structuredContent.pid));
    const before = await pids();
    expect(new Set(before).size).toBe(1);
    await cluster.admin.data("agenthub mcp restart echo");
    await until(async () => (await pids()).every((pid) => !before.includes(pid)));
  });

  test("a revoked token ends at all", async () => {
    const { token } = await cluster.rest.data(tokenRoutes.create, { body: { name: "brief" } });
    const statuses = () =>
      Promise.all(
        each.map(async (index) => (await restClient(cluster.replica(index).url, token).send(hubRoutes.me)).status),
      );
    expect(await statuses()).toEqual([200, 200, 200]);
    await cluster.rest.data(tokenRoutes.revoke, { params: { name: "brief" } });
    expect(await statuses()).toEqual([401, 401, 401]);
  });

  test("a job that runs at one is stopped at another", async () => {
    const { Key } = await cluster.admin.data(
      "or processes create nap --category automation --command /bin/sleep --arg 60",
    );
    const job = await cluster.admin.data(`or jobs start ${Key}`);
    const { machine } = cluster.replica(1);
    const key = (job.Jobs?.[0] ?? job).Key;
    await until(async () => (await machine.data(`or jobs get ${key}`)).State === "Running");
    await machine.data(`or jobs stop ${key}`);
    await until(async () => (await machine.data(`or jobs get ${key}`)).State === "Stopped");
  });

  test("an OAuth sign-in ends at any, and all share one renewal", async () => {
    await using guarded = await startGuardedServer();
    const { admin } = cluster;
    const server = await admin.data(`agenthub mcp create remote --name crm --uri ${guarded.url}`);
    const { AuthUrl } = await admin.data("is connections create uipath-uipath-mcp --mcp crm --no-wait");
    expect(new URL(AuthUrl).searchParams.get("redirect_uri")).toStartWith(cluster.url);
    await browse(AuthUrl);
    const accounts = () =>
      Promise.all(each.map(async (index) => (await callAt(index, server.mcpUrl, "whoami")).content[0].text));
    expect(await until(accounts)).toEqual(["ada", "ada", "ada"]);
    guarded.oauth.revokeAccessTokens();
    expect(await accounts()).toEqual(["ada", "ada", "ada"]);
    expect(guarded.oauth.grants).toEqual(["authorization_code", "refresh_token"]);
    await admin.data("agenthub mcp-user-connections list --mcp crm");
  });

  test("a console link from one is spent at another, and its session holds at a third", async () => {
    const link = new URLSearchParams(new URL((await cluster.admin.data("hub console")).url).hash.slice(1));
    const spend = (index: number) =>
      fetch(cluster.replica(index).url + consolePath + sessionFile, {
        method: "POST",
        headers: { authorization: `Bearer ${link.get(linkParameter)}` },
      });
    const signedIn = await spend(1);
    const headers = {
      cookie: signedIn.headers.getSetCookie().join().split(";")[0] ?? "",
      [proofHeader]: (await signedIn.json()).proof,
    };
    expect((await fetch(`${cluster.replica(2).url}/local/default${hubRoutes.me.path}`, { headers })).status).toBe(200);
    expect((await spend(0)).status).toBe(401);
  });

  test("a host that dialled one serves all, until a newer one dials another", async () => {
    const host = `agenthub mcp host notes -- '${echoServer.join("' '")}'`;
    const first = await (await cluster.laptop(cluster.replica(1).url)).start(host);
    const text = "é".repeat(400_000);
    for (const index of each)
      expect((await callAt(index, first.data.mcpUrl, "echo", { text })).structuredContent.text).toBe(text);

    const second = await (await cluster.laptop(cluster.replica(2).url)).start(host);
    expect(await first.child.exited).toBe(1);
    expect(await first.stderr).toContain("another host of this server has connected");
    expect((await cluster.admin.data("agenthub mcp get notes")).status).toBe(1);
    for (const index of each)
      expect((await callAt(index, first.data.mcpUrl, "echo", { text: "hi" })).structuredContent.text).toBe("hi");

    await second.stop();
    const refusal = () => callAt(0, first.data.mcpUrl, "echo").then(() => "", String);
    await until(async () => (await refusal()).includes("No host of 'notes' is connected."));
  });

  test("a relay that dialled one serves all", async () => {
    using inside = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      async fetch(request) {
        const transport = new WebStandardStreamableHTTPServerTransport();
        await whereabouts().connect(transport);
        return transport.handleRequest(request);
      },
    });
    const server = await cluster.admin.data(
      `agenthub mcp create remote --name inside --uri ${inside.url}mcp --use-relay`,
    );
    await cluster.replica(2).machine.start(`hub relay --allow ${inside.url.host}`);
    for (const index of each)
      expect((await callAt(index, server.mcpUrl, "large")).content[0].text).toHaveLength(3_000_002);
  });

  test("a replica that is told to stop first finishes the calls that pass through it", async () => {
    // The first replica that is asked becomes a server's home, and a home stays listed until its calls have ended.
    const mcpUrl = await cluster.registerEcho("", "passing");
    const asked = Promise.withResolvers<void>();
    const mayAnswer = Promise.withResolvers<void>();
    const client = new Client(clientInfo, { capabilities: { elicitation: {} } });
    client.setRequestHandler(ElicitRequestSchema, async () => {
      asked.resolve();
      await mayAnswer.promise;
      return answer("in time")();
    });
    let via = 0;
    const pinned = (_: unknown, init?: RequestInit) => fetch(at(via, mcpUrl), init);
    await client.connect(new StreamableHTTPClientTransport(new URL(mcpUrl), { requestInit, fetch: pinned }));
    via = 1;
    const call = client.callTool({ name: "ask", arguments: {} });
    await asked.promise;
    const stopped = cluster.replica(1).stop();
    await until(async () => (await cluster.admin.data("hub status")).replicas.length === 2);
    via = 2;
    mayAnswer.resolve();
    expect((await call).structuredContent).toMatchObject({ text: "in time" });
    await client.close();
    await stopped;
    expect(cluster.replica(1).child.exitCode).toBe(0);
  });
});
