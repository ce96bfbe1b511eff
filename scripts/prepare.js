// Builds dist/uip, after installing the locked dependencies if they are not there. It runs on Node: Bun is one of them.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

// npm prints a tarball's name on stdout, for scripts to read, so this prints on stderr alone.
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

// `npm ci` ends by running this script again, which then builds. Its flags undo those of an npm command around it.
run(dependenciesAreCurrent() ? "bun build.ts" : "npm ci --global=false --include=dev --dry-run=false");
unlinkTemporaryClone();

function dependenciesAreCurrent() {
  const packagesIn = (lockfile) => (existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, "utf8")).packages : {});
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

/**
 * `npm install -g <git URL>` hands its -g to the `npm install` that prepares its temporary clone, which therefore
 * links the clone into the place where the package is about to be unpacked. This gives that place back.
 */
function unlinkTemporaryClone() {
  const { npm_config_global, npm_config_global_prefix, npm_package_name } = process.env;
  if (npm_config_global !== "true" || !basename(process.cwd()).startsWith("git-clone")) return;
  const place = join(npm_config_global_prefix, "lib/node_modules", npm_package_name);
  if (!existsSync(place) || realpathSync(place) !== process.cwd()) return;
  unlinkSync(place);
  mkdirSync(place);
}
