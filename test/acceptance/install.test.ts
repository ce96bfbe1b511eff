import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { hostPlatform } from "../../scripts/release/platforms.ts";
import { runSmokeTest } from "../../scripts/release/smoke-test.ts";
import { printedConfig, project, runIn, serveFolder } from "../release/support.ts";
import { Machine } from "../support/uip.ts";

const publisher = new Machine();
const release = publisher.directory;
const slow = 120_000;

beforeAll(async () => {
  // A platform that is named twice is packed and listed once.
  await $`${process.execPath} scripts/release/index.ts host ${hostPlatform()} --out ${release}`.cwd(project).quiet();
}, slow);
afterAll(() => publisher[Symbol.asyncDispose]());

/** With no variable at all but the one that keeps it out of the real home. */
function runInstalled(machine: Machine, printed: string) {
  const { command: path } = printedConfig(printed).mcpServers.uip;
  expect(path).toStartWith(machine.directory);
  return runSmokeTest({
    command: ["/usr/bin/env", "-i", `HOME=${machine.directory}`, path],
    path,
    env: { UIP_HOME: machine.home },
  });
}

test(
  "curl | sh installs a uip that passes the smoke test",
  async () => {
    await using machine = new Machine();
    using web = serveFolder(release);
    const line = `curl -fsSL ${web.url}/install.sh | sh -s -- --from ${web.url}`;
    await runInstalled(machine, (await runIn(machine, ["/bin/sh", "-c", line])).stdout);
  },
  slow,
);

test(
  "a release folder needs no option and no network, and knows its own executable when it upgrades",
  async () => {
    await using machine = new Machine();
    const install = () => runIn(machine, ["/bin/sh", "-c", `cd ${release} && sh install.sh --dir "$HOME/my tools"`]);
    await install();
    await runInstalled(machine, (await install()).stdout);
  },
  slow,
);

test("the checksums cover the archive, the installers and the licences", () => {
  const names = [`uip-${hostPlatform()}.tar.gz`, "install.sh", "install.ps1", "THIRD-PARTY-LICENSES.txt"];
  const sha256 = (name) => Bun.CryptoHasher.hash("sha256", readFileSync(join(release, name)), "hex");
  expect(readFileSync(join(release, "SHA256SUMS"), "utf8")).toBe(
    names.map((name) => `${sha256(name)}  ${name}\n`).join(""),
  );
});

test("the licences are those of what is bundled, Bun's included", () => {
  const licenses = readFileSync(join(release, "THIRD-PARTY-LICENSES.txt"), "utf8");
  const titles = [...licenses.matchAll(/^={80}\n(\S+) .*\n={80}$/gm)].map(([, name]) => name);
  expect(titles).toEqual(expect.arrayContaining(["Bun", "valibot", "kysely", "jsonc-parser"]));
  expect(titles).not.toContain("playwright-core");
  expect(licenses).toContain(readFileSync(join(project, "node_modules/valibot/LICENSE.md"), "utf8").trim());
});
