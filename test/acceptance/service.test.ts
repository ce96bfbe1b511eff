import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { split } from "shlex";
import { Machine } from "../support/uip.ts";
import { until } from "../support/until.ts";

// The service managers are stand-ins that note their arguments. The tests play their part in starting the hub.

async function withManager(program: string, script = "") {
  const machine = new Machine();
  const path = await machine.write(`bin/${program}`, `#!/bin/sh\necho "$*" >> "$HOME/calls"\n${script}\n`);
  chmodSync(path, 0o755);
  const log = join(machine.directory, "calls");
  return Object.assign(machine, { calls: () => (existsSync(log) ? readFileSync(log, "utf8") : "") });
}

const key = "k".repeat(43);
const awkward = `a b%h$HOME"'\\&<é`;

test("under systemd the hub is installed, started as the unit says, and removed", async () => {
  await using machine = await withManager("systemctl");
  machine.env.UIP_HOME = join(machine.directory, awkward);
  const installing = machine.data("hub service install --port 0", { env: { UIP_HUB_KEY: key } });
  await until(() => machine.calls().includes("restart"));
  const { file, name } = await machine.data("hub service status");
  const unit = readFileSync(file, "utf8");
  expect(unit).not.toContain(key);
  const values = (setting: string) =>
    [...unit.matchAll(new RegExp(`^${setting}=(.*)`, "gm"))].flatMap(([, line]) => split(line.replaceAll("%%", "%")));
  const env = Object.fromEntries(values("Environment").map((pair) => pair.split(/=(.*)/)));
  expect(env).toEqual({ UIP_HOME: machine.env.UIP_HOME, PATH: machine.env.PATH });
  const words = values("ExecStart")
    .slice(1)
    .map((word) => word.replaceAll("$$", "$"));
  expect(statSync(words.at(-1)).mode & 0o777).toBe(0o600);
  await machine.start(words, { env });

  expect(await installing).toMatchObject({ manager: "systemd", isInstalled: true, isRunning: true });
  expect((await machine.data("hub service status")).isServing).toBe(true);
  expect(existsSync(join(env.UIP_HOME, "hub/hub.key"))).toBe(false);
  expect(machine.calls()).toContain(`--user daemon-reload\n--user enable ${name}.service\n`);
  await machine.data("hub service install");
  expect(readFileSync(file, "utf8")).toContain("--variables-file");
  expect(readFileSync(words.at(-1), "utf8")).toContain(key);

  expect((await machine.data("hub service uninstall")).removed).toBe(true);
  expect([existsSync(file), machine.calls()]).toEqual([false, expect.stringContaining(`disable --now ${name}`)]);
  expect((await machine.data("hub service uninstall")).removed).toBe(false);
  expect((await machine.run("hub service install")).envelope.Message).toContain("already being served");
});

test.skipIf(!Bun.which("systemd-analyze"))("systemd accepts the unit, wherever the executable is", async () => {
  await using machine = new Machine();
  const { systemd } = await import("../../src/client/service/systemd.ts");
  for (const directory of ["a b%h", awkward]) {
    const program = await machine.write(`${directory}/uip`, "#!/bin/sh\n");
    chmodSync(program, 0o755);
    const service = { name: "uip-hub", command: [program, awkward], environment: { UIP_HOME: awkward }, logFile: "" };
    const unit = await machine.write("uip-hub.service", systemd.definition(service));
    const { exitCode, stderr } = Bun.spawnSync(["systemd-analyze", "verify", unit]);
    expect([exitCode, `${stderr}`]).toEqual([0, expect.not.stringContaining("uip-hub")]);
  }
});

test("under launchd, a hub that does not start is reported with its log", async () => {
  await using machine = await withManager("launchctl");
  const { envelope } = await machine.run("hub service install", { env: { PATH: `${machine.env.PATH}:/a&b` } });
  expect(envelope).toMatchObject({
    ErrorCode: "execution_failed",
    Instructions: expect.stringContaining("service.log"),
  });
  const file = join(machine.directory, "Library/LaunchAgents/uip-hub.plist");
  expect(readFileSync(file, "utf8")).toContain(`<key>PATH</key><string>${machine.env.PATH}:/a&amp;b</string>`);
  expect(machine.calls()).toContain(`bootstrap gui/${process.getuid()} ${file}`);
  await machine.data("hub service uninstall");
  expect(existsSync(file)).toBe(false);
});

test.each(["systemctl", "launchctl", "schtasks"])(
  "--print changes nothing and shows no secret: %s",
  async (program) => {
    await using machine = await withManager(program);
    const env = { UIP_HUB_KEY: key, HTTPS_PROXY: "http://me:hunter2@127.0.0.1:1" };
    const { stdout, envelope } = await machine.run(
      "hub service install --print --port 9000 --database-url postgres://me:hunter2@127.0.0.1:1/hub",
      { env },
    );
    expect(envelope.Data.definition).toMatch(/--port.*9000.*--variables-file/s);
    expect(stdout).not.toMatch(new RegExp(`hunter2|${key}`));
    expect([machine.calls(), existsSync(envelope.Data.file), existsSync(machine.home)]).toEqual(["", false, false]);
  },
);

test("with no service manager, or flags that cannot work, nothing is written", async () => {
  await using bare = new Machine();
  await using noBus = await withManager("systemctl", "echo 'Failed to connect to bus' >&2; exit 1");
  for (const machine of [bare, noBus]) {
    const { envelope } = await machine.run("hub service install");
    expect(envelope).toMatchObject({ ErrorCode: "not_supported", Instructions: expect.stringContaining("hub serve") });
    expect((await machine.data("hub service status")).isInstalled).toBe(false);
  }
  expect((await bare.run("hub service install --host 0.0.0.0 --print")).envelope.Message).toContain("in the clear");
});

test("a call says that its child is new, until a hub serves", async () => {
  await using machine = await Machine.withHub();
  const server = join(import.meta.dir, "../fixtures/echo-server.ts");
  await machine.data([
    "agenthub",
    "mcp",
    "create",
    "command",
    "--name",
    "echo",
    "--command",
    process.execPath,
    "--arg",
    server,
  ]);
  const instructions = async () => (await machine.run("agenthub mcp call echo echo message=hi")).envelope;
  expect(await instructions()).toMatchObject({
    Result: "Success",
    Instructions: expect.stringContaining("hub service install"),
  });
  await machine.serve();
  expect(await instructions()).not.toHaveProperty("Instructions");
});
