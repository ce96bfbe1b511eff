import { expect, test } from "bun:test";
import { join } from "node:path";
import { startKeyedServer } from "../fixtures/keyed-server.ts";
import { connectCaller } from "../support/caller.ts";
import { connectAgent } from "../support/cli.ts";
import { filesHolding } from "../support/leaks.ts";
import { Machine } from "../support/uip.ts";

const everything = Bun.resolveSync("@modelcontextprotocol/server-everything/dist/index.js", import.meta.dir);

test("an agent registers a server and calls it, and then anyone with a token calls it at its URL", async () => {
  await using machine = new Machine();
  await using agent = await connectAgent(machine);
  const data = async (command: string) => {
    const { isError, text, envelope } = await agent.run(command);
    expect(isError, text).toBe(false);
    return envelope.Data;
  };

  const refused = await agent.run("agenthub mcp list --folder-path Shared");
  expect(refused).toMatchObject({ isError: true, envelope: { Result: "AuthenticationError" } });
  expect(refused.text).toStartWith("Error (exit code 2):");

  await data("login --local");
  const program = `--command "${Bun.which("node")}" --arg "${everything}"`;
  await data(`agenthub mcp create command --name everything ${program} --folder-path Shared`);
  const { toolCount } = await data("agenthub mcp refresh-tools everything --wait --folder-path Shared");
  const tools = await data("agenthub mcp-tools list --mcp everything --folder-path Shared");
  expect(tools.total).toBe(toolCount);
  expect(tools.items.map(({ name }: any) => name)).toContain("echo");
  const echoed = await data(`agenthub mcp call everything echo message="it works" --folder-path Shared`);
  expect(echoed.content).toEqual([{ type: "text", text: "Echo: it works" }]);

  await machine.serve();
  const { mcpUrl, status } = await data("agenthub mcp get everything --folder-path Shared");
  const { token } = await data("hub token create laptop");
  await using caller = await connectCaller(mcpUrl, token);
  expect(status).toBe(1);
  expect((await caller.call("echo", { message: "over HTTP" })).content[0].text).toBe("Echo: over HTTP");
  await expect(connectCaller(mcpUrl)).rejects.toMatchObject({ code: 401 });
});

test("a remote server gets its key from an asset, which another process can change", async () => {
  await using upstream = startKeyedServer({ "s3cret-one": "first", "s3cret-two": "second" });
  await using machine = await Machine.withHub();
  const logging = `--log-level debug --log-file ${join(machine.directory, "uip.log")}`;
  const hub = await machine.serve(logging);
  let printed = "";
  const data = async (command: string, stdin?: string) => {
    const { exitCode, stdout, stderr, envelope } = await machine.run(`${command} ${logging}`, { stdin });
    printed += stdout + stderr;
    return exitCode === 0 ? envelope.Data : envelope;
  };

  const { mcpUrl } = await data(
    `agenthub mcp create remote --name keyed --uri ${upstream.url} --header X-Api-Key=%ASSETS/Key%`,
  );
  expect((await data("agenthub mcp call keyed whoami")).Message).toContain("The asset 'Key' does not exist");
  await data("or assets create Key -", "s3cret-one\n");
  const { token } = await data("hub token create laptop");
  await using caller = await connectCaller(mcpUrl, token);
  expect((await caller.call("whoami")).content[0].text).toBe("first");
  await data("or assets update Key -", "s3cret-two");
  expect((await caller.call("whoami")).content[0].text).toBe("second");

  await data("or assets update Key -", "s3cret-revoked");
  expect((await data("agenthub mcp refresh-tools keyed")).Message).toContain("403");
  expect((await data("agenthub mcp get keyed")).environmentVariables).toBe('{"X-Api-Key":"%ASSETS/Key%"}');
  await data("or assets get Key");
  await hub.stop();
  expect(printed + (await hub.stderr)).not.toContain("s3cret");
  expect([...filesHolding(machine.directory, "s3cret"), ...filesHolding(machine.directory, token)]).toEqual([]);
  expect(upstream.received.filter((headers) => headers.has("authorization"))).toEqual([]);
});

test("a refresh outlives its command, and a failed one keeps the old tools and records the cause", async () => {
  await using machine = await Machine.withHub();
  const node = Bun.which("node")!;
  await machine.data([
    "agenthub",
    "mcp",
    "create",
    "command",
    "--name",
    "everything",
    "--command",
    node,
    "--arg",
    everything,
  ]);
  const { runtimeId, status } = await machine.data("agenthub mcp refresh-tools everything");
  expect(status).toBe("Started");
  const job = await machine.until(`or jobs get ${runtimeId}`, ({ EndTime }) => EndTime);
  const { toolCount } = JSON.parse(job.OutputArguments);
  expect([job.State, toolCount > 0]).toEqual(["Successful", true]);

  await machine.data([
    "agenthub",
    "mcp",
    "update",
    "everything",
    "--arg",
    "-e",
    "--arg",
    "console.error('no licence'); process.exit(7)",
  ]);
  const failed = await machine.run("agenthub mcp refresh-tools everything --wait");
  expect([failed.exitCode, failed.envelope.Message]).toEqual([1, expect.stringMatching(/code 7.*no licence/s)]);
  const server = await machine.data("agenthub mcp get everything");
  expect(server).toMatchObject({ status: 0, toolCount });
  expect(JSON.stringify(server.lastFailure)).toContain("no licence");
});
