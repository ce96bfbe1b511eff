import { beforeAll, describe, expect, test } from "bun:test";
import { body, column, hubForAll, newFolder, newProcess, refused } from "./support.ts";

const world = hubForAll();
const run = (words: string) => world.uip.run(`agenthub mcp-tools ${words}`);
const data = (words: string) => world.uip.data(`agenthub mcp-tools ${words}`);
const server = (words: string) => world.uip.data(`agenthub mcp create ${words}`);
const schema = '{"type":"object","properties":{"id":{"type":"integer"}}}';
const keys = {} as Record<"approve" | "approveAll" | "triage", string>;

beforeAll(async () => {
  const { uip } = world;
  keys.approve = await newProcess(
    uip,
    "Approve",
    `--category automation --description Approves --input-schema '${schema}'`,
  );
  keys.approveAll = await newProcess(uip, "ApproveAll");
  keys.triage = await newProcess(uip, "Triage", `--category agent ${await newFolder(uip, "Support")}`);
  await newProcess(uip, "Served", "--category mcp-server");
});

test("candidates looks in every folder unless a flag names one", async () => {
  expect(column(await data("candidates"), "name")).toEqual(["Approve", "ApproveAll", "Triage"]);
  expect(column(await data("candidates --folder-path Support"), "name")).toEqual(["Triage"]);
  expect(await data("candidates --category agent --name tri")).toMatchObject({
    items: [{ id: keys.triage, folder: { name: "Support" }, entitySubType: "Agent" }],
    total: 1,
  });
});

test("create-resource finds its process by name, and takes its defaults from it", async () => {
  await server("uipath --name Made");
  const create = "create-resource --mcp made --category automation";
  expect((await data(`${create} --target-name Approve --dry-run`)).plan.ops).toEqual([
    { verb: "POST", target: "/api/servers/made/tools" },
  ]);
  expect(await data(`${create} --target-name Approve`)).toMatchObject({
    name: "Approve",
    description: "Approves",
    targetIdentifier: keys.approve,
    inputSchema: schema,
  });
  expect((await data(`${create} --target-name all --description All`)).targetIdentifier).toBe(keys.approveAll);
  expect(refused(await run(`${create} --target-name appr`), "2 processes").Data.candidates).toHaveLength(2);
  refused(await run(`${create} --target-name ApproveAll`), "--description: is required");
  refused(await run(`${create} --target-name Approve --input-schema ''`), "--input-schema: must be a JSON object");
  refused(await run("create-resource --mcp made --target-name Approve"), "--category");

  const triage =
    "create-resource --mcp made --category agent --target-name Triage --name 'Sort Tickets' --description Sorts";
  expect((await run(triage)).envelope.ErrorCode).toBe("not_found");
  expect(await data(`${triage} --target-folder-path Support`)).toMatchObject({
    mcpName: "sortTickets",
    targetIdentifier: keys.triage,
  });
  expect((await data("list --mcp made")).total).toBe(3);
});

test("the template, filled in, is accepted by create-raw", async () => {
  await server("uipath --name Raw");
  const saved = (await run("template raw")).envelope;
  expect(await data("template resource")).toEqual(saved.Data);
  Object.assign(saved.Data, { description: "Approves", targetIdentifier: keys.approve });
  await world.uip.write("tool.json", JSON.stringify(saved));
  const { envelope, stderr } = await run("create-raw --mcp raw --file tool.json --name ignored");
  expect(envelope).toMatchObject({ Code: "AgentHubMcpToolsCreate", Data: { name: "my-tool" } });
  expect(stderr).toContain("Ignored --name");
  expect(refused(await run("create-raw --mcp raw --name abc"), "No input").Reason).toBe("MissingInput");
});

test("get, update and delete choose by id, by exact name, or by a part of it", async () => {
  await server("uipath --name Chosen");
  const add = (name: string) =>
    data(
      `create-resource --mcp chosen --category automation --target-identifier ${keys.approve} --name ${name} --description Old`,
    );
  const [pay, payAll, payBack] = [await add("pay"), await add("pay-all"), await add("pay-back")];

  expect(await data(`get ${payAll.id} --mcp chosen`)).toEqual(payAll);
  expect(await data("get --name pay --mcp chosen")).toEqual(pay);
  expect(await data("get --name BACK --mcp chosen")).toEqual(payBack);
  refused(await run("get --name pay- --mcp chosen"), "2 tools");
  expect((await data("get --name pay- --allow-multiple --mcp chosen")).count).toBe(2);
  expect(column(await data("list --name PAY- --mcp chosen --offset 1"), "name")).toEqual(["pay-back"]);

  expect(await data(`update ${pay.id} --mcp chosen --rename settle`)).toMatchObject({
    name: "settle",
    mcpName: "pay",
    description: "Old",
  });
  expect(
    column(await data("update --name pay- --allow-multiple --mcp chosen --description New"), "description"),
  ).toEqual(["New", "New"]);
  const retarget = `update ${pay.id} --mcp chosen --target-identifier ${keys.triage} --target-folder-path Support`;
  expect((await data(retarget)).targetIdentifier).toBe(keys.triage);
  expect(
    (await data(`update ${pay.id} --mcp chosen ${body({ targetIdentifier: keys.approve })}`)).targetFolderKey,
  ).toBe(pay.targetFolderKey);
  refused(await run(`update ${pay.id} --mcp chosen ${body({ mcpName: "x" })}`), "mcpName: cannot change");
  refused(await run(`update ${pay.id} --name pay --mcp chosen --description x`), "cannot be combined");
  refused(await run(`update ${pay.id} --mcp chosen --target-folder-path Support`), "No input");

  expect((await run(`delete ${pay.id} --mcp chosen`)).envelope.ErrorCode).toBe("confirmation_required");
  expect((await run(`delete ${pay.id} ${keys.triage} --mcp chosen -y`)).envelope.ErrorCode).toBe("not_found");
  refused(await run("delete --name '' --allow-multiple --mcp chosen -y"), "No tool was named");
  expect((await data("delete --name pay- --allow-multiple --mcp chosen -y --dry-run")).plan.ops).toHaveLength(2);
  expect((await data(`delete ${payAll.id} ${payBack.id} --mcp chosen -y`)).deleted).toBe(true);
  expect(column(await data("list --mcp chosen"), "id")).toEqual([pay.id]);
});

describe("a platform server", () => {
  test("has its services and tools listed", async () => {
    expect(column(await world.uip.data("agenthub platform-services list"), "serviceName")).toContain("orchestrator");
    const tools = await world.uip.data("agenthub platform-tools list --service orchestrator --name folders_get");
    expect(column(tools, "name")).toContain("Folders_Get");
    expect(column(tools, "name")).not.toContain("Jobs_Get");
  });

  test("has its selection edited by enable and disable, also at once", async () => {
    await server("platform --name Some --service orchestrator --tool Jobs_Get");
    const selection = async () => column(await data("list --mcp some"), "name").sort();
    await Promise.all([
      data("enable --mcp some --name Folders_Get"),
      data(`enable --mcp some ${body(["Assets_Get"])}`),
    ]);
    expect(await selection()).toEqual(["Assets_Get", "Folders_Get", "Jobs_Get"]);
    await data("disable --mcp some --name Jobs_Get --name Releases_Get");
    refused(await run("enable --mcp some --name jobs_get --dry-run"), "no tool 'jobs_get'. Did you mean 'Jobs_Get'?");
    refused(await run("disable --mcp some --body []"), "must name a tool");
    expect(await selection()).toEqual(["Assets_Get", "Folders_Get"]);
  });

  test("that uses all tools can have some disabled", async () => {
    await server("platform --name Every --service orchestrator --use-all-tools");
    expect(await data("disable --mcp every --name Jobs_Get")).toMatchObject({
      useAllTools: true,
      toolFilter: { deny: ["Jobs_Get"] },
    });
    await world.uip.data("agenthub mcp update every --no-use-all-tools");
    expect((await data("enable --mcp every --name Jobs_Get")).toolFilter).toEqual({ deny: [] });
  });
});

test("a verb for another type of server names the right one", async () => {
  await server(`remote --name Derived --uri ${world.upstream.url}`);
  expect(refused(await run("delete --name one --mcp derived -y"), "remote server").NextCommand).toContain(
    "mcp refresh-tools derived",
  );
});
