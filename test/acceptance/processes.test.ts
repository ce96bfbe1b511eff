import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { connectCaller } from "../support/caller.ts";
import { untilGone } from "../support/processes.ts";
import { Machine } from "../support/uip.ts";

const everything = Bun.resolveSync("@modelcontextprotocol/server-everything/dist/index.js", import.meta.dir);

const textSchema = JSON.stringify({ type: "object", properties: { text: { type: "string" } }, required: ["text"] });

function createScript(machine: Machine, name: string, script: string, ...flags: string[]) {
  return machine.data([
    "or",
    "processes",
    "create",
    name,
    "--command",
    "/bin/sh",
    "--arg",
    "-c",
    "--arg",
    script,
    "--env",
    "PATH=/usr/bin:/bin",
    ...flags,
  ]);
}

/** A process that never ends, and writes down its own id and its runner's. */
async function createSleeper(machine: Machine, ...flags: string[]) {
  const file = `${machine.directory}/pids`;
  await createScript(
    machine,
    "sleeper",
    `echo $$ $PPID > ${file}.new; mv ${file}.new ${file}; exec sleep 100`,
    ...flags,
  );
  return async () => {
    for (let tries = 0; tries < 800 && !(await Bun.file(file).exists()); tries++) await Bun.sleep(25);
    const [child, runner] = readFileSync(file, "utf8").split(" ").map(Number);
    return { child: child!, runner: runner! };
  };
}

async function servingMachine() {
  const machine = await Machine.withHub();
  await machine.serve();
  const { token } = await machine.data("hub token create test");
  return Object.assign(machine, { token });
}

async function tokenOfUser(machine: Machine, name: string, role: string) {
  await machine.data(`hub user create ${name}`);
  await machine.data(`hub user grant ${name} --role ${role}`);
  return (await machine.data(`hub token create test --user ${name}`)).token;
}

describe("a job", () => {
  test("gets its arguments on stdin and gives its output, with big numbers whole", async () => {
    await using machine = await Machine.withHub();
    await createScript(machine, "mirror", "cat");
    const job = await machine.data(
      `or jobs start mirror --input-arguments '{"id": 9007199254740993}' --wait-for-completion`,
    );
    const given = '{"id":9007199254740993}';
    expect(job).toMatchObject({ State: "Successful", InputArguments: given, OutputArguments: given });
    expect(await machine.data("or jobs list --state Successful --process-name mirr")).toMatchObject([{ Key: job.Key }]);
    expect(await machine.data("or jobs list --state Faulted")).toEqual([]);
  });

  test.each([
    [
      "another exit code than 0",
      "echo bad input $API_TOKEN >&2; exit 3",
      ["--env", "API_TOKEN=hunter2"],
      "exited with code 3.\nbad input ****",
    ],
    ["its timeout", "sleep 100", ["--timeout", "1"], "timeout of 1 s"],
    ["output past the limit", "yes", [], "4 MiB"],
    ["output that does not fit its schema", "echo '{}'", ["--output-schema", textSchema], "text: is required"],
  ])("is Faulted by %s", async (_, script, flags, cause) => {
    await using machine = await Machine.withHub();
    await createScript(machine, "faulty", script, ...flags);
    const { exitCode, envelope } = await machine.run("or jobs start faulty --wait-for-completion");
    expect([exitCode, envelope.Message]).toEqual([1, expect.stringContaining(cause)]);
    expect(await machine.data("or jobs list")).toMatchObject([{ State: "Faulted" }]);
  });

  test("is not started with arguments that do not fit", async () => {
    await using machine = await Machine.withHub();
    await createScript(machine, "strict", "cat", "--input-schema", textSchema);
    const { exitCode, envelope } = await machine.run(`or jobs start strict --input-arguments '{"text": 1}'`);
    expect([exitCode, envelope.Message]).toEqual([3, expect.stringContaining("text: must be of type")]);
    expect(await machine.data("or jobs list")).toEqual([]);
  });

  test.each(["a detached runner", "the serving hub"])("that %s runs can be stopped", async (runner) => {
    await using machine = await Machine.withHub();
    if (runner === "the serving hub") await machine.serve();
    const pids = await createSleeper(machine);
    const [{ Key }] = (await machine.data("or jobs start sleeper")).Jobs;
    const { child } = await pids();
    await machine.data(`or jobs stop ${Key}`);
    expect(await machine.until(`or jobs get ${Key}`, ({ EndTime }) => EndTime)).toMatchObject({ State: "Stopped" });
    expect(await untilGone([child])).toEqual([]);
  });

  test("that refreshes a server can be stopped, while the server says nothing", async () => {
    await using machine = await Machine.withHub();
    await machine.data("agenthub mcp create command --name mute --command /bin/sleep --arg 100");
    const { runtimeId } = await machine.data("agenthub mcp refresh-tools mute");
    await machine.until(`or jobs get ${runtimeId}`, ({ State }) => State === "Running");
    await machine.data(`or jobs stop ${runtimeId}`);
    expect(await machine.until(`or jobs get ${runtimeId}`, ({ EndTime }) => EndTime)).toMatchObject({
      State: "Stopped",
    });
  });

  test.each([
    ["SIGKILL", "runner went away"],
    ["SIGTERM", "runner was stopped"],
  ])("whose runner gets %s ends as Faulted, and leaves no process", async (signal, cause) => {
    await using machine = await Machine.withHub();
    const pids = await createSleeper(machine);
    const [{ Key }] = (await machine.data("or jobs start sleeper")).Jobs;
    const { child, runner } = await pids();
    process.kill(runner, signal);
    const job = await machine.until(`or jobs get ${Key}`, ({ EndTime }) => EndTime);
    expect(job).toMatchObject({ State: "Faulted", Info: expect.stringContaining(cause) });
    expect(await untilGone([child])).toEqual([]);
  });
});

describe("a uipath server", () => {
  test("makes any script a tool in three commands", async () => {
    await using machine = await servingMachine();
    await createScript(machine, "Shout It", "tr a-z A-Z", "--input-schema", textSchema);
    const { mcpUrl } = await machine.data("agenthub mcp create uipath --name scripts");
    await machine.data(
      "agenthub mcp-tools create-resource --mcp scripts --category automation --target-name 'Shout It' --description Shouts",
    );

    await using caller = await connectCaller(mcpUrl, machine.token);
    expect((await caller.client.listTools()).tools).toMatchObject([
      { name: "shoutIt", inputSchema: JSON.parse(textSchema) },
    ]);
    expect((await caller.call("shoutIt", { text: "hello" })).structuredContent).toEqual({ TEXT: "HELLO" });
    expect(await caller.call("shoutIt")).toMatchObject({ isError: true });

    await machine.data(`or processes update 'Shout It' --input-schema '{"properties": {"loud": {"type": "boolean"}}}'`);
    expect((await caller.client.listTools()).tools[0]!.inputSchema).toEqual({
      type: "object",
      properties: { loud: { type: "boolean" } },
    });
  });

  test("keeps the 64-bit numbers of a schema", async () => {
    await using machine = await Machine.withHub();
    const schema = '{"properties":{"id":{"type":"integer","maximum":9223372036854775807}}}';
    await createScript(machine, "mirror", "cat", "--input-schema", schema);
    await machine.data("agenthub mcp create uipath --name scripts");
    const picking = "--mcp scripts --category automation --target-name mirror --description Mirrors";
    expect((await machine.data(`agenthub mcp-tools create-resource ${picking}`)).inputSchema).toContain(
      "9223372036854775807",
    );
    expect((await machine.data("agenthub mcp call scripts mirror id=9007199254740993")).content[0].text).toBe(
      '{"id":9007199254740993}',
    );
  });

  test("stops the job of a call that is cancelled", async () => {
    await using machine = await servingMachine();
    const pids = await createSleeper(machine);
    const { mcpUrl } = await machine.data("agenthub mcp create uipath --name scripts");
    await machine.data(
      "agenthub mcp-tools create-resource --mcp scripts --category automation --target-name sleeper --description Sleeps",
    );
    await using caller = await connectCaller(mcpUrl, machine.token);
    const cancel = new AbortController();
    const call = caller.call("sleeper", {}, cancel.signal).catch(() => "cancelled");
    const { child } = await pids();
    cancel.abort();
    expect([await call, await untilGone([child])]).toEqual(["cancelled", []]);
    await machine.until("or jobs list", ([job]) => job.State === "Stopped");
  });
});

test("a process-assistant server follows its folder's processes, and shows a user no stderr", async () => {
  await using machine = await servingMachine();
  await createScript(machine, "greet", "echo Good morning");
  await machine.data("agenthub apply --file -", {
    stdin: JSON.stringify({ servers: [{ type: "process-assistant", name: "assistant" }] }),
  });
  const { mcpUrl } = await machine.data("agenthub mcp get assistant");
  await using caller = await connectCaller(mcpUrl, await tokenOfUser(machine, "ana", "user"));
  expect((await caller.call("greet")).content).toEqual([{ type: "text", text: "Good morning" }]);

  await createScript(machine, "fail", "echo /srv/private >&2; exit 4");
  await machine.data("or processes delete greet --yes");
  expect(await caller.toolNames()).toEqual(["fail"]);
  expect((await machine.data("agenthub mcp-tools list --mcp assistant")).items).toMatchObject([{ name: "fail" }]);
  expect(await caller.call("fail")).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/exited with code 4\.$/) }],
  });
});

test("a coded server runs a process of category mcp-server", async () => {
  await using machine = await servingMachine();
  const program = ["--command", Bun.which("node")!, "--arg", everything];
  const { Key } = await machine.data([
    "or",
    "processes",
    "create",
    "everything",
    "--category",
    "mcp-server",
    ...program,
  ]);
  const { mcpUrl } = await machine.data(`agenthub mcp create coded --name coded --process-key ${Key}`);
  expect((await machine.data("agenthub mcp refresh-tools coded --wait")).toolCount).toBeGreaterThan(0);
  await using caller = await connectCaller(mcpUrl, machine.token);
  expect((await caller.call("echo", { message: "hi" })).content[0].text).toBe("Echo: hi");

  const script = await createScript(machine, "script", "cat");
  const refused = await machine.run(`agenthub mcp create coded --name other --process-key ${script.Key}`);
  expect([refused.exitCode, refused.envelope.Message]).toEqual([
    3,
    expect.stringContaining("not of category mcp-server"),
  ]);
});

test("a platform server serves the selected tools with each caller's own rights", async () => {
  await using machine = await servingMachine();
  await createScript(machine, "mirror", "cat");
  await machine.data("or folders create Hidden");
  const selection = "--tool Folders_Get --tool Assets_Get --tool Jobs_GetByKey --isolation shared";
  const { mcpUrl } = await machine.data(`agenthub mcp create platform --name api --service orchestrator ${selection}`);
  await using admin = await connectCaller(mcpUrl, machine.token);
  await using ana = await connectCaller(mcpUrl, await tokenOfUser(machine, "ana", "user"));

  expect((await admin.call("Folders_Get")).structuredContent.value).toHaveLength(2);
  expect((await ana.call("Folders_Get")).structuredContent.value).toMatchObject([{ DisplayName: "Shared" }]);
  expect(await ana.call("Assets_Get")).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("editor role") }],
  });

  const start = { releaseName: "mirror", inputArguments: { salary: 1 } };
  await expect(admin.call("Jobs_StartJobs", start)).rejects.toMatchObject({ code: -32602 });
  await machine.data("agenthub mcp-tools enable --mcp api --name Jobs_StartJobs");
  const [{ Key: key }] = (await admin.call("Jobs_StartJobs", start)).structuredContent.value;
  await machine.until(`or jobs get ${key}`, ({ EndTime }) => EndTime);
  expect((await admin.call("Jobs_GetByKey", { key })).structuredContent.OutputArguments).toBe('{"salary":1}');
  expect((await ana.call("Jobs_GetByKey", { key })).content[0].text).not.toContain("salary");
});
