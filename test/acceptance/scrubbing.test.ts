import { afterAll, beforeAll, expect, test } from "bun:test";
import { startApi } from "../support/api.ts";
import { messagesOf, RawClient, said, startGateway } from "../support/gateway.ts";
import { until } from "../support/until.ts";

const secret = 'pl4nted/"secret"+of&the-hub';
const keyFile = "/etc/indiscreet/service-key";
const masked = "it is ****";
const header = "--header X-Plain=%ASSETS/Hidden%";

let gateway: Awaited<ReturnType<typeof startGateway>>;
let server: { slug: string; url: string };
let modernServer: typeof server;
let token: string;

beforeAll(async () => {
  gateway = await startGateway();
  await gateway.machine.data(["or", "assets", "create", "Hidden", secret]);
  const flags = ["--env", "SECRET=%ASSETS/Hidden%", "--env", `KEY_FILE=${keyFile}`, "--pin-tools"];
  server = await gateway.command("indiscreet", { flags });
  await gateway.machine.data(`agenthub mcp refresh-tools ${server.slug} --wait`);
  modernServer = await gateway.command("indiscreet", { args: ["--modern"], flags: flags.slice(0, -1) });
  token = await gateway.user("ana");
});

afterAll(() => gateway[Symbol.asyncDispose]());

test.each([
  ["legacy", "legacy"],
  ["modern", "legacy"],
  ["legacy", "modern"],
  ["modern", "modern"],
] as const)("a %s caller gets no secret back from a %s server, whatever carries it", async (era, serverEra) => {
  const { url } = serverEra === "legacy" ? server : modernServer;
  const client = await RawClient[era](url, token, { elicitation: {} });
  const { heard } = await client.listen(era === "modern" ? { toolsListChanged: true } : undefined);
  const [progress, reply] = await client.exchange("tools/call", { name: "tell", _meta: { progressToken: 1 } });
  expect(progress.params.message).toBe(masked);
  expect(said(reply)).toEqual({ text: masked, keyFile });
  await until(() => heard.some(({ params }) => params?._meta?.why));

  const others = [
    client.greeting ?? (await client.request("server/discover")),
    await client.request("tools/list"),
    await client.request("resources/read", { uri: "file:///x" }),
    await client.request("prompts/get", { name: "x" }),
    (await messagesOf(await client.send("tools/call", { name: "ask" })).next()).value,
    heard,
  ];
  for (const message of others) {
    expect(JSON.stringify(message)).toContain(masked);
    expect(JSON.stringify(message)).not.toContain("pl4nted");
  }
});

test("nor do stored tools or a job's output hold one", async () => {
  const { machine } = gateway;
  expect((await machine.run(`agenthub mcp-tools list --mcp ${server.slug}`)).stdout).toContain(masked);
  await machine.data(
    `or processes create script --command /bin/sh --arg -c --arg 'echo it is "$S"' --env S=%ASSETS/Hidden%`,
  );
  expect((await machine.run("or jobs start script --wait-for-completion")).stdout).toContain(masked);
});

test("nor does an API's reply, or an agent's stream that splits it", async () => {
  const { machine } = gateway;
  // Long enough to be scrubbed on a thread.
  const padding = " ".repeat(300_000);
  using api = startApi(({ headers, target }) => {
    const json = JSON.stringify({ text: `it is ${headers.get("x-plain")}` });
    if (target === "/x") return new Response(json + padding, { headers: { "content-type": "application/json" } });
    async function* halves() {
      yield `data: ${json.slice(0, 25)}`;
      await Bun.sleep(30);
      yield `${json.slice(25)}\n\ndata: ${padding}${json}\n\n`;
    }
    return new Response(halves() as never, { headers: { "content-type": "text/event-stream" } });
  });
  const document = JSON.stringify({ openapi: "3.1.0", paths: { "/x": { get: { operationId: "x" } } } });
  const file = await machine.write("api.json", document);
  const { mcpUrl } = await machine.data(
    `agenthub mcp create swagger --name api --spec-file ${file} --base-url ${api.url} ${header}`,
  );
  expect(await RawClient.modern(mcpUrl, token).call("x")).toEqual({ text: masked });

  const card = JSON.stringify({ name: "agent", url: api.url, skills: [] });
  const { a2aUrl } = await machine.data(
    `agenthub remote-a2a-agent create --name agent --agent-card-json '${card}' ${header}`,
  );
  const response = await new RawClient(a2aUrl, token).post({ id: 1, method: "message/stream" });
  expect(await response.text()).toBe(`data: {"text":"${masked}"}\n\ndata: ${padding}{"text":"${masked}"}\n\n`);
});

test("commands name what would go or break before they remove it", async () => {
  const { machine } = gateway;
  const refusal = async (command: string) => (await machine.run(command)).envelope.Message;
  expect(await refusal(`agenthub mcp update ${server.slug} --env KEY_FILE=**** --env DEBUG=1`)).toContain(
    "drops SECRET=%ASSETS/Hidden%;",
  );
  const update = (variables: string) => machine.run(`or processes update script --env S=%ASSETS/Hidden% ${variables}`);
  await update("--env REGION=eu --env DEBUG=1");
  expect((await update("--env DEBUG=2")).stderr).toContain("This drops REGION=eu.");
  expect(await refusal("or processes update script --env OTHER=1")).toContain("drops S=%ASSETS/Hidden%, DEBUG=2;");
  expect(await refusal("or assets delete Hidden")).toContain(`the server '${server.slug}'`);

  await machine.data(`login --profile ana --authority ${gateway.hub.url} --token ${token}`);
  await machine.data("hub token create laptop --profile ana");
  expect(await refusal("hub token revoke ana --profile ana")).toContain(
    "also removes ana's token 'laptop'; signs you out",
  );
  expect((await machine.run("hub token rotate ana --profile ana")).stderr).toContain(
    "still works: ana's token 'laptop'",
  );
  expect((await RawClient.modern(server.url, token).send("tools/list")).status).toBe(401);
  expect(await machine.data("hub token revoke laptop --profile ana")).toMatchObject({ revoked: true });
});
