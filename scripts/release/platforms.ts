import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { $ } from "bun";

export const platforms = [
  "darwin-arm64",
  "darwin-x64",
  "linux-arm64",
  "linux-arm64-musl",
  "linux-x64",
  "linux-x64-musl",
  "windows-arm64",
  "windows-x64",
] as const;

export type Platform = (typeof platforms)[number];

export function hostPlatform(): Platform {
  const system = process.platform === "win32" ? "windows" : process.platform;
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const libc = system === "linux" && !header.glibcVersionRuntime ? "-musl" : "";
  return platformNamed(`${system}-${process.arch}${libc}`);
}

export function platformNamed(name: string): Platform {
  const platform = platforms.find((known) => known === name);
  if (!platform) throw new Error(`There is no platform '${name}'. Choose from: host, ${platforms.join(", ")}.`);
  return platform;
}

export function isWindows(platform: Platform): boolean {
  return platform.startsWith("windows");
}

export function executableName(platform: Platform): string {
  return isWindows(platform) ? "uip.exe" : "uip";
}

/** Names carry no version, so that the installers need only the release's address. */
export function archiveName(platform: Platform): string {
  return `uip-${platform}.${isWindows(platform) ? "zip" : "tar.gz"}`;
}

/** The path of Bun for a platform. It comes from the npm registry, once, so a release needs no other host. */
export async function runtimeFor(platform: Platform): Promise<string> {
  if (platform === hostPlatform()) return process.execPath;

  const cache = resolve("node_modules/.cache/runtimes");
  const runtime = join(cache, `bun-${Bun.version}-${platform}`);
  if (existsSync(runtime)) return runtime;

  mkdirSync(cache, { recursive: true });
  const scratch = mkdtempSync(join(cache, "download-"));
  try {
    // `npm install` refuses a package made for another platform; `npm pack` only downloads and verifies it.
    const name = `@oven/bun-${platform.replace("arm64", "aarch64")}@${Bun.version}`;
    const tarball = await $`npm pack --loglevel=error ${name}`.cwd(scratch).text();
    const member = `package/bin/${isWindows(platform) ? "bun.exe" : "bun"}`;
    await $`tar -xzf ${tarball.trim()} ${member}`.cwd(scratch);
    renameSync(join(scratch, member), runtime);
    return runtime;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
