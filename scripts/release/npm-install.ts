// npm run release:npm
// Installs the packed tarball, then the last commit by git URL, into a temporary prefix, and runs the smoke test with each.
// It is no part of `npm test`, because installing from git needs the registry.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { $ } from "bun";
import { runSmokeTest } from "./smoke-test.ts";

const scratch = mkdtempSync(join(tmpdir(), "uip-npm-"));
try {
  const tarball = await $`npm pack --silent --pack-destination ${scratch}`.text();
  await install("tarball", join(scratch, tarball.trim()));
  await install("git", `git+${pathToFileURL(".")}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

async function install(way: string, spec: string): Promise<void> {
  const prefix = join(scratch, way);
  // A user's shell has neither this checkout's tools nor the settings of the npm that runs this script.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("npm_")));
  env.PATH = env.PATH?.replace(/[^:]*node_modules\/\.bin:/g, "");
  // The second time, it is an upgrade.
  for (const _ of [1, 2]) await $`npm install --global --prefix ${prefix} ${spec}`.cwd(scratch).env(env).quiet();
  const path = join(prefix, "bin/uip");
  await runSmokeTest({ command: [path], path, env: { UIP_HOME: join(prefix, "home") } });
  console.log(`${way}: the smoke test passed`);
}
