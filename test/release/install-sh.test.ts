import { afterEach, beforeEach, expect, test } from "bun:test";
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { $ } from "bun";
import { hostPlatform } from "../../scripts/release/platforms.ts";
import { onTerminal } from "../support/cli.ts";
import { Machine } from "../support/uip.ts";
import { printedConfig, project, runIn, serveFolder, smallRelease, standIn, writeProgram } from "./support.ts";

const script = join(project, "install.sh");
const host = hostPlatform();
let machine: Machine;
let target: string;

beforeEach(() => {
  machine = new Machine();
  target = join(machine.directory, ".local/bin/uip");
});
afterEach(() => machine[Symbol.asyncDispose]());

const install = (args: string[], env = {}) => runIn(machine, ["/bin/sh", script, ...args], env);
const content = (path: string) => readFileSync(path, "utf8");

async function expectRefusal(args: string[], message: string) {
  await writeProgram(machine, ".local/bin/uip", standIn("old"));
  const { exitCode, stderr } = await install(args);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(1);
  expect(content(target)).toBe(standIn("old"));
  expect(readdirSync(dirname(target))).toEqual(["uip"]);
}

test.skipIf(!Bun.which("shellcheck"))("is clean under shellcheck", async () => {
  expect(await $`shellcheck --shell=sh ${script}`.nothrow().text()).toBe("");
});

test("replaces an older uip, from the address in UIP_RELEASE_URL", async () => {
  using web = serveFolder(await smallRelease(machine, [host]));
  await writeProgram(machine, ".local/bin/uip", standIn("old"));
  expect((await install([], { UIP_RELEASE_URL: `${web.url}/` })).stdout).toContain(`uip ${host} at ${target}`);
  expect(content(target)).toBe(standIn(host));
  expect(readdirSync(dirname(target))).toEqual(["uip"]);
});

test("prints a config that holds the absolute path, whatever characters it has", async () => {
  const { stdout } = await install(["--from", await smallRelease(machine, [host]), '--dir=~/my "odd" \\n $tools']);
  const command = join(machine.directory, 'my "odd" \\n $tools/uip');
  expect(printedConfig(stdout)).toEqual({ mcpServers: { uip: { command, args: ["mcp", "serve"] } } });
  expect(content(command)).toBe(standIn(host));
});

test("the commands that it suggests can be pasted, and reach this uip", async () => {
  const release = await smallRelease(machine, [host], () => `${standIn("new")}echo "$@"`);
  await writeProgram(machine, "bin/uip", "#!/bin/sh\necho another");
  const { stdout, stderr } = await install(["--from", release, "--dir", `ana's "odd" $tools`]);
  const paste = async (line: string) => (await runIn(machine, ["/bin/sh", "-c", line])).stdout;

  expect(await paste(stdout.match(/^ .* mcp install .*/m)![0])).toBe("new\nmcp install --client claude-desktop\n");
  expect(await paste(`${stderr.match(/export PATH=.*/)![0]}; uip -v`)).toBe("new\n-v\n");
});

test("a download shows its progress on a terminal, and only there", async () => {
  using web = serveFolder(await smallRelease(machine, [host]));
  const env = { HOME: machine.directory, PATH: `${dirname(target)}:/usr/bin:/bin` };
  await using terminal = onTerminal(["/bin/sh", script, "--from", web.url], env);
  expect(await terminal.shows("Installed")).toContain("100.0%");
  expect(await install(["--from", web.url], env)).toMatchObject({ exitCode: 0, stderr: "" });
});

test("a cut-off download leaves the old executable", async () => {
  using web = serveFolder(await smallRelease(machine, [host]), { cutOff: true });
  await expectRefusal(["--from", web.url], `could not get uip-${host}.tar.gz`);
});

test("a wrong checksum leaves the old executable", async () => {
  const release = await smallRelease(machine, [host]);
  appendFileSync(join(release, `uip-${host}.tar.gz`), "\0");
  await expectRefusal(["--from", release], "does not match its checksum");
});

test("a build that does not start leaves the old executable", async () => {
  await expectRefusal(["--from", await smallRelease(machine, [host], () => "#!/bin/sh\nexit 1")], "does not start");
});

test("a release without this platform says so", async () => {
  await expectRefusal(
    ["--from", await smallRelease(machine, ["linux-arm64-musl"])],
    `does not list uip-${host}.tar.gz`,
  );
});

test.each([
  [[], "say where the release is"],
  [["--form", "x"], "unknown option '--form'"],
  [["--dir", "--force"], "--dir needs a value"],
  [["--name", "a/b"], "--name takes a file name"],
])("%j is refused", (args, message) => expectRefusal(args, message));

test("a cut-off script does nothing", async () => {
  const release = await smallRelease(machine, [host]);
  const whole = content(script).trimEnd();
  for (let missing = 1; missing < 20; missing++) {
    await runIn(machine, ["/bin/sh", "-c", whole.slice(0, -missing)], { UIP_RELEASE_URL: release });
  }
  expect(existsSync(target)).toBe(false);
});

test("another program named uip is neither run nor replaced, but for --force; --name installs beside it", async () => {
  const from = ["--from", await smallRelease(machine, [host])];
  const foreign = "#!/bin/sh\ntouch ran\n";
  await writeProgram(machine, ".local/bin/uip", foreign);

  expect(await install(from)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("is another program") });
  await install([...from, "--name", "uip-hub"]);
  expect([content(target), content(`${target}-hub`)]).toEqual([foreign, standIn(host)]);
  expect(existsSync(join(machine.directory, "ran"))).toBe(false);

  await install([...from, "--force"]);
  expect(content(target)).toBe(standIn(host));
});

test("says how it stands to another uip on the PATH", async () => {
  const from = ["--from", await smallRelease(machine, [host])];
  const other = await writeProgram(machine, "npm/uip", "#!/bin/sh\n");
  const notes = async (...folders) => (await install(from, { PATH: [...folders, "/usr/bin:/bin"].join(":") })).stderr;

  expect(await notes(dirname(target), dirname(other))).toContain(`this shadows ${other}`);
  expect(await notes(dirname(other), dirname(target))).toContain(`'uip' still runs ${other}`);
  expect(await notes(dirname(other))).toMatch(/is not on your PATH.*would shadow/s);
  expect(await notes(dirname(target), `${dirname(target)}/`)).toBe("");
});

test.each([
  ["linux-arm64", { uname: "Linux aarch64", ldd: "GNU libc" }],
  ["linux-x64-musl", { uname: "Linux x86_64", ldd: "musl libc" }],
  ["darwin-x64", { uname: "Darwin x86_64", sysctl: "0" }],
  ["darwin-arm64", { uname: "Darwin x86_64", sysctl: "1" }],
] as const)("picks %s where the system's tools answer %j", async (platform, { uname, ...answers }) => {
  const [system, cpu] = uname.split(" ");
  await writeProgram(machine, "bin/uname", `#!/bin/sh\n[ "$1" = -s ] && echo ${system} || echo ${cpu}`);
  for (const [tool, answer] of Object.entries(answers)) {
    await writeProgram(machine, `bin/${tool}`, `#!/bin/sh\necho ${answer}`);
  }
  await writeProgram(machine, "bin/codesign", '#!/bin/sh\n[ "$1" != --verify ] && echo "# signed" >> "$4"');

  await install(["--from", await smallRelease(machine, [platform])]);
  expect(content(target)).toBe(standIn(platform) + (system === "Darwin" ? "# signed\n" : ""));
});
