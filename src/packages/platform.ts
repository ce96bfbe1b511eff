import { Failure } from "../diagnostics/failure.ts";

/** In Node's words, which npm and bundles use too. */
export interface Platform {
  os: string;
  cpu: string;
  libc?: string;
}

/** Such as `linux-x64`, `linux-arm64-musl`, `darwin-arm64` or `windows-x64`. */
export function parsePlatform(name: string): Platform {
  const [, os, cpu, musl] = /^(linux|darwin|win32|windows)-(x64|arm64)((?<=linux-\w+)-musl)?$/.exec(name) ?? [];
  if (os && cpu) {
    return { os: os === "windows" ? "win32" : os, cpu, libc: os === "linux" ? (musl ? "musl" : "glibc") : undefined };
  }
  throw new Failure("invalid_argument", `There is no platform '${name}'.`, {
    instructions: "Join linux, darwin or windows with x64 or arm64, as in linux-x64. For Alpine, add -musl.",
  });
}

export function platformName({ os, cpu, libc }: Platform): string {
  return `${os === "win32" ? "windows" : os}-${cpu}${libc === "musl" ? "-musl" : ""}`;
}

let host: Platform | undefined;

export function hostPlatform(): Platform {
  host ??= { os: process.platform, cpu: process.arch, libc: process.platform === "linux" ? hostLibc() : undefined };
  return host;
}

function hostLibc(): string {
  const mapped = process.getBuiltinModule("node:fs").readFileSync("/proc/self/maps", "latin1");
  return mapped.includes("/ld-musl-") ? "musl" : "glibc";
}
