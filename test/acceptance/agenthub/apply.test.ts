import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { startApi } from "../../support/api.ts";
import { Machine } from "../../support/uip.ts";
import { column, hubForAll, newFolder, newProcess, refused } from "./support.ts";

const world = hubForAll();
const apply = (manifest: unknown, flags: string, uip = world.uip) =>
  uip.run(`agenthub apply --file - ${flags}`, { stdin: JSON.stringify(manifest, null, 2) });
const statuses = ({ envelope }: { envelope: any }) =>
  envelope.Data?.items.map(({ name, status }) => `${name} ${status}`) ?? envelope;
const exported = (folder: string) => world.uip.data(`agenthub export ${folder}`);

const job = { name: "Echo", category: "automation", command: "/bin/cat" };
const picker = {
  type: "uipath",
  name: "Picker",
  tools: [{ name: "echo", description: "Says it back", process: "Echo" }],
};

test("a folder with every kind of thing moves to another hub, and works there", async () => {
  const { uip, upstream } = world;
  const create = (words: string) => uip.data(`agenthub mcp create ${words}`);
  await newProcess(
    uip,
    "Echo",
    `--category automation --env API_TOKEN=s3cret --input-schema '{"type":"object","properties":{"n":{"maximum":9007199254740993}}}'`,
  );
  await newProcess(uip, "Far", `--category agent ${await newFolder(uip, "Support")}`);
  await create(`coded --name Coded --process-key ${await newProcess(uip, "Served", "--category mcp-server")}`);
  await create(
    "command --name Command --command /bin/echo --arg 'a b' --arg --token=s3cret --env A=%ASSETS/A% --isolation shared",
  );
  await create(
    `remote --name Remote --uri ${upstream.url} --header Authorization=s3cret --pin-tools --description Mine`,
  );
  await create("platform --name Some --service orchestrator --tool Jobs_Get");
  await create("platform --name Every --service orchestrator --use-all-tools");
  await create(`swagger --name Linked --spec-url ${upstream.specUrl} --filter method:get`);
  await create(`swagger --name Pasted --spec-file ${await uip.write("pets.json", JSON.stringify(upstream.document))}`);
  await create("uipath --name Picker");
  const pick = "agenthub mcp-tools create-resource --mcp picker --description Runs";
  await uip.data(`${pick} --category automation --target-name Echo`);
  await uip.data(
    `${pick} --category agent --target-name Far --target-folder-path Support --output-schema '{"required":["a"]}'`,
  );
  await apply({ servers: [{ type: "process-assistant", name: "Assistant" }] }, "");

  const { stdout, envelope } = await uip.run("agenthub export --key-case pascal");
  expect(stdout).not.toMatch(/s3cret|[\da-f]{8}-[\da-f]{4}-/);
  expect(stdout).toContain("9007199254740993");
  expect(envelope.Data.servers.find(({ slug }) => slug === "picker").tools).toEqual([
    { name: "Echo", mcpName: "Echo", process: "Echo", processType: "automation", description: "Runs" },
    expect.objectContaining({
      process: "Far",
      processFolder: "Support",
      outputSchema: { type: "object", required: ["a"] },
    }),
  ]);
  const again = await uip.data("agenthub apply --file - --prune --yes", { stdin: stdout });
  expect(column(again, "status")).toEqual(Array(11).fill("unchanged"));

  await using other = await Machine.withHub();
  await newProcess(other, "Far", `--category agent ${await newFolder(other, "Support")}`);
  const masked = await other.run("agenthub apply --file -", { stdin: stdout });
  expect(Object.keys(refused(masked, "no stored secret").Errors)).toEqual([
    "processes.0.environmentVariables",
    "servers.2.arguments",
    "servers.7.headers",
  ]);
  expect((await other.data("agenthub mcp list")).total).toBe(0);

  const stdin = stdout.replaceAll("****", "s3cret");
  const first = await other.run("agenthub apply --file -", { stdin });
  expect(column(first.envelope.Data, "status")).toEqual(Array(11).fill("created"));
  expect(first.envelope.Instructions).toEndWith("coded, command, remote.");
  expect((await other.run("agenthub export")).stdout).toBe(stdout);
  expect((await other.data("agenthub mcp call picker Echo n=1")).content[0].text).toBe('{"n":1}');

  const before = await other.data("agenthub mcp list");
  const second = await other.run("agenthub apply --file -", { stdin });
  expect(statuses(second).filter((line) => !line.endsWith("unchanged"))).toEqual([
    "Echo restated",
    "command restated",
    "remote restated",
  ]);
  expect(column(await other.data("agenthub mcp list"), "etag")).toEqual(column(before, "etag"));
});

test("a short file that was written by hand settles after one run", async () => {
  const folder = await newFolder(world.uip, "Short");
  const document = Bun.YAML.stringify(world.upstream.document, null, 2);
  const manifest = {
    processes: [{ ...job, arguments: "-u", inputSchema: { properties: {} } }],
    servers: [
      picker,
      { type: "swagger", name: "Pets", swaggerContent: document },
      { type: "remote", name: "Docs", uri: world.upstream.url, headers: "A: 1" },
    ],
  };
  expect((await apply(manifest, `${folder} --dry-run`)).envelope.Data.plan.ops.map(({ verb }) => verb)).toEqual(
    Array(4).fill("POST"),
  );
  expect((await exported(folder)).servers).toEqual([]);
  expect(statuses(await apply(manifest, folder))).toEqual([
    "Echo created",
    "picker created",
    "pets created",
    "docs created",
  ]);
  expect(statuses(await apply(manifest, folder))).toEqual([
    "Echo unchanged",
    "picker unchanged",
    "pets unchanged",
    "docs unchanged",
  ]);

  const changed = {
    processes: [job],
    servers: [
      { ...picker, tools: [] },
      { type: "swagger", name: "Pets", swaggerContent: document.replace("listPets", "findPets") },
      { type: "remote", name: "Docs", uri: world.upstream.url },
    ],
  };
  expect(statuses(await apply(changed, folder))).toEqual([
    "Echo updated",
    "picker updated",
    "pets updated",
    "docs updated",
  ]);
  expect(statuses(await apply(changed, folder))).toEqual([
    "Echo unchanged",
    "picker unchanged",
    "pets unchanged",
    "docs unchanged",
  ]);
});

test("agents are made, exported, changed and pruned", async () => {
  using api = startApi(() => Response.json(card));
  const card = { name: "Helper", url: `${api.url}/a2a`, protocolVersion: "0.3.0", skills: [] };
  const [here, there] = [await newFolder(world.uip, "Agents"), await newFolder(world.uip, "Copies")];
  const linked = { name: "Linked", agentCardUrl: `${api.url}/card.json`, headers: { "X-Team": "a" } };
  const pasted = { name: "Pasted", agentCardJson: card, isActive: false };
  expect(statuses(await apply({ agents: [linked, pasted] }, here))).toEqual(["linked created", "pasted created"]);
  expect(statuses(await apply({ agents: [linked, pasted] }, here))).toEqual(["linked unchanged", "pasted unchanged"]);
  await apply(await exported(here), there);
  expect(await exported(there)).toMatchObject({ agents: [linked, pasted] });

  const keyed = { ...pasted, agentCardJson: { ...card, url: `${card.url}?key=s3cret` } };
  expect(statuses(await apply({ agents: [keyed] }, `${here} --prune --yes`))).toEqual([
    "pasted updated",
    "linked deleted",
  ]);
  expect(statuses(await apply({ agents: [keyed] }, here))).toEqual(["pasted restated"]);
  expect((await apply({ agents: [keyed] }, `${here} --dry-run`)).stdout).not.toContain("s3cret");
  const masked = await exported(here);
  expect(JSON.stringify(masked)).not.toContain("s3cret");
  expect(statuses(await apply(masked, here))).toEqual(["pasted unchanged"]);
  refused(await apply(masked, there), "****");
});

test("every bad entry is named before anything changes", async () => {
  const folder = await newFolder(world.uip, "Checked");
  const servers = [
    { type: "uipath", name: "Fine" },
    { type: "remote", name: "Typo", url: world.upstream.url },
    { ...picker, tools: [{ name: "echo", description: "d", process: "Eco" }] },
    { type: "coded", name: "Coded", process: "Echo" },
    { type: "platform", name: "Platform", serviceName: "orchestrator", selectedToolNames: ["Nope"] },
    { type: "selfhosted", name: "Hosted" },
    { type: "uipath", name: "FINE" },
    { type: "swagger", name: "Pets", swaggerContent: "{}" },
  ];
  const { Errors, Message } = refused(
    await apply({ processes: [job], servers }, folder),
    /^stdin, line 17, column 7: servers.1.url: unknown field/,
  );
  expect(Object.keys(Errors)).toEqual([
    "servers.1.url",
    "servers.1.uri",
    "servers.2.tools.0.process",
    "servers.3.process",
    "servers.4.selectedToolNames",
    "servers.5.type",
    "servers.6.name",
    "servers.7.swaggerContent",
  ]);
  expect(Message).toContain("Did you mean 'Echo'?");
  expect(await exported(folder)).toMatchObject({ processes: [], servers: [] });
  refused(await apply({}, `${folder} --prune --yes`), "lists no processes, servers, toolsets or agents");
  expect(refused(await apply({ mcpServers: {} }, folder), "client's config").Instructions).toContain("mcp import");
});

test("pruning needs --yes, comes last, and leaves alone the lists that the file lacks", async () => {
  const folder = await newFolder(world.uip, "Pruned");
  await apply({ processes: [job], servers: [picker] }, folder);
  const next = { servers: [{ type: "uipath", name: "Next" }] };
  expect((await apply(next, `${folder} --prune`)).envelope.Message).toBe(
    "Confirmation required: this deletes the server 'picker'.",
  );
  expect((await apply(next, `${folder} --prune --dry-run`)).envelope.Data.plan.ops.map(({ verb }) => verb)).toEqual([
    "POST",
    "DELETE",
  ]);
  refused(await apply({ processes: [], servers: [picker] }, `${folder} --prune --yes`), "--prune would delete 'Echo'");

  const unreachable = { type: "swagger", name: "Late", swaggerUrl: `${world.upstream.url}/nothing` };
  const halfway = await apply({ servers: [...next.servers, unreachable] }, `${folder} --prune --yes`);
  expect([halfway.envelope.Result === "Success", statuses(halfway)]).toEqual([false, ["next created"]]);
  expect(statuses(await apply(next, `${folder} --prune --yes`))).toEqual(["next unchanged", "picker deleted"]);
  expect((await exported(folder)).processes).toHaveLength(1);
});

test("deleting or pruning a process first lists the directories that hold its files", async () => {
  const { uip } = world;
  const folder = await newFolder(uip, "Filled");
  await apply({ processes: [{ ...job, command: "/bin/sh", arguments: ["-c", "echo >file; pwd"] }] }, folder);
  const { stdout } = await uip.run(`or jobs start Echo --wait-for-completion ${folder}`);
  const directory = /\/[^"]+\/work\/[\w-]+/.exec(stdout)![0];
  const listed = `deletes the process 'Echo'; also removes the directory '${directory}'.`;
  expect((await uip.run(`or processes delete Echo ${folder}`)).envelope.Message).toEndWith(listed);
  expect((await apply({ processes: [] }, `${folder} --prune`)).envelope.Message).toEndWith(listed);
  expect(existsSync(`${directory}/file`)).toBe(true);
  expect((await apply({ processes: [] }, `${folder} --prune --yes`)).stderr).toContain(listed);
  expect(existsSync(directory)).toBe(false);
});

test("the rules of update hold: a fixed type, --yes to drop a secret, and none carried to another origin", async () => {
  const folder = await newFolder(world.uip, "Guarded");
  const docs = { type: "remote", name: "Docs", uri: world.upstream.url };
  await apply({ servers: [{ ...docs, headers: { Authorization: "s3cret" } }] }, folder);
  refused(await apply({ servers: [{ type: "uipath", name: "Docs" }] }, folder), "a type cannot change");
  refused(
    await apply(
      { servers: [{ ...docs, uri: docs.uri.replace("127.0.0.1", "localhost"), headers: { Authorization: "****" } }] },
      folder,
    ),
    "another origin",
  );
  expect((await apply({ servers: [docs] }, folder)).envelope.ErrorCode).toBe("confirmation_required");
  expect(statuses(await apply({ servers: [docs] }, `${folder} --yes`))).toEqual(["docs updated"]);
});

test("a user cannot export, and an editor cannot apply what the hub would execute", async () => {
  await using admin = await Machine.withHub();
  await using visitor = new Machine();
  const { url } = await admin.serve();
  await admin.data("hub user create ada");
  await admin.data("hub user grant ada --role user");
  await visitor.data(
    `login --authority ${url} --token ${(await admin.data("hub token create laptop --user ada")).token}`,
  );
  expect((await visitor.run("agenthub export --folder-path Shared")).envelope.ErrorCode).toBe("permission_denied");

  await admin.data("hub user grant ada --role editor");
  const { envelope } = await apply(
    {
      servers: [
        { type: "uipath", name: "Fine" },
        { type: "command", name: "Shell", command: "/bin/cat" },
      ],
    },
    "--folder-path Shared",
    visitor,
  );
  expect(envelope).toMatchObject({ ErrorCode: "permission_denied", Message: expect.stringContaining("shell") });
  expect((await admin.data("agenthub mcp list")).total).toBe(0);
});

test("an export comes back as YAML too, and with a document larger than any other payload", async () => {
  const { uip, upstream } = world;
  const [from, to] = [await newFolder(uip, "Large"), await newFolder(uip, "Copy")];
  const document = JSON.stringify({ ...upstream.document, "x-notes": "x".repeat(9 * 2 ** 20) });
  await uip.data(`agenthub mcp create swagger --name Big --spec-file ${await uip.write("big.json", document)} ${from}`);
  await newProcess(uip, "Exact", `--env PIN=007 --input-schema '{"maximum":9007199254740993}' ${from}`);
  const json = (await uip.run(`agenthub export ${from}`)).stdout;
  const yaml = (await uip.run(`agenthub export --output yaml ${from}`)).stdout;
  expect(json.length).toBeGreaterThan(9 * 2 ** 20);

  const applied = async (stdin: string) => statuses(await uip.run(`agenthub apply --file - ${to}`, { stdin }));
  expect(await applied(yaml)).toEqual(["Exact created", "big created"]);
  expect(await applied(json)).toEqual(["Exact unchanged", "big unchanged"]);
  expect((await uip.run(`agenthub export ${to}`)).stdout === json).toBeTrue();
});
