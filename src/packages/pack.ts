// Makes a bundle of an npm package and all that it depends on.

import { existsSync, readFileSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, posix, relative } from "node:path";
import { Zip, type ZipInputFile } from "fflate";
import type { PackageReference } from "../api/package.ts";
import { nextTurn } from "../children/turns.ts";
import { Failure } from "../diagnostics/failure.ts";
import { largerThan } from "../net/capped.ts";
import { bundleLimits, refuseTooMuch } from "./limits.ts";
import { ownDirectory, type PackNotes, skippedScriptsAdvice } from "./manifest.ts";
import { parseNpmSpec } from "./names.ts";
import { type Installed, install } from "./npm.ts";
import { hostPlatform, parsePlatform, platformName } from "./platform.ts";

export interface PackRequest {
  spec: string;
  /** Which `bin` to run, if it has several. */
  program?: string;
  /** By default, this machine's. */
  platform?: string;
  /** The registry that it must come from, if that is not the public one. */
  registry?: string;
  /** An empty directory, which the caller removes. */
  scratch: string;
}

interface Packed {
  /** In `scratch`. */
  file: string;
  package: PackageReference;
  files: number;
  /** Undefined if it runs anywhere. */
  platform?: string;
  skippedScripts: string[];
}

interface PackageJson {
  name: string;
  version: string;
  description?: string;
  author?: string | { name?: string };
  bin?: string | Record<string, string>;
  scripts?: Record<string, string>;
}

interface PackOptions {
  signal?: AbortSignal;
  progress?(activity: string): void;
}

/** Deflated, with Unix modes, and at a fixed time, so that the same files always make the same bundle. */
const everyEntry = { compression: 8, os: 3, mtime: new Date(2000, 0, 1) };

export async function pack(request: PackRequest, { signal, progress }: PackOptions = {}): Promise<Packed> {
  const spec = parseNpmSpec(request.spec);
  const target = request.platform ? parsePlatform(request.platform) : hostPlatform();
  progress?.(`Downloading ${request.spec}`);
  const installed = await install(spec, target, request.scratch, signal);
  refuseOtherRegistry(spec.name, installed, request.registry);

  const { directory } = installed;
  const paths = await filesBelow(directory);
  const own: PackageJson = await Bun.file(join(directory, "node_modules", spec.name, "package.json")).json();
  const skippedScripts = await packagesWithScripts(directory, paths);
  const programs = await programsIn(directory, { ...own, name: spec.name }, request.program, skippedScripts);
  const isPortable = !installed.dependsOnPlatform && platformName(target) === platformName(hostPlatform());
  const platform = isPortable ? undefined : platformName(target);
  const [main] = Object.values(programs);
  const manifest = {
    manifest_version: "0.3",
    name: spec.name,
    version: own.version,
    description: own.description || spec.name,
    author: { name: (typeof own.author === "string" ? own.author : own.author?.name) || spec.name },
    server: {
      type: main?.command === "node" ? "node" : "binary",
      entry_point: (main?.args?.[0] ?? main?.command)?.slice(`${ownDirectory}/`.length),
      mcp_config: main,
    },
    compatibility: platform && { platforms: [target.os] },
    _meta: { uip: { programs, skippedScripts, platform } satisfies PackNotes },
  };
  await Bun.write(join(directory, "manifest.json"), `${JSON.stringify(manifest, null, 2)}\n`);

  const file = join(request.scratch, "bundle.mcpb");
  await writeZip(file, directory, ["manifest.json", ...paths], { signal, progress });
  const reference = { name: spec.name, version: own.version, integrity: installed.integrity };
  return { file, package: reference, files: paths.length + 1, platform, skippedScripts };
}

/** A package of the same name in another registry may be anyone's. */
function refuseOtherRegistry(name: string, { tarball }: Installed, registry: string | undefined): void {
  if (!registry || URL.parse(registry)?.origin === URL.parse(tarball ?? "")?.origin) return;
  throw new Failure("configuration_error", `${name} must come from ${registry}, and .npmrc names another registry.`, {
    instructions: `Add ${name.startsWith("@") ? `${name.split("/")[0]}:` : ""}registry=${registry} to ~/.npmrc.`,
  });
}

/** Leaves out links, and the launchers in `.bin`, which differ from one system to the next. */
async function filesBelow(directory: string): Promise<string[]> {
  const entries = await readdir(join(directory, "node_modules"), { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(directory, join(parentPath, name)).replaceAll("\\", "/"))
    .filter((path) => !path.includes("node_modules/.bin/"))
    .sort();
}

async function packagesWithScripts(directory: string, paths: string[]): Promise<string[]> {
  const names = new Set<string>();
  for (const path of paths) {
    const [, name, file] = /node_modules\/((?:@[^/]+\/)?[^/]+)\/(package\.json|binding\.gyp)$/.exec(path) ?? [];
    if (!name) continue;
    const read = (): Promise<PackageJson> => Bun.file(join(directory, path)).json();
    // npm builds a binding.gyp even if no script says so.
    const scripts = file === "binding.gyp" ? { install: file } : (await read().catch(() => undefined))?.scripts;
    if (scripts?.preinstall || scripts?.install || scripts?.postinstall) names.add(name);
  }
  return [...names];
}

/** The package's programs, the chosen one first. */
async function programsIn(
  directory: string,
  { name, bin = {} }: PackageJson,
  asked: string | undefined,
  skippedScripts: string[],
): Promise<PackNotes["programs"]> {
  const unscoped = posix.basename(name);
  const bins = new Map(Object.entries(typeof bin === "string" ? { [unscoped]: bin } : bin));
  const names = [...bins.keys()];
  if (names.length === 0) {
    throw new Failure("invalid_argument", `${name} has no program: its package.json names no bin.`, {
      instructions: "It may be a library. Check the name of the server's own package.",
    });
  }
  // The same rule as npx: the only program, or else the one named like the package.
  const chosen = asked ?? (new Set(bins.values()).size === 1 ? names[0] : unscoped) ?? "";
  if (!bins.has(chosen)) {
    const problem = asked ? `has no program '${asked}'` : "has several programs";
    throw new Failure("invalid_argument", `${name} ${problem}. It has: ${names.join(", ")}.`, {
      instructions: `Choose one with --bin, as in --bin ${names[0]}.`,
      data: { programs: names },
    });
  }
  const programs: PackNotes["programs"] = {};
  for (const program of new Set([chosen, ...names])) {
    const path = posix.join("node_modules", name, posix.join("/", bins.get(program) ?? ""));
    if (existsSync(join(directory, path))) {
      const start = await Bun.file(join(directory, path)).slice(0, 200).text();
      const isScript = /\.[cm]?[jt]s$/.test(path) || /^#!.*\b(?:node|bun)\b/.test(start);
      const placed = `${ownDirectory}/${path}`;
      programs[program] = isScript ? { command: "node", args: [placed] } : { command: placed };
    } else if (program === chosen) {
      throw new Failure("invalid_argument", `The program of ${name} is not among its files: ${bins.get(program)}.`, {
        instructions: skippedScriptsAdvice(skippedScripts) ?? "Try another version.",
      });
    }
  }
  return programs;
}

async function writeZip(file: string, root: string, paths: string[], { signal, progress }: PackOptions): Promise<void> {
  const writer = Bun.file(file).writer();
  let [packed, unpacked] = [0, 0];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    packed += chunk.length;
    void writer.write(chunk);
  });
  try {
    for (const [index, path] of paths.entries()) {
      if (index % 100 === 0) {
        progress?.(`Packing ${paths.length} files: ${Math.floor((100 * index) / paths.length)}%`);
        // Lets the spinner turn, and Ctrl-C arrive.
        await nextTurn();
        signal?.throwIfAborted();
      }
      const [{ mode }, content] = [statSync(join(root, path)), readFileSync(join(root, path))];
      unpacked += content.length;
      refuseTooMuch(paths.length, unpacked);
      const entry: ZipInputFile = {
        ...everyEntry,
        filename: path,
        size: content.length,
        crc: Bun.hash.crc32(content),
        attrs: (mode & 0o100 ? 0o100755 : 0o100644) << 16,
      };
      zip.add(entry);
      // Several times as fast as fflate's own.
      entry.ondata?.(null, Bun.deflateSync(content, { level: 4 }), true);
      if (packed > bundleLimits.bytes) throw largerThan(bundleLimits.bytes, "The bundle");
    }
    zip.end();
  } finally {
    await writer.end();
  }
}
