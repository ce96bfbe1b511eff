// Finds out how this system can confine a child. Listing servers needs that, so this file imports as little as it can.

import { join } from "node:path";
import type { Confinement, Method } from "./plan.ts";

/** `unshare` refuses a process that has threads, and these keep Bun from starting any. */
export const singleThreaded = {
  MIMALLOC_SCAVENGER: "0",
  BUN_JSC_numberOfGCMarkers: "1",
  BUN_JSC_useConcurrentJIT: "0",
  BUN_JSC_useConcurrentGC: "0",
  BUN_JSC_useWarmUpMarkedBlocks: "0",
  BUN_FEATURE_FLAG_DISABLE_ASYNC_TRANSPILER: "1",
};

/** Not `execPath`: after an upgrade, the file there is another version. */
export const launcher = Bun.isStandaloneExecutable
  ? ["/proc/self/exe", "__confine"]
  : [process.execPath, join(import.meta.dir, "../../main.ts"), "__confine"];

let probed: Promise<Method | undefined> | undefined;

/** How this system confines a child, if it can. It is tried once in a process. */
export function confinementMethod(): Promise<Method | undefined> {
  probed ??= probe().catch((error) => {
    // A probe that could not run says nothing about the system, and must not leave children unconfined.
    probed = undefined;
    throw error;
  });
  return probed;
}

/** Whether a program would run confined. Starts no process where the kernel has Landlock. */
export async function isConfined({ unconfined }: { unconfined?: boolean }): Promise<boolean> {
  return !unconfined && ((await hasLandlock()) || (await confinementMethod()) !== undefined);
}

/** Why this system cannot enforce a limit that was asked for. */
export async function whyUnenforceable({
  only,
  network,
}: Pick<Confinement, "only" | "network">): Promise<string | undefined> {
  if ((network && !only) || (await confinementMethod()) === "sandbox-exec") return undefined;
  if (only && !(await hasLandlock())) return "--allow-read and --allow-write need Landlock, which this system lacks";
  if (!network && (await confinementMethod()) !== "namespaces")
    return "--no-network needs namespaces, which this system refuses";
  return undefined;
}

async function probe(): Promise<Method | undefined> {
  if (process.platform === "darwin")
    return (await import("./sandbox-exec.ts")).sandboxWorks() ? "sandbox-exec" : undefined;
  if (process.platform !== "linux") return undefined;
  const child = Bun.spawn(launcher, { env: singleThreaded, cwd: "/", stdio: ["ignore", "ignore", "ignore"] });
  if ((await child.exited) === 0) return "namespaces";
  // A seccomp filter may refuse with SIGSYS.
  if (child.signalCode && child.signalCode !== "SIGSYS")
    throw new Error(`The test of confinement was ended by ${child.signalCode}.`);
  return (await hasLandlock()) ? "landlock" : undefined;
}

async function hasLandlock(): Promise<boolean> {
  return process.platform === "linux" && (await import("./landlock.ts")).landlockVersion() > 0;
}
