import { describe, expect, test } from "bun:test";
import { Validator } from "@cfworker/json-schema";
import { threeToolsFlags } from "../../fixtures/three-tools.ts";
import { Machine } from "../../support/uip.ts";
import { body, column, hubForAll, newFolder, newProcess, refused } from "./support.ts";

const world = hubForAll();
const run = (words: string, options?: object) => world.uip.run(`agenthub mcp ${words}`, options);
const data = (words: string, options?: object) => world.uip.data(`agenthub mcp ${words}`, options);
const noFolder = { env: { UIPATH_FOLDER_PATH: undefined } };

test("a server's life, with the codes and shapes of UiPath's CLI", async () => {
  const step = async (words: string) => (await run(words)).envelope;
  const made = { slug: "invoice-mcp", name: "InvoiceMcp", type: 0, status: 0 };
  expect(await step("create uipath --name InvoiceMcp --slug invoice-mcp")).toMatchObject({
    Code: "AgentHubMcpCreate",
    Data: made,
  });
  expect(await step("get invoice-mcp")).toMatchObject({ Code: "AgentHubMcpGet", Data: made });
  expect(await step("list --folder-path Shared --type uipath --name invoice")).toMatchObject({
    Code: "AgentHubMcpList",
    Data: { items: [made], total: 1, count: 1 },
  });
  expect(await step("update invoice-mcp --name 'Invoice MCP'")).toMatchObject({
    Code: "AgentHubMcpUpdate",
    Data: { ...made, name: "Invoice MCP" },
  });

  const unconfirmed = await run("delete invoice-mcp");
  expect([unconfirmed.exitCode, unconfirmed.envelope.ErrorCode]).toEqual([1, "confirmation_required"]);
  expect((await data("delete invoice-mcp -y --dry-run")).plan.ops).toEqual([
    { verb: "DELETE", target: "/api/servers/invoice-mcp" },
  ]);
  expect(await step("delete invoice-mcp -y")).toEqual({
    Result: "Success",
    Code: "AgentHubMcpDelete",
    Data: { slug: "invoice-mcp", deleted: true },
  });
  expect((await step("get invoice-mcp")).ErrorCode).toBe("not_found");
});

describe("create", () => {
  const key = "0b1c2d3e-0000-4000-8000-000000000001";
  const common = { name: "My Server", slug: "my-server", description: "", version: "1.0.0" };

  test.each([
    ["uipath", "", "", { server: common, tools: [] }],
    ["coded", `--process-key ${key} --folder-key ${key}`, "/coded", { ...common, processKey: key, folderKey: key }],
    [
      "command",
      String.raw`--command npx --arg -y --arg 'a b' --arg 'C:\Tools\x' --env A=1 --env B=x=y`,
      "/command",
      {
        ...common,
        command: "npx",
        arguments: String.raw`-y "a b" C:\Tools\x`,
        environmentVariables: '{"A":"1","B":"x=y"}',
      },
    ],
    [
      "remote",
      "--uri https://mcp.test/mcp --header X-Team=docs --use-relay",
      "/remote",
      { ...common, uri: "https://mcp.test/mcp", headers: '{"X-Team":"docs"}', useRelay: true },
    ],
    [
      "platform",
      "--service orchestrator --tool Jobs_Get --tool Folders_Get",
      "/platform-mcp",
      { server: { ...common, serviceName: "orchestrator" }, selectedToolNames: ["Jobs_Get", "Folders_Get"] },
    ],
    [
      "swagger",
      "--spec-url https://api.test/openapi.json --use-relay --filter tag:pets",
      "/swagger-mcp",
      { ...common, swaggerUrl: "https://api.test/openapi.json", useRelay: true, filters: ["tag:pets"] },
    ],
  ])("%s: a dry run shows the payload and sends nothing", async (type, flags, path, resolved) => {
    const { envelope } = await run(`create ${type} --name 'My Server' ${flags} --dry-run`);
    expect(envelope).toEqual({
      Result: "Success",
      Code: "DryRun",
      Data: { plan: { ops: [{ verb: "POST", target: `/api/servers${path}` }], resolved } },
    });
    expect((await data("list --name 'My Server'")).total).toBe(0);
  });

  test("a dry run masks secrets wherever they are", async () => {
    const remote = await run(
      "create remote --name Masked --uri 'https://u:s3cret@mcp.test/?api_key=s3cret' --header 'Authorization: Bearer s3cret' --dry-run",
    );
    const command = await run(
      "create command --name Masked --command x --arg --token --arg s3cret --env DB_PASS=s3cret --dry-run",
    );
    expect(remote.envelope.Data.plan.resolved).toMatchObject({
      uri: "https://u:****@mcp.test/?api_key=****",
      headers: '{"Authorization":"****"}',
    });
    expect(command.envelope.Data.plan.resolved).toMatchObject({
      arguments: "--token ****",
      environmentVariables: '{"DB_PASS":"****"}',
    });
  });

  test.each([
    ["selfhosted", "mcp host"],
    ["process-assistant", "agenthub apply"],
  ])("%s is an unknown command that names the way", async (type, way) => {
    expect(refused(await run(`create ${type} --name Nope`), "unknown command").Instructions).toContain(way);
  });

  test.each([
    ["create uipath", "MissingInput", "No input"],
    ["update any", "MissingInput", "No input"],
    ["create uipath --name Abc --body {}", "ConflictingInput", "--body cannot be combined with --name"],
    ["update any --file a.json --body {}", "ConflictingInput", "--file cannot be combined with --body"],
    ["create remote --name Abc", "MissingInput", "--uri: is required"],
    ["create swagger --name Abc --dry-run", "MissingInput", "--spec-url: is required, or else --spec-file."],
    ["create platform --name Abc", "MissingInput", "--service: is required"],
    ["create platform --name Abc --service orchestrator --tool A --use-all-tools", "ConflictingInput", "--tool"],
    ["create remote --name Abc --uri ftp://x", undefined, "--uri: must be an http or https URL"],
    ["create uipath --name Abc --slug -x-", undefined, "--slug: must be letters and digits"],
    ["create uipath --name 日本語", "MissingInput", "--slug: is required"],
    ["create command --name Abc --command x --env A=1 --env A=2", undefined, "--env: A is given twice"],
    ["create command --name Abc --command x --env TOKEN=**** --dry-run", undefined, "--env: TOKEN is ****"],
    [
      "create remote --name Abc --uri http://127.0.0.1 --header 'A=Bearer %ASSETS/T%' --dry-run",
      undefined,
      "whole value",
    ],
    ["create uipath --name 'Two\nlines'", undefined, "--name: must not hold a line break"],
    [
      'create uipath --body \'{"server":{"name":"Abc","isolation":"all"}}\'',
      undefined,
      "one of user, shared, session.",
    ],
    ["create uipath --body []", undefined, "must be an object"],
    ["list --type nope", undefined, "must be one of uipath"],
    ["list --all-folders --folder-path Shared", "ConflictingInput", "--all-folders"],
  ])("%s is refused", async (words, reason, message) => {
    expect(refused(await run(words), message).Reason).toBe(reason);
  });

  test("a mistake in a file is named with its line and column", async () => {
    await world.uip.write("typo.json", '{\r\n  // mine\r\n  "name": "Typo",\r\n  "url": "http://127.0.0.1",\r\n}');
    refused(
      await run("create remote --file typo.json"),
      "typo.json, line 4, column 3: url: unknown field. Did you mean 'uri'?",
    );
  });

  test("headers may be an object, an object in a string, or lines", async () => {
    for (const headers of [{ A: "1", B: "x:y" }, '{"A":"1","B":"x:y"}', "A:1\r\nB: x:y\r\n"]) {
      const stdin = JSON.stringify({ name: "Shapes", uri: world.upstream.url, headers });
      expect((await data("create remote --file - --dry-run", { stdin })).plan.resolved.headers).toBe(
        '{"A":"1","B":"x:y"}',
      );
    }
  });

  test.each(["create uipath --name Abc", "delete abc -y", "refresh-tools abc"])("%s needs a folder", async (words) => {
    refused(await run(words, noFolder), "A folder is required");
  });

  test("a slug is taken in any case", async () => {
    await data("create uipath --name First --slug Taken");
    expect((await run("create uipath --name Second --slug taken")).envelope.ErrorCode).toBe("conflict");
  });

  test.each(["remote", "tools"])("a server whose slug is %s is like any other", async (slug) => {
    await data(`create remote --name ${slug} --uri ${world.upstream.url}`);
    expect(await data(`update ${slug} --description changed`)).toMatchObject({ slug, description: "changed" });
    await data(`refresh-tools ${slug}`);
    expect((await world.uip.data(`agenthub mcp-tools list --mcp ${slug}`)).total).toBe(3);
    expect(await data(`delete ${slug} -y`)).toEqual({ slug, deleted: true });
  });
});

describe("templates", () => {
  test("all eight and swagger-mcp print with no login, and take no folder", async () => {
    await using stranger = new Machine();
    const template = async (type: string) => (await stranger.run(`agenthub mcp template ${type}`)).envelope;
    expect(await template("uipath --key-case pascal")).toEqual({
      Result: "Success",
      Code: "AgentHubMcpTemplate",
      Data: { server: { name: "uipath-mcp", description: "", version: "1.0.0", isActive: true }, tools: [] },
    });
    for (const type of ["coded", "command", "selfhosted", "remote", "process-assistant", "swagger"]) {
      expect((await template(type)).Data.name).toBe(`${type}-mcp`);
    }
    expect(await template("swagger-mcp")).toEqual(await template("swagger"));
    expect((await template("platform --folder-path Shared")).Message).toContain("unknown option");
    expect((await stranger.run("agenthub mcp create remote --print-schema")).envelope).toMatchObject({
      Code: "AgentHubMcpTemplate",
      Data: { type: "object", required: ["name", "uri"], additionalProperties: false },
    });
  });

  test.each(["uipath", "coded", "command", "remote", "platform", "swagger"])(
    "%s, filled in and saved with its envelope, fits its schemas and is accepted",
    async (type) => {
      const { uip, upstream } = world;
      const saved = (await run(`template ${type}`)).envelope;
      if (type === "coded") saved.Data.processKey = await newProcess(uip, "Templated", "--category mcp-server");
      if (type === "remote") saved.Data.uri = upstream.url;
      if (type === "swagger") saved.Data.swaggerUrl = upstream.specUrl;
      const schema = new Validator(await data(`create ${type} --print-schema`), "7");
      expect(schema.validate(saved.Data).errors).toEqual([]);
      expect(schema.validate({ ...saved.Data, extra: 1 }).valid).toBe(false);

      await uip.write("template.json", JSON.stringify(saved));
      const { slug } = await data(`create ${type} --file template.json`);
      expect(slug).toBe(`${type}-mcp`);
      expect(new Validator(await data(`update ${slug} --print-schema`), "7").validate(saved.Data).errors).toEqual([]);
      await data(`update ${slug} --file template.json`);
    },
  );
});

test("get and delete take a slug, never a name", async () => {
  await data("create uipath --name Ledger --slug accounts");
  for (const words of ["get Ledger", "delete Ledger -y"]) {
    const { envelope } = await run(words);
    expect(envelope.ErrorCode).toBe("not_found");
    expect(envelope.Instructions).toContain("'accounts'");
  }
  expect((await data("get ACCOUNTS")).name).toBe("Ledger");
});

test("list filters, pages, and looks in all folders", async () => {
  const [north, south] = [await newFolder(world.uip, "North"), await newFolder(world.uip, "South")];
  await data(`create uipath --name 'Atlas One' ${north}`);
  await data(`create uipath --name 'Atlas Two' ${north}`);
  await data(`create remote --name Beacon --uri ${world.upstream.url} ${north}`);
  await data(`create uipath --name 'Atlas One' ${south}`);
  await data(`refresh-tools beacon ${north}`);

  const slugs = async (flags: string) => column(await data(`list ${north} ${flags}`), "slug");
  expect(await slugs("--name TLAS")).toEqual(["atlas-one", "atlas-two"]);
  expect(await slugs("--type remote")).toEqual(["beacon"]);
  expect(await slugs("--status 1")).toEqual(["beacon"]);
  expect(await slugs("--status Connected")).toEqual([]);
  expect(await data(`list ${north} --limit 1 --offset 1`)).toMatchObject({
    items: [{ slug: "atlas-two" }],
    total: 3,
    count: 1,
  });
  expect(column(await data("list --all-folders --name 'atlas one'", noFolder), "folderPath")).toEqual([
    "North",
    "South",
  ]);
});

describe("refresh-tools", () => {
  test("remote, swagger and platform servers answer at once", async () => {
    await data(`create remote --name NowRemote --uri ${world.upstream.url}`);
    await data(`create swagger --name NowSwagger --spec-url ${world.upstream.specUrl}`);
    await data("create platform --name NowPlatform --service orchestrator --tool Jobs_Get");
    const { folderKey } = await data("get nowremote");
    expect((await data("refresh-tools nowremote --dry-run")).plan.ops).toEqual([
      { verb: "POST", target: `/mcp/${folderKey}/nowremote/refresh-tools` },
    ]);
    expect((await data("get nowremote")).toolCount).toBe(0);
    expect((await run(`refresh-tools nowremote --folder-key ${folderKey}`)).envelope).toMatchObject({
      Code: "AgentHubMcpRefreshTools",
      Data: { status: "Refreshed", toolCount: 3 },
    });
    expect(await data("refresh-tools nowswagger")).toEqual({ status: "Refreshed", toolCount: 2 });
    expect(await data("refresh-tools nowplatform")).toEqual({ status: "Refreshed", toolCount: 1 });
  });

  test.each(["command", "coded"])("a %s server's is a job", async (type) => {
    const process = () => world.uip.data(`or processes create Served --category mcp-server ${threeToolsFlags}`);
    await data(
      `create ${type} --name job-${type} ${type === "coded" ? `--process-key ${(await process()).Key}` : threeToolsFlags}`,
    );
    const started = await data(`refresh-tools job-${type}`);
    expect(started).toEqual({ runtimeId: expect.any(String), status: "Started" });
    expect(await data(`refresh-tools job-${type} --wait`)).toMatchObject({ status: "Refreshed", toolCount: 3 });
    const state = async () => (await world.uip.data(`or jobs get ${started.runtimeId}`)).State;
    for (let tries = 0; tries < 100 && (await state()) !== "Successful"; tries++) await Bun.sleep(100);
    expect(await state()).toBe("Successful");
  });

  test("--wait reports a job that fails, and the old tools stay", async () => {
    await data(`create command --name Fragile ${threeToolsFlags}`);
    await data("refresh-tools fragile --wait");
    await data(`update fragile ${body({ command: "/bin/sh", arguments: ["-c", "echo no luck >&2; exit 7"] })}`);
    const { exitCode, envelope } = await run("refresh-tools fragile --wait");
    expect([exitCode, envelope.ErrorCode]).toEqual([1, "execution_failed"]);
    expect(await data("get fragile")).toMatchObject({
      status: 0,
      toolCount: 3,
      lastFailure: { stderr: expect.stringContaining("no luck") },
    });
  });

  test("a uipath server is refused, with the command that adds tools", async () => {
    await data("create uipath --name Authored");
    expect(refused(await run("refresh-tools authored"), "authored").NextCommand).toStartWith(
      "uip agenthub mcp-tools create-resource --mcp authored",
    );
  });
});
