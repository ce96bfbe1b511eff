import { afterAll, expect, test } from "bun:test";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { installedFiles, NpmRegistry } from "../../fixtures/npm-registry.ts";
import { inside, machineWith, publishTiny, scriptOf, tracesOn } from "../../support/packages.ts";
import { until } from "../../support/until.ts";

const registry = new NpmRegistry();
afterAll(() => registry[Symbol.asyncDispose]());
publishTiny(registry, "tiny");

test("the real memory server is added, upgraded and rolled back with no Node, and keeps its data", async () => {
  await using machine = await machineWith(registry);
  await machine.serve();
  const name = "@modelcontextprotocol/server-memory";
  const files = installedFiles(name);
  const manifest = JSON.parse(String(files["package.json"]));
  const first = { name, version: manifest.version, integrity: await registry.integrityOf(name, manifest.version) };
  const added = await machine.data(`agenthub mcp add ${name}`);
  expect(added).toMatchObject({ slug: "memory", type: 1, status: 1, toolCount: 9, confined: true, package: first });
  await machine.data("agenthub toolset create all");
  expect((await machine.data("agenthub mcp-resources list --mcp all")).items[0].uri).toStartWith("memory:");

  const remember = (name: string) => {
    const entities = JSON.stringify([{ name, entityType: "person", observations: [] }]);
    return machine.data(["agenthub", "mcp", "call", "memory", "create_entities", `entities=${entities}`]);
  };
  const names = async (tool: string) =>
    (await machine.data(`agenthub mcp call memory ${tool}`)).structuredContent.entities.map(({ name }: any) => name);
  await remember("Ada");

  const renamed = String(files["dist/index.js"]).replace('"read_graph"', '"read_all"');
  registry.publish({ ...manifest, version: "3000.0.0" }, { ...files, "dist/index.js": renamed });
  const upgraded = await machine.data("agenthub mcp upgrade memory");
  expect(upgraded).toMatchObject({ from: first, package: { version: "3000.0.0" } });
  expect(upgraded.tools.map(({ name, change }: any) => `${change} ${name}`)).toEqual([
    "removed read_graph",
    "added read_all",
  ]);
  expect(await names("read_all")).toEqual(["Ada"]);
  await remember("Grace");

  const asked = registry.requests.length;
  expect((await machine.data("agenthub mcp upgrade memory --rollback")).package).toEqual(first);
  expect(await names("read_graph")).toEqual(["Ada", "Grace"]);
  expect(registry.requests).toHaveLength(asked);
  await machine.data("agenthub mcp delete memory --yes");
  expect(tracesOn(machine)).toEqual([]);
});

test("a failed upgrade shows its stderr, and leaves the old version serving", async () => {
  await using machine = await machineWith(registry);
  await machine.serve();
  publishTiny(registry, "fragile");
  await machine.data("agenthub mcp add fragile");
  const pid = await inside(machine, "fragile", "process.pid");
  const before = tracesOn(machine);
  publishTiny(registry, "fragile", "2.0.0", 'console.error("no such table"); process.exit(3)');
  const { envelope } = await machine.run("agenthub mcp upgrade fragile --to 2.0.0");
  expect(envelope.Data.stderr).toContain("no such table");
  expect(await inside(machine, "fragile", "process.pid")).toBe(pid);
  expect(tracesOn(machine)).toEqual(before);
  expect((await machine.run("agenthub mcp upgrade fragile --rollback")).envelope.Message).toContain("nothing but");
});

test("a package runs confined, loads nothing from its working directory, and can start other scripts", async () => {
  await using machine = await machineWith(registry);
  await machine.serve();
  await machine.write("project/.env", "FROM_DOTENV=1");
  await machine.write("project/bunfig.toml", 'preload = ["./preload.js"]');
  await machine.write("project/preload.js", "process.env.PRELOADED = 1");
  await machine.write("project/child.js", "process.send([process.env.FROM_DOTENV, process.env.PRELOADED, 42])");
  await machine.data("agenthub mcp add tiny --cwd project -- --help ./project");
  const run = (code: string) => inside(machine, "tiny", code);
  expect(await run("process.argv.slice(2)")).toEqual(["--help", join(machine.directory, "project")]);
  expect(await run('["FROM_DOTENV", "PRELOADED", "BUN_BE_BUN"].filter((name) => process.env[name])')).toEqual([]);
  const fork = 'new Promise((done) => require("child_process").fork("child.js", { silent: true }).on("message", done))';
  expect(await run(fork)).toEqual([null, null, 42]);
  expect(await run('require("child_process").execSync("node --version").toString()')).toMatch(/^v\d+\./);
  expect(await run(`require("fs").existsSync(${JSON.stringify(join(machine.home, "hub/hub.key"))})`)).toBe(false);

  await machine.data("agenthub mcp update tiny --allow-read project --no-network");
  expect(await run(fork)).toEqual([null, null, 42]);

  const asked = registry.requests.length;
  mkdirSync(machine.env.PATH!);
  symlinkSync(Bun.which("node")!, join(machine.env.PATH!, "node"));
  await machine.data("agenthub mcp add tiny@1.0.0 --name on-node --runtime node");
  expect(await inside(machine, "on-node", "typeof Bun")).toBe("undefined");
  expect(registry.requests).toHaveLength(asked);
  await machine.data("agenthub mcp delete tiny --yes");
  expect(tracesOn(machine)).toContain("package_chunks");
});

test("what cannot be added gets a message that says what to do, and leaves nothing", async () => {
  await using machine = await machineWith(registry);
  const marker = join(machine.directory, "script-ran");
  const scripts = { postinstall: `echo > ${marker}` };
  // Bun runs the scripts of some well-known names unless it is told not to.
  registry.publish({ name: "esbuild", version: "1.0.0", bin: "a.js", scripts }, { "a.js": 'require("./built.node")' });
  registry.publish(
    { name: "two", version: "1.0.0", bin: { a: "a.js", b: "b.js" } },
    { "a.js": "", "b.js": scriptOf() },
  );
  registry.publish({ name: "library", version: "1.0.0" }, {});
  for (const name of ["altered", "cut-off"]) publishTiny(registry, name);
  registry.faults.set(
    "altered",
    async () => new Response(await new Bun.Archive({ "package/a": "" }, { compress: "gzip" }).bytes()),
  );
  registry.faults.set("cut-off", (tarball) => new Response(tarball.slice(0, 100)));
  const refusals = {
    "esbuild --env API_KEY=k": /install script of esbuild was not run/,
    two: /several programs.*--bin a/s,
    library: /has no program/,
    missing: /Check the name and the version/,
    "tiny@9": /Check the name and the version/,
    altered: /Could not install altered/,
    "cut-off": /Could not install cut-off/,
    "github:user/repository": /not the name of an npm package/,
    "tiny --set color=red": /no setting 'color'/,
  };
  for (const [words, message] of Object.entries(refusals)) {
    expect((await machine.run(`agenthub mcp add ${words}`)).stdout).toMatch(message);
    expect(tracesOn(machine), words).toEqual([]);
  }
  expect(existsSync(marker)).toBe(false);
  expect(await machine.data("agenthub mcp add two --bin b")).toMatchObject({ command: "b", toolCount: 1 });
  expect((await machine.run("agenthub mcp add two@1.0.0 --name again")).stdout).toContain("several programs");

  await machine.write(".npmrc", `registry=${registry.url}`);
  expect((await machine.run("agenthub mcp add tiny")).envelope.Instructions).toContain("token in ~/.npmrc");
});

test("one server's --bin is not the next one's default, and an upgrade follows a program that is renamed", async () => {
  await using machine = await machineWith(registry);
  await machine.serve();
  const files = { "a.js": scriptOf(), "b.js": scriptOf() };
  registry.publish({ name: "pair", version: "1.0.0", bin: { pair: "a.js", extra: "b.js" } }, files);
  await machine.data("agenthub mcp add pair --bin extra --name first");
  expect((await machine.data("agenthub mcp add pair")).command).toBe("pair");

  registry.publish({ name: "pair", version: "2.0.0", bin: { pair: "a.js", more: "b.js" } }, files);
  expect((await machine.run("agenthub mcp upgrade first")).envelope.Instructions).toContain("--bin");
  expect((await machine.data("agenthub mcp upgrade first --bin more")).command).toBe("more");
  expect((await machine.run("agenthub mcp upgrade first --rollback")).envelope.Instructions).toContain("--bin");
  expect((await machine.data("agenthub mcp upgrade first --rollback --bin extra")).command).toBe("extra");
});

test.each(["embedded", "serving"])(
  "Ctrl-C while downloading or starting leaves nothing in a hub that is %s",
  async (hub) => {
    await using machine = await machineWith(registry);
    if (hub === "serving") await machine.serve();
    const reached = join(machine.directory, "reached");
    publishTiny(registry, `stalled-${hub}`);
    registry.faults.set(`stalled-${hub}`, () =>
      Bun.write(`${reached}-stalled`, "").then(() => new Response(new ReadableStream())),
    );
    publishTiny(
      registry,
      `mute-${hub}`,
      "1.0.0",
      `require("fs").writeFileSync("${reached}-mute", ""); process.stdin.resume()`,
    );
    for (const name of ["stalled", "mute"]) {
      const child = machine.spawn(`agenthub mcp add ${name}-${hub} --env API_KEY=k`);
      await until(() => existsSync(`${reached}-${name}`));
      child.kill("SIGINT");
      expect(await child.exited).toBe(130);
      await until(() => tracesOn(machine).length === 0);
    }
  },
);

test("a scope's registry is reached through a proxy", async () => {
  await using machine = await machineWith(registry);
  publishTiny(registry, "@team/proxied");
  const relayed: string[] = [];
  using proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      const { pathname } = new URL(request.url);
      relayed.push(pathname);
      const headers = { authorization: request.headers.get("authorization") ?? "" };
      return fetch(new URL(pathname, registry.url), { headers, proxy: false } as RequestInit);
    },
  });
  await machine.write(".npmrc", `@team:${registry.npmrc}`);
  const env = { HTTP_PROXY: proxy.url.origin };
  expect((await machine.data("agenthub mcp add @team/proxied", { env })).toolCount).toBe(1);
  expect(relayed).toHaveLength(2);
});

test("export names the version and hash, and apply brings that package and no other", async () => {
  await using source = await machineWith(registry);
  await using target = await machineWith(registry);
  const added = await source.data("agenthub mcp add tiny");
  const exported = JSON.stringify(await source.data("agenthub export"));
  expect(JSON.parse(exported).servers[0].package).toEqual(added.package);
  const other = exported.replace(added.package.integrity, `sha512-${"A".repeat(86)}==`);
  const apply = async (text: string) =>
    (await target.run(`agenthub apply --file ${await target.write("hub.json", text)}`)).envelope;
  expect((await apply(other)).Message).toContain(`tiny@1.0.0 has the hash ${added.package.integrity}`);
  expect(tracesOn(target)).toEqual([]);
  expect((await apply(exported)).Data.items[0].status).toBe("created");
  expect(await inside(target, "tiny", "6 * 7")).toBe(42);
  expect((await apply(exported)).Data.items[0].status).toBe("unchanged");
  expect((await apply(other)).Message).toContain("has the hash");
  expect((await apply(exported.replaceAll("1.0.0", "2.0.0"))).Message).toContain("its hash is that of tiny@1.0.0");
});

test("where there is no npx, create and import name the add that would work", async () => {
  await using machine = await machineWith(registry);
  const created = await machine.run(
    "agenthub mcp create command --name old --command npx --arg -y --arg tiny --arg /srv",
  );
  expect(created.stdout + created.stderr).toContain("uip agenthub mcp add tiny -- /srv");
  const config = JSON.stringify({ mcpServers: { two: { command: "npx", args: ["-y", "--package=two", "b"] } } });
  const { items } = await machine.data(`agenthub mcp import ${await machine.write("mcp.json", config)}`);
  expect(items[0].reason).toContain("uip agenthub mcp add two --bin b");
});
