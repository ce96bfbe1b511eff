import { afterAll, expect, test } from "bun:test";
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { packageRoutes } from "../../../src/api/routes/packages.ts";
import { startGuardedServer } from "../../fixtures/guarded-server.ts";
import { startKeyedServer } from "../../fixtures/keyed-server.ts";
import { NpmRegistry } from "../../fixtures/npm-registry.ts";
import { connectCaller } from "../../support/caller.ts";
import { startCluster } from "../../support/cluster.ts";
import { hubKey, withPostgres } from "../../support/hubs.ts";
import {
  bundleOf,
  inside,
  machineWith,
  manifestOf,
  placeholder,
  publishTiny,
  scriptOf,
  tracesOn,
} from "../../support/packages.ts";
import { query } from "../../support/postgres.ts";
import { restClient } from "../../support/rest.ts";
import { executable, Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

const registry = new NpmRegistry();
afterAll(() => registry[Symbol.asyncDispose]());
publishTiny(registry, "tiny");

const mcpbTool = join(import.meta.dir, "../../../node_modules/.bin/mcpb");
const mcpb = (...args: string[]) => Bun.$`${mcpbTool} ${args}`.text();

const offline = [Bun.which("unshare") ?? "unshare", "--net", "--map-root-user"];
const canIsolate = process.env.CI === "true" || (!!Bun.which("unshare") && Bun.spawnSync([...offline, "true"]).success);

test.if(canIsolate)(
  "a packed server passes the mcpb tool, and runs where there is no network and no Node",
  async () => {
    await using laptop = new Machine();
    await laptop.write(".npmrc", registry.npmrc);
    const { file, sha256 } = await laptop.data(
      "agenthub mcp pack @modelcontextprotocol/server-filesystem --out files.mcpb",
    );
    const unpacked = join(laptop.directory, "unpacked");
    await mcpb("unpack", file, unpacked);
    expect(await mcpb("validate", join(unpacked, "manifest.json"))).toContain("validation passes");

    await using island = new Machine([...offline, executable]);
    island.env.UIPATH_FOLDER_PATH = "Shared";
    await island.data("login --local");
    const note = await island.write("notes/today.txt", "Buy milk");
    await island.data(`agenthub mcp add ${file} --sha256 ${sha256} -- ./notes`);
    expect((await island.data(`agenthub mcp call filesystem read_text_file path=${note}`)).content[0].text).toBe(
      "Buy milk",
    );
  },
);

test("a bundle from the mcpb tool gets its settings, keeps its secret as an asset, and is in a backup", async () => {
  await using machine = await machineWith(registry);
  const asked = (type: string, more: object) => ({ type, title: "A setting", description: "It is needed", ...more });
  const user_config = {
    pin: asked("string", { required: true, sensitive: true }),
    roots: asked("directory", { multiple: true }),
    limit: asked("number", { default: 10, max: 99 }),
  };
  const config = {
    args: [`${placeholder("__dirname")}/index.js`, placeholder("user_config.roots")],
    env: { A: `pin ${placeholder("user_config.pin")}`, B: placeholder("user_config.limit"), C: "%ASSETS/tiny.pin%" },
  };
  const build = async (version: string) => {
    await machine.write("source/manifest.json", JSON.stringify(manifestOf({ user_config, version }, config)));
    await machine.write("source/index.js", scriptOf());
    await mcpb("pack", join(machine.directory, "source"), join(machine.directory, "tiny.mcpb"));
  };
  await build("1.0.0");
  expect((await machine.run("agenthub mcp add tiny.mcpb")).envelope.Instructions).toBe("Add --set pin=env.NAME.");
  expect((await machine.run("agenthub mcp add tiny.mcpb --set pin=1 --set limit=100")).stdout).toContain("at most 99");
  expect(tracesOn(machine)).toEqual([]);

  const set = "--set pin=env.PIN --set roots=/srv --set roots=source";
  const added = await machine.data(`agenthub mcp add tiny.mcpb ${set}`, { env: { PIN: "4711" } });
  expect(added.userConfig.pin).toBe("%ASSETS/tiny.pin%");
  const seen = "[process.env.A, process.env.B, process.env.C, ...process.argv.slice(2)]";
  const expected = ["pin 4711", "10", "%ASSETS/tiny.pin%", "/srv", join(machine.directory, "source")];
  expect(await inside(machine, "tiny", seen)).toEqual(expected);

  await build("2.0.0");
  expect((await machine.run("agenthub mcp upgrade tiny")).envelope.Instructions).toContain("--file");
  expect((await machine.data("agenthub mcp upgrade tiny --file tiny.mcpb --set limit=5")).package.version).toBe(
    "2.0.0",
  );
  await machine.data("hub backup saved");
  await using restored = new Machine();
  restored.env.UIPATH_FOLDER_PATH = "Shared";
  cpSync(join(machine.directory, "saved"), join(restored.home, "hub"), { recursive: true });
  await restored.data("login --local");
  expect(await inside(restored, "tiny", seen)).toEqual(expected.with(1, "5"));
});

const withLandlockAlone = [process.execPath, join(import.meta.dir, "../../fixtures/refuse-calls.ts"), "unshare"];

test.each([
  ["namespaces", []],
  ["Landlock", withLandlockAlone],
])("under %s, an upgrade does not follow a server's link into the hub's own files", async (_, wrapper) => {
  await using machine = new Machine([...wrapper, executable]);
  machine.env.UIPATH_FOLDER_PATH = "Shared";
  await machine.data("login --local");
  await machine.data(`agenthub mcp add ${await machine.write("1.mcpb", bundleOf())}`);
  const hub = join(machine.home, "hub");
  await inside(machine, "tiny", `require("fs").symlinkSync(${JSON.stringify(hub)}, __dirname + "/lib")`);
  await machine.write("2.mcpb", bundleOf(manifestOf({ version: "2.0.0" }), { "lib/new": Buffer.from("") }));
  await machine.data("agenthub mcp upgrade tiny --file 2.mcpb");
  expect((await machine.run("agenthub mcp call tiny run code=1")).stdout).toContain("Could not unpack");
  expect(readdirSync(hub)).not.toContain("new");
  await machine.data("agenthub mcp upgrade tiny --rollback");
  expect(await inside(machine, "tiny", "6 * 7")).toBe(42);
});

test("the hub itself refuses a bad or cut-off upload, and keeps nothing of it", async () => {
  await using machine = await machineWith(registry);
  const { url } = await machine.serve();
  const { token } = await machine.data("hub token create test");
  const upload = (body: BodyInit, search = "", signal?: AbortSignal) =>
    fetch(`${url}/local/default${packageRoutes.upload.path}${search}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body,
      signal,
    });
  const refusal = async (...given: Parameters<typeof upload>) => (await (await upload(...given)).json()).title;
  expect(await refusal(bundleOf(manifestOf(), { "../beside": Buffer.from("") }))).toContain("a path outside itself");
  expect(await refusal(bundleOf(manifestOf({ compatibility: { platforms: ["aix"] } })))).toContain("is for aix");
  expect(await refusal(bundleOf(), `?sha256=${"0".repeat(64)}`)).toContain("arrived with the SHA-256");

  const abandon = new AbortController();
  const endless = new ReadableStream({ start: (stream) => stream.enqueue(bundleOf()) });
  const uploading = upload(endless, "", abandon.signal).catch(() => {});
  await until(() => tracesOn(machine).length > 0);
  abandon.abort();
  await uploading;
  await until(() => tracesOn(machine).length === 0);

  await machine.data("agenthub mcp pack tiny --out other.mcpb --platform windows-arm64");
  expect((await machine.run("agenthub mcp add other.mcpb")).envelope.Instructions).toContain("pack tiny --platform");
});

test("what a killed upload left is removed, but not the data of a server in another database", async () => {
  await using machine = await machineWith(registry);
  const file = await machine.write("1.mcpb", bundleOf());
  const { id } = await machine.data(`agenthub mcp add ${file}`);
  const [copy, upload] = [`${id}.package`, "incoming.package.1"].map((name) => join(machine.home, "work", name));
  mkdirSync(upload!);
  for (const path of [copy!, upload!]) utimesSync(path, 0, 0);
  renameSync(join(machine.home, "hub"), join(machine.directory, "earlier"));
  await machine.data("login --local");
  await machine.data(`agenthub mcp add ${file}`);
  expect([copy!, upload!].map(existsSync)).toEqual([true, false]);
});

test("a server.json or a URL gives a package or a remote server, and its secrets become assets", async () => {
  await using machine = await machineWith(registry);
  await using remote = startKeyedServer({ "docs-key": "docs" });
  const bundle = bundleOf();
  using files = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(bundle) });
  const environmentVariables = [{ name: "PIN", isRequired: true, isSecret: true }];
  const write = (fileSha256: string, registryBaseUrl = registry.url) => {
    const packages = [
      { registryType: "npm", registryBaseUrl, identifier: "tiny", version: "1.0.0", environmentVariables },
      { registryType: "mcpb", identifier: `${files.url}tiny.mcpb`, fileSha256 },
    ];
    const headers = [{ name: "X-Api-Key", value: "{key}", isSecret: true, isRequired: true }];
    const remotes = [{ type: "streamable-http", url: remote.url, headers }];
    return machine.write("server.json", JSON.stringify({ name: "com.example/weather-mcp", packages, remotes }));
  };
  const add = async (flags: string) => (await machine.run(`agenthub mcp add server.json ${flags}`)).envelope;
  await write("0".repeat(64), files.url.href);
  expect((await add("")).Instructions).toBe("Add --set PIN=env.NAME.");
  expect((await add("--set PIN=4711")).Message).toContain(".npmrc names another registry");
  expect((await add("--use mcpb")).Message).toContain("SHA-256");
  expect((await add("--use remote --set key=wrong")).Result).not.toBe("Success");
  expect(tracesOn(machine)).toEqual([]);

  await write(Bun.CryptoHasher.hash("sha256", bundle, "hex"));
  expect((await add("--set PIN=4711")).Data.environmentVariables).toBe('{"PIN":"%ASSETS/weather.PIN%"}');
  expect(await inside(machine, "weather", "process.env.PIN")).toBe("4711");
  expect((await add("--use mcpb --name bundled")).Data.package.integrity).toStartWith("sha256-");
  const { Data } = await add("--use remote --name docs --set key=docs-key");
  expect(Data).toMatchObject({
    type: 4,
    status: 1,
    environmentVariables: '{"X-Api-Key":"%ASSETS/docs.X-Api-Key%"}',
  });
  const direct = await machine.data(`agenthub mcp add ${remote.url} --header X-Api-Key=%ASSETS/docs.X-Api-Key%`);
  expect(direct.toolCount).toBe(Data.toolCount);
  await using guarded = await startGuardedServer();
  const unsigned = await machine.data(`agenthub mcp add ${guarded.url} --name unsigned`);
  expect(unsigned.warnings[0]).toContain("uip is connections create");
});

withPostgres("packages on replicas", (postgres) => {
  test("a package moves to PostgreSQL with its hub", async () => {
    await using old = await machineWith(registry);
    await old.data("agenthub mcp add tiny");
    const env = { UIP_HUB_KEY: hubKey, UIP_HUB_DATABASE_URL: await postgres().createDatabase() };
    await old.data("hub copy", { env });
    await using fresh = new Machine();
    fresh.env.UIPATH_FOLDER_PATH = "Shared";
    await fresh.serve("", { env });
    expect(await inside(fresh, "tiny", "6 * 7")).toBe(42);
  });

  test("a laptop brings a package that reaches every replica, where each user has files of their own", async () => {
    const database = await postgres().createDatabase();
    await using cluster = await startCluster(database, 2);
    const laptop = await cluster.laptop(cluster.replica(0).url);
    await laptop.write(".npmrc", registry.npmrc);
    const { mcpUrl, folderKey, package: used } = await laptop.data("agenthub mcp add tiny");
    await laptop.data("hub user create ana");
    await laptop.data("hub user grant ana --role editor");
    const { token } = await laptop.data("hub token create own --user ana");
    const run = async (as: string, code: string) => {
      await using caller = await connectCaller(cluster.replica(1).url + new URL(mcpUrl).pathname, as);
      return JSON.parse((await caller.call("run", { code })).content[0].text);
    };
    await run(cluster.token, 'require("fs").writeFileSync(__dirname + "/diary", "")');
    expect(await run(cluster.token, 'require("fs").existsSync(__dirname + "/diary")')).toBe(true);
    expect(await run(token, 'require("fs").existsSync(__dirname + "/diary")')).toBe(false);
    const diary = await run(cluster.token, '__dirname + "/diary"');
    const read = `require("fs").promises.readFile("${diary}", "utf8").catch(() => "closed")`;
    expect([await run(cluster.token, read), await run(token, read)]).toEqual(["", "closed"]);
    const work = join(cluster.replica(1).machine.home, "work");
    expect(readdirSync(work)).toHaveLength(4);

    const body = { type: "command", server: { name: "anas", command: "tiny", package: used } };
    expect((await restClient(cluster.url, token).send(packageRoutes.add, { folderKey, body })).status).toBe(403);
    await laptop.data("agenthub mcp delete tiny --yes");
    expect(await query(database, "select position from package_chunks")).toHaveLength(0);
    await until(() => readdirSync(work).length === 0);
  });
});
