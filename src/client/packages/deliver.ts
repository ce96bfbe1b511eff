// Brings a package to a hub. This machine does the downloading, so the hub needs no network.

import { existsSync, statSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isFromNpm, labelOf, type PackageReference } from "../../api/package.ts";
import type { Pairs } from "../../api/pairs.ts";
import { toWireRequest } from "../../api/route.ts";
import { type LeasedPackage, type Package, packageRoutes } from "../../api/routes/packages.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { largerThan, readCapped } from "../../net/capped.ts";
import { inspectBundle } from "../../packages/bundle.ts";
import { checkInputs, refuseUnknownInputs } from "../../packages/inputs.ts";
import { bundleLimits } from "../../packages/limits.ts";
import { inputsOf, refuseOtherPlatform } from "../../packages/manifest.ts";
import { parseNpmSpec } from "../../packages/names.ts";
import { parsePlatform } from "../../packages/platform.ts";
import type { Origin } from "../../packages/server-json.ts";
import type { Client } from "../client.ts";
import { connectionFailure, isLoopbackUrl } from "../network.ts";
import { readReply } from "../replies.ts";
import { type RequestContext, sendRequest } from "../request.ts";

export type Source = Origin | { file: string; sha256?: string };

interface DeliveryContext extends RequestContext {
  progress?(activity: string): void;
}

interface Checks {
  program?: string;
  /** What the npm package's hash must be. */
  integrity?: string;
  /** All of the bundle's settings, to refuse a missing one before the upload. */
  userConfig?: Pairs;
}

/** The hub keeps the package until this is disposed of, and afterwards if a server uses it. */
type Delivered = Package & AsyncDisposable;

const timeoutMs = 600_000;

export async function deliver(
  client: Client,
  source: Source,
  checks: Checks,
  context: DeliveryContext,
): Promise<Delivered> {
  const { platform, items } = await client.send(packageRoutes.list, {});
  if (!("spec" in source)) {
    const bundle = "file" in source ? await readBundle(source.file) : await download(source.url, context);
    refuseOtherHash(bundle, source.sha256);
    const manifest = inspectBundle(bundle);
    refuseOtherPlatform(manifest, parsePlatform(platform));
    if (checks.userConfig) {
      refuseUnknownInputs(inputsOf(manifest), checks.userConfig);
      checkInputs(inputsOf(manifest), checks.userConfig);
    }
    return upload(client, bundle, undefined, context);
  }

  const { name, wanted } = parseNpmSpec(source.spec);
  const held = items.find(
    ({ package: one }) =>
      isFromNpm(one) && labelOf(one) === `${name}@${wanted}` && one.integrity === (checks.integrity ?? one.integrity),
  );
  // If it has several programs and none was named, it is packed again to learn the default.
  const knowsProgram = held?.programs.length === 1 || held?.programs.includes(checks.program ?? "");
  if (held && knowsProgram && !source.registry) return { ...held, [Symbol.asyncDispose]: async () => {} };
  const { pack } = await import("../../packages/pack.ts");
  await using scratch = await scratchDirectory();
  const packed = await pack({ ...source, program: checks.program, platform, scratch: scratch.path }, context);
  if (checks.integrity && checks.integrity !== packed.package.integrity)
    throw otherHash(packed.package, checks.integrity);
  return await upload(client, await Bun.file(packed.file).bytes(), packed.package.integrity, context);
}

export async function scratchDirectory(): Promise<{ path: string } & AsyncDisposable> {
  const path = await mkdtemp(join(tmpdir(), "uip-package-"));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}

export function otherHash(found: PackageReference, wanted: string): Failure {
  return new Failure("invalid_argument", `${labelOf(found)} has the hash ${found.integrity}, not ${wanted}.`, {
    instructions: "It is not the package that was exported. Find out why before you change the hash.",
  });
}

async function readBundle(file: string): Promise<Uint8Array<ArrayBuffer>> {
  if (!existsSync(file) || !statSync(file).isFile()) {
    throw new Failure("invalid_argument", `Cannot read ${file}: there is no such file.`, {
      instructions: `Check the path. A relative one starts at ${process.cwd()}.`,
    });
  }
  if (statSync(file).size > bundleLimits.bytes) throw largerThan(bundleLimits.bytes, file);
  return Bun.file(file).bytes();
}

async function download(url: string, { signal, progress }: DeliveryContext): Promise<Uint8Array<ArrayBuffer>> {
  const parsed = URL.parse(url);
  if (!parsed || !/^https?:$/.test(parsed.protocol))
    throw new Failure("invalid_argument", "The bundle's address is not an http or https URL.");
  progress?.(`Downloading the bundle from ${parsed.host}`);
  try {
    const response = await fetch(url, { signal, ...(isLoopbackUrl(parsed) && { proxy: false }) });
    if (response.ok) return await readCapped(response, bundleLimits.bytes, "The bundle");
    throw new Failure("upstream_failed", `${parsed.host} answered ${response.status} for the bundle.`);
  } catch (error) {
    throw error instanceof Failure ? error : connectionFailure(error, url);
  }
}

function refuseOtherHash(bundle: Uint8Array, expected: string | undefined): void {
  const found = expected && Bun.CryptoHasher.hash("sha256", bundle, "hex");
  if (found === expected?.toLowerCase()) return;
  throw new Failure("invalid_argument", `The bundle's SHA-256 hash is ${found}, not ${expected}.`, {
    instructions: "It is damaged, or is not the file that was published.",
  });
}

async function upload(
  client: Client,
  bundle: Uint8Array<ArrayBuffer>,
  integrity: string | undefined,
  context: DeliveryContext,
): Promise<Delivered> {
  context.progress?.(`Storing ${(bundle.length / 2 ** 20).toFixed(1)} MiB in the hub`);
  const route = packageRoutes.upload;
  const query = { sha256: Bun.CryptoHasher.hash("sha256", bundle, "hex"), integrity };
  const { path, method } = toWireRequest(route, { query });
  const request = { url: client.baseUrl + path, method, headers: { "content-type": "application/zip" }, body: bundle };
  const reply = await sendRequest(client.fetch, request, { ...context, timeoutMs });
  const { lease, ...delivered } = readReply(reply, route) as LeasedPackage;
  const release = toWireRequest(packageRoutes.release, { params: { id: lease } });
  return {
    ...delivered,
    // Not `client.send`, which Ctrl-C would cancel too. If this fails, the lease runs out.
    async [Symbol.asyncDispose]() {
      const options = { method: release.method, signal: AbortSignal.timeout(60_000) };
      await client.fetch(client.baseUrl + release.path, options).catch(() => {});
    },
  };
}
