import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { startApi } from "../support/api.ts";
import { echoServer, startCluster } from "../support/cluster.ts";
import { RawClient, startGateway } from "../support/gateway.ts";
import { holdRequest } from "../support/held-request.ts";
import { withPostgres } from "../support/hubs.ts";
import { Machine } from "../support/uip.ts";

const echo = { name: "echo", arguments: { text: "hello" } };

/** The hub reads a short body before it looks at the token, and a long one after. */
const paddings = { short: "", long: " ".repeat(20_000) };

function revocationTests(start: (undo: AsyncDisposableStack) => Promise<{ admin: Machine; url: string }>) {
  const undo = new AsyncDisposableStack();
  let admin: Machine;
  let base: string;
  let mcpUrl: string;
  let count = 0;

  beforeAll(async () => {
    const started = await start(undo);
    admin = started.admin;
    base = `${started.url}/local/default`;
    const [command, script] = echoServer;
    const server = await admin.data(`agenthub mcp create command --name echo --command '${command}' --arg '${script}'`);
    mcpUrl = started.url + new URL(server.mcpUrl).pathname;
  });
  afterAll(() => undo.disposeAsync());

  async function member(role: string) {
    const name = `member-${++count}`;
    await admin.data(`hub user create ${name}`);
    await admin.data(`hub user grant ${name} --role ${role}`);
    const { token } = await admin.data(`hub token create ${name} --user ${name}`);
    return { name, token, authorization: `Bearer ${token}` };
  }

  async function holdCall(token: string, padding: string) {
    const client = await RawClient.legacy(mcpUrl, token);
    expect(await client.request("tools/call", echo)).toHaveProperty("result");
    const body = padding + JSON.stringify({ jsonrpc: "2.0", id: 9, method: "tools/call", params: echo });
    return { client, held: await holdRequest(mcpUrl, client.headers, body) };
  }

  test("a request whose body arrives late is served while its caller still has access", async () => {
    const { held } = await holdCall((await member("user")).token, paddings.long);
    await admin.data("hub user create bystander");
    expect(await held.finish()).toMatchObject({ status: 200, text: expect.stringContaining("hello") });
  });

  test.each([
    ["deleted", "hub user delete NAME --yes", 401],
    ["no longer an admin", "hub user revoke NAME --role admin", 403],
  ])("an admin who is %s before the last byte gets no token", async (_, command, status) => {
    const { name, authorization } = await member("admin");
    const body = JSON.stringify({ name: "backdoor", user: "admin", expiresIn: "never" });
    const held = await holdRequest(`${base}/hub_/api/tokens`, { authorization }, body);
    await admin.data(command.replace("NAME", name));
    expect((await held.finish()).status).toBe(status);
    expect(JSON.stringify(await admin.data("hub token list"))).not.toContain("backdoor");
  });

  test.each(Object.entries(paddings))(
    "a %s call whose token is revoked before its last byte does not run",
    async (_, padding) => {
      const { name, token } = await member("user");
      const { held } = await holdCall(token, padding);
      await admin.data(`hub token revoke ${name} --yes`);
      expect((await held.finish()).status).toBe(401);
    },
  );

  test.each(Object.entries(paddings))(
    "a %s call that is held while a role is removed does not bring the role back",
    async (_, padding) => {
      const { name, token } = await member("user");
      const { client, held } = await holdCall(token, padding);
      await admin.data(`hub user revoke ${name} --role user`);
      expect((await client.send("tools/call", echo)).status).toBe(403);
      expect((await held.finish()).status).toBe(403);
      expect((await client.send("tools/call", echo)).status).toBe(403);
    },
  );

  test("a message to an agent whose token is revoked before its last byte is not sent", async () => {
    using agent = startApi();
    const card = JSON.stringify({ name: "Agent", url: agent.url });
    const { a2aUrl } = await admin.data(`agenthub remote-a2a-agent create --name agent --agent-card-json '${card}'`);
    const url = new URL(base).origin + new URL(a2aUrl).pathname;
    const { name, authorization } = await member("user");
    const [first, second] = [
      await holdRequest(url, { authorization }, "{}"),
      await holdRequest(url, { authorization }, "{}"),
    ];
    expect((await first.finish()).status).toBe(200);
    await admin.data(`hub token revoke ${name} --yes`);
    expect((await second.finish()).status).toBe(401);
    expect(agent.requests).toHaveLength(1);
  });
}

describe("one hub", () =>
  revocationTests(async (undo) => {
    const admin = undo.use(await Machine.withHub());
    return { admin, url: (await admin.serve()).url };
  }));

withPostgres("a replica", (postgres) =>
  revocationTests(async (undo) => {
    const cluster = undo.use(await startCluster(await postgres().createDatabase(), 1));
    return { admin: cluster.admin, url: cluster.replica(0).url };
  }),
);

test("a session outlasts a token, but not its user's role, its user or its server", async () => {
  await using gateway = await startGateway();
  const { machine } = gateway;
  const { url, slug } = await gateway.command("rough");
  const ana = await RawClient.legacy(url, await gateway.user("ana"));
  await RawClient.legacy(url, await gateway.user("bob"));
  await RawClient.legacy(url, gateway.token);
  const stream = await ana.listen();
  const { token } = await machine.data("hub token create second --user ana");
  await machine.data("hub token revoke ana --yes");
  await stream.ended;
  ana.headers.authorization = `Bearer ${token}`;
  expect(await ana.request("tools/list")).toHaveProperty("result");

  const ends = ["hub user revoke ana --role user", "hub user delete bob --yes", `agenthub mcp delete ${slug} --yes`];
  for (const [index, command] of ends.entries()) {
    expect((await machine.data("hub status")).sessions).toBe(3 - index);
    await machine.data(command);
    await machine.until("hub status", ({ sessions }) => sessions === 2 - index);
  }
});
