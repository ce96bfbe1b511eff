// The two ways in which a package comes to the hub: uploaded as a bundle, or fetched from npm.

import { mkdtemp, open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { LeasedPackage } from "../../api/routes/packages.ts";
import { selfEnvironment } from "../../children/environment.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { privateDirectory } from "../../files/home.ts";
import { refuseOtherPlatform } from "../../packages/manifest.ts";
import type { PackRequest } from "../../packages/pack.ts";
import { hostPlatform } from "../../packages/platform.ts";
import { runTask } from "../../packages/tasks.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { copySuffix, removeStrayCopies } from "./copies.ts";
import { freeUnusedPackages, storePackage } from "./records.ts";

interface Expected {
  sha256?: string;
  /** npm's, for a bundle that was just packed from there. */
  integrity?: string;
}

/** `read` passes each piece of the bundle to `write`. */
export function receiveBundle(
  hub: Hub,
  caller: Caller,
  read: (write: (bytes: Uint8Array) => Promise<void>) => Promise<void>,
  expected: Expected,
  signal: AbortSignal,
): Promise<LeasedPackage> {
  return inScratch(hub, async (scratch) => {
    const file = join(scratch, "bundle.mcpb");
    {
      await using target = await open(file, "w");
      await read((bytes) => target.writeFile(bytes));
    }
    return checkAndStore(hub, caller, file, expected, signal);
  });
}

export function fetchFromNpm(
  hub: Hub,
  caller: Caller,
  request: Omit<PackRequest, "scratch">,
  signal: AbortSignal,
): Promise<LeasedPackage> {
  return inScratch(hub, async (scratch) => {
    // An .npmrc may take its token from any variable.
    const packed = await runTask("pack", { ...request, scratch }, { env: selfEnvironment({}), cwd: scratch, signal });
    return checkAndStore(hub, caller, packed.file, { integrity: packed.package.integrity }, signal);
  });
}

async function checkAndStore(
  { store }: Hub,
  caller: Caller,
  file: string,
  expected: Expected,
  signal: AbortSignal,
): Promise<LeasedPackage> {
  const hasher = new Bun.CryptoHasher("sha256");
  for await (const bytes of process.getBuiltinModule("node:fs").createReadStream(file)) hasher.update(bytes);
  const digest = hasher.digest();
  const sha256 = digest.toHex();
  if (expected.sha256 && expected.sha256 !== sha256)
    throw new Failure("invalid_argument", `The bundle arrived with the SHA-256 ${sha256}, not ${expected.sha256}.`);
  const manifest = await runTask("inspect", { file }, { signal });
  refuseOtherPlatform(manifest, hostPlatform());
  const { name, version } = manifest;
  const reference = { name, version, integrity: expected.integrity ?? `sha256-${digest.toBase64()}` };
  return storePackage(store, caller, file, { reference, sha256, manifest }, signal);
}

async function inScratch<Result>(hub: Hub, work: (scratch: string) => Promise<Result>): Promise<Result> {
  // First clean up after any upload that was killed.
  await Promise.all([freeUnusedPackages(hub.store), removeStrayCopies(hub)]);
  const scratch = await mkdtemp(join(privateDirectory(hub.paths.work), `incoming${copySuffix}.`));
  try {
    return await work(scratch);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
