// Installs an npm package with the package manager of the Bun inside this executable.

import { existsSync } from "node:fs";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { selfEnvironment } from "../children/environment.ts";
import { spawnChild } from "../children/spawn.ts";
import { Failure } from "../diagnostics/failure.ts";
import type { NpmSpec } from "./names.ts";
import type { Platform } from "./platform.ts";

export interface Installed {
  /** Holds `node_modules`. */
  directory: string;
  integrity: string;
  /** Where it came from, unless that is npm's public registry. */
  tarball?: string;
  /** Whether another platform would have got other files. */
  dependsOnPlatform: boolean;
}

type Locked = [id: string, tarball: string, facts: { os?: unknown; cpu?: unknown }, integrity?: string];

/** Writes only below `scratch`. The registry, its token and the proxy come from `.npmrc` and the environment. */
export async function install(
  { name, wanted }: NpmSpec,
  { os, cpu, libc }: Platform,
  scratch: string,
  signal?: AbortSignal,
): Promise<Installed> {
  const directory = join(scratch, "project");
  await mkdir(directory);
  // Without a package.json here, Bun would edit one in a parent directory.
  await writeFile(join(directory, "package.json"), "{}");
  if (existsSync(".npmrc")) await copyFile(".npmrc", join(directory, ".npmrc"));
  const flags = `--exact --ignore-scripts --no-progress --no-env-file --save-text-lockfile --linker=hoisted --use-system-ca`;
  const target = [`--os=${os}`, `--cpu=${cpu}`, ...(libc ? [`--libc=${libc}`] : [])];
  signal?.throwIfAborted();
  const child = spawnChild({
    command: process.execPath,
    args: ["add", ...flags.split(" "), ...target, `${name}@${wanted}`],
    // A cache of its own: Bun checks a download against its hash, but not what it finds in a cache.
    env: selfEnvironment({ BUN_BE_BUN: "1", BUN_INSTALL_CACHE_DIR: join(scratch, "cache"), BUN_TMPDIR: scratch }),
    cwd: directory,
  });
  signal?.addEventListener("abort", () => void child.stop());
  const [{ exitCode, summary, stderr }] = await Promise.all([child.ended, child.output.pipeTo(new WritableStream())]);
  signal?.throwIfAborted();
  if (exitCode !== 0) throw installFailure(`${name}@${wanted}`, stderr || summary);

  const { packages } = Bun.JSONC.parse(await Bun.file(join(directory, "bun.lock")).text()) as {
    packages: Record<string, Locked>;
  };
  const [, tarball, , integrity] = packages[name] ?? [];
  if (!integrity) throw new Failure("upstream_failed", `The registry gives no hash for ${name}, so it is not pinned.`);
  const dependsOnPlatform = Object.values(packages).some(([, , facts]) => facts?.os || facts?.cpu);
  return { directory, integrity, tarball: tarball || undefined, dependsOnPlatform };
}

function installFailure(spec: string, stderr: string): Failure {
  const errors = stderr.match(/(?<=^error: ).*/gm) ?? [stderr.trim()];
  const cause = errors
    .slice(0, 2)
    .join("; ")
    .replace(/(?<=:\/\/)[^/@\s]+@/g, "");
  const message = `Could not install ${spec}: ${cause.replace(/\.$/, "")}.`;
  if (/ - 40[13]\b/.test(cause))
    return new Failure("permission_denied", message, { instructions: "Check the registry's token in ~/.npmrc." });
  if (/ - 404\b|No version matching|not found/i.test(cause)) {
    return new Failure("not_found", message, {
      instructions: "Check the name and the version. A private package needs its registry and token in ~/.npmrc.",
    });
  }
  return new Failure("network_error", message, {
    instructions:
      "Check the network, the registry in ~/.npmrc, and HTTPS_PROXY. With no network, run 'uip agenthub mcp pack' on another machine, and add that file.",
  });
}
