import { Failure } from "../diagnostics/failure.ts";
import { largerThan } from "../net/capped.ts";

export const bundleLimits = {
  bytes: 256 * 2 ** 20,
  unpackedBytes: 768 * 2 ** 20,
  files: 60_000,
  manifestBytes: 2 ** 20,
};

export function refuseTooMuch(files: number, unpackedBytes: number): void {
  if (unpackedBytes > bundleLimits.unpackedBytes) throw largerThan(bundleLimits.unpackedBytes, "Unpacked, the bundle");
  if (files > bundleLimits.files)
    throw new Failure("too_large", `The bundle has more files than the limit of ${bundleLimits.files}.`);
}
