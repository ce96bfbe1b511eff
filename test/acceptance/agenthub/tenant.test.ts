import { afterAll, beforeAll, beforeEach, expect, test } from "bun:test";
import { Tenant } from "../../fixtures/tenant.ts";
import { Machine } from "../../support/uip.ts";
import { body, column, refused } from "./support.ts";

// The stand-in only stores the URLs that it is given, so nothing here reaches them.

const tenant = new Tenant();
const uip = new Machine();
const run = (words: string) => uip.run(`agenthub ${words}`);
const data = (words: string) => uip.data(`agenthub ${words}`);
const stored = () => tenant.agentHub.servers[0];
const key = "0b1c2d3e-0000-4000-8000-000000000001";

beforeAll(async () => {
  await uip.data(tenant.login);
  uip.env.UIPATH_FOLDER_KEY = tenant.shared.Key;
});

beforeEach(() => {
  tenant.intercept = undefined;
  for (const records of [tenant.requests, tenant.agentHub.servers, tenant.agentHub.agents]) records.length = 0;
});

afterAll(async () => {
  await uip[Symbol.asyncDispose]();
  await tenant[Symbol.asyncDispose]();
});

test("headers and variables are sent as lines, and a masked one survives an update", async () => {
  const made = await data(
    "mcp create remote --name Lines --uri https://a.test/mcp --header Authorization=s3cret --header X-Url=a:b",
  );
  expect(Object.values(made)).not.toContain(null);
  await data("mcp update lines --description New --use-relay");
  await data("mcp update lines --version 2");
  expect(stored()).toMatchObject({
    environmentVariables: "Authorization:s3cret\nX-Url:a:b",
    description: "New",
    useRelay: true,
  });

  await data("mcp create command --name Vars --command npx --arg -y --arg pkg --env A=1 --env B=x=y");
  expect(tenant.writes.at(-1)?.body).toMatchObject({ arguments: "-y pkg", environmentVariables: "A=1\nB=x=y" });
});

test("what only a hub knows, or a tenant would misread, is refused before anything is sent", async () => {
  const command = "mcp create command --name Abc --command npx";
  const swagger = "mcp create swagger --name Abc --spec-url https://a.test/openapi.json";
  for (const [words, flag] of [
    [command, "--pin-tools"],
    [command, "--isolation shared"],
    [command, "--cwd /srv"],
    [command, "--allow-read /srv"],
    [command, "--unconfined"],
    [swagger, "--base-url https://b.test"],
    [swagger, "--filter tag:a"],
  ]) {
    const { envelope } = await run(`${words} ${flag}`);
    expect(envelope).toMatchObject({
      ErrorCode: "not_supported",
      Message: expect.stringContaining(`${flag.split(" ")[0]}: needs a hub`),
    });
  }
  refused(await run(`${command} --arg pkg --arg 'a b'`), "--arg: argument 2");
  refused(await run(`${command} --arg pkg --env 'PEM=a\nb'`), "PEM holds a line break");
  expect(tenant.requests).toEqual([]);
});

test("arguments that were stored with a quote are sent back as they are", async () => {
  await data("mcp create command --name Quoted --command npx --arg pkg");
  stored().arguments = `pkg it's "so"`;
  await data("mcp update quoted --description New");
  expect(stored()).toMatchObject({ arguments: `pkg it's "so"`, description: "New" });
});

test("a coded server is sent its folder, on create and on update", async () => {
  await data(`mcp create coded --name Coded --process-key ${key}`);
  await data("mcp update coded --description New");
  expect(tenant.writes.map(({ body }) => [body.processKey, body.folderKey])).toEqual([
    [key, tenant.shared.Key],
    [key, tenant.shared.Key],
  ]);
  expect(await data("mcp refresh-tools coded")).toEqual({ runtimeId: expect.any(String), status: "Started" });
});

test("a platform server's selection, which its record lacks, survives", async () => {
  await data("mcp create platform --name Platform --service orchestrator --tool Jobs_Get");
  await data("mcp update platform --description New");
  await data("mcp-tools enable --mcp platform --name Releases_Get");
  expect(stored().tools.map(({ name }) => name)).toEqual(["Releases_Get", "Jobs_Get"]);
  expect(stored().description).toBe("New");
  refused(await run("mcp update platform --service testmanager"), "--service: cannot change");
});

test("a write that is answered with nothing is read back", async () => {
  tenant.intercept = (request) => {
    if (request.method === "GET") return undefined;
    tenant.agentHub.answer(request);
    return new Response(null, { status: 204 });
  };
  expect((await data("mcp create uipath --name Quiet")).slug).toBe("quiet");
  expect((await data("mcp update quiet --description New")).description).toBe("New");
  const tool = await data(
    `mcp-tools create-raw --mcp quiet ${body({ name: "Pay", processType: "agent", description: "Pays", targetIdentifier: key, inputSchema: { type: "object" } })}`,
  );
  expect(tool).toMatchObject({ type: 0, targetFolderKey: tenant.shared.Key, inputSchema: '{"type":"object"}' });
  expect((await data(`mcp-tools update ${tool.id} --mcp quiet --rename Settle`)).name).toBe("Settle");
  await data("mcp create remote --name Silent --uri https://a.test/mcp");
  expect(await data("mcp refresh-tools silent")).toEqual({ status: "Refreshed", toolCount: 1 });
});

test("a server whose name is another's slug does not stand in for it", async () => {
  await data("mcp create uipath --name billing --slug impostor");
  expect((await run("mcp delete billing -y")).envelope.ErrorCode).toBe("not_found");
  await data("mcp create uipath --name 'Real one' --slug billing");
  expect((await data("mcp update billing --description New")).name).toBe("Real one");
  expect(stored()).toMatchObject({ slug: "impostor", description: "" });
});

test("a move to another origin takes no secret or connection along, though a tenant would allow it", async () => {
  await data(
    `mcp create remote --name Moved --uri https://a.test/mcp --header Ocp-Apim-Subscription-Key=s3cret --connection-id ${key}`,
  );
  await data("mcp create swagger --name Spec --spec-url https://a.test/openapi.json --header Authorization=s3cret");
  await uip.write("api.json", JSON.stringify({ openapi: "3.1.0", info: {}, paths: {} }));
  stored().userConnections.push({ userId: key });
  tenant.requests.length = 0;

  const move = "mcp update moved --uri https://b.test/mcp";
  refused(await run(move), "its secrets (Ocp-Apim-Subscription-Key)");
  refused(await run(`${move} --header Ocp-Apim-Subscription-Key=new`), "its connection");
  refused(await run(`${move} --header Ocp-Apim-Subscription-Key=new --clear-connection`), "users' own connections");
  refused(await run("mcp update spec --spec-url https://b.test/openapi.json"), "its secrets (Authorization)");
  refused(await run("mcp update spec --spec-file api.json"), "its secrets (Authorization)");
  expect(tenant.writes).toEqual([]);

  stored().userConnections.length = 0;
  await data(`${move} --header Ocp-Apim-Subscription-Key=new --clear-connection`);
  expect(stored()).toMatchObject({ arguments: "https://b.test/mcp", connectionId: null });
});

test("--all-folders warns of a folder that refuses, and lists the rest", async () => {
  tenant.forbiddenFolders.add(tenant.addFolder("Payroll").Key);
  await data("mcp create uipath --name Visible");
  const { envelope, stderr } = await run("mcp list --all-folders");
  expect(column(envelope.Data, "slug")).toEqual(["visible"]);
  expect(stderr).toContain("Skipped the folder 'Payroll'");
});

test("a selfhosted server's tools cannot be refreshed", async () => {
  await data("mcp create uipath --name Hosted");
  stored().type = 3;
  expect(refused(await run("mcp refresh-tools hosted"), "selfhosted").NextCommand).toContain(
    "mcp-tools create-resource",
  );
  expect(tenant.writes).toHaveLength(1);
});

test("a hub's export applies, unless it uses what only a hub has", async () => {
  const docs = { type: "remote", name: "Docs", uri: "https://a.test/mcp", pinTools: false, isolation: "user" };
  const apply = (manifest: object) => uip.run("agenthub apply --file -", { stdin: JSON.stringify(manifest) });
  for (const manifest of [
    { servers: [docs, { ...docs, name: "Pinned", pinTools: true }] },
    { servers: [docs, { type: "process-assistant", name: "Assistant" }] },
    { servers: [docs], processes: [{ name: "Echo", category: "agent", command: "cat" }] },
  ]) {
    expect((await apply(manifest)).envelope.ErrorCode).toBe("not_supported");
  }
  expect(tenant.writes).toEqual([]);
  expect(column((await apply({ processes: [], servers: [docs] })).envelope.Data, "status")).toEqual(["created"]);
});

test("a folder is exported with every secret masked, and applying that changes nothing", async () => {
  await data(
    "mcp create remote --name Docs --uri https://a.test/mcp --header Authorization=s3cret --header Ocp-Apim-Subscription-Key=s3cret",
  );
  await data("mcp create platform --name Platform --service orchestrator --tool Jobs_Get");
  await data("mcp create command --name Local --command npx --arg pkg");
  await data("mcp create swagger --name Spec --spec-url https://a.test/openapi.json");
  const { stdout, envelope } = await run("export");
  expect(stdout).not.toContain("s3cret");
  expect(Object.keys(envelope.Data)).toEqual(["servers", "agents"]);
  tenant.requests.length = 0;
  await uip.write("folder.json", stdout);
  expect(column(await data("apply --file folder.json"), "status")).toEqual(Array(4).fill("unchanged"));
  expect(tenant.writes).toEqual([]);

  await uip.write(
    "more.json",
    JSON.stringify({ agents: [{ name: "Helper", agentCardUrl: "https://a.test/card", headers: { A: "1" } }] }),
  );
  expect(column(await data("apply --file more.json"), "status")).toEqual(["created"]);
  expect(column(await data("apply --file more.json"), "status")).toEqual(["unchanged"]);
  expect(tenant.agentHub.agents[0]).toMatchObject({ slug: "helper", headers: "A:1" });
});

test("guardrails are sent in UiPath's form, and an update adds the new one before it removes the old", async () => {
  await data("mcp create uipath --name crm");
  const on = (verb: string, validator: string) => `mcp-guardrails ${verb} --mcp crm --validator ${validator}`;
  const { id } = await data(`${on("create", "pii-detection")} --action block --reason No`);
  const { configuration, ...rest } = tenant.writes.at(-1)!.body;
  expect(rest).toEqual({
    name: "PII Detection",
    guardrailType: "builtInValidator",
    actionType: "block",
    isEnabled: true,
    selector: { scopes: ["Server"] },
  });
  expect(JSON.parse(configuration)).toEqual({
    validatorType: "pii_detection",
    validatorParameters: [
      { $parameterType: "enum-list", id: "entities", value: ["Email", "Address"] },
      { $parameterType: "map-enum", id: "entityThresholds", value: { Email: 0.7, Address: 0.5 } },
    ],
    actionConfig: { reason: "No" },
  });

  const update = `${on("update", "pii-detection")} --action log --entity address,person --entity-threshold person=0.9`;
  expect((await data(`${update} --dry-run`)).plan.ops).toEqual([
    { verb: "POST", target: "/api/servers/crm/guardrails" },
    { verb: "DELETE", target: `/api/servers/crm/guardrails/${id}` },
  ]);
  tenant.intercept = ({ method }) => (method === "DELETE" ? new Response(null, { status: 400 }) : undefined);
  expect((await run(update)).envelope.Message).toContain("the old one still holds");
  tenant.intercept = undefined;
  const { settings, olderDuplicates } = await data(on("get", "pii-detection"));
  expect(olderDuplicates).toMatchObject([{ id }]);
  expect(settings).toEqual({
    action: "log",
    severity: "info",
    entities: ["Address", "Person"],
    entityThresholds: { Address: 0.5, Person: 0.9 },
  });
  expect((await data(`${on("delete", "pii-detection")} --yes`)).ids).toHaveLength(2);

  const [model] = column(await data("guardrail-models list"), "name");
  const judge = `${on("create", "llm-as-judge")} --action log --instructions Polite --model ${model}`;
  refused(await run(`${judge} --threshold 3`), "0, 2, 4 or 6");
  expect((await data(judge)).settings).toMatchObject({ instructions: "Polite", model, threshold: 2 });
  expect((await run(`${on("create", "secrets")} --action log`)).envelope.Message).toContain("needs a hub");
  stored().guardrails.push({
    id: key,
    guardrailType: "custom",
    actionType: "log",
    configuration: "{}",
    createdAt: "9",
  });
  expect(column(await data("mcp-guardrails list --mcp crm"), "managed")).toEqual([true, false]);
});
