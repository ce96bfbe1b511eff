import { useEffect, useRef, useState } from "preact/hooks";
import type { Input } from "../../api/package.ts";
import { type LeasedPackage, packageRoutes } from "../../api/routes/packages.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { decodeText } from "../../formats/text.ts";
import { largerThan } from "../../net/capped.ts";
import { bundleLimits } from "../../packages/limits.ts";
import { type RegistryEntry, readServerJson } from "../../packages/server-json.ts";
import { send } from "../data/api.ts";
import { upload } from "../data/upload.ts";
import type { Values } from "../forms/form.ts";

/** The package that the hub now holds, and the `server.json` that was chosen, once there is one. */
export interface FoundSource {
  held?: LeasedPackage;
  listing?: RegistryEntry;
}

export interface Activity {
  text: string;
  /** How much of an upload is done. */
  fraction?: number;
}

export interface PackageSource {
  found: FoundSource;
  /** What the source asks for. */
  inputs: Input[];
  /** The programs to choose from, once an npm package has turned out to have several. */
  programs: string[];
  activity?: Activity;
  /** Forgets what was found, and stops what is under way. */
  reset(): void;
  takeFile(file: File): Promise<FoundSource>;
  /** Has the hub fetch the npm package that the form or its `server.json` names, unless it has done so. */
  complete(draft: Values, program?: string): Promise<FoundSource>;
  during<Result>(text: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
}

export function usePackageSource(): PackageSource {
  const [found, setFound] = useState<FoundSource>({});
  const [programs, setPrograms] = useState<string[]>([]);
  const [activity, setActivity] = useState<Activity>();
  const lifetime = useRef(new AbortController());
  useEffect(() => () => lifetime.current.abort(), []);

  const during: PackageSource["during"] = async (text, work) => {
    setActivity({ text });
    return work(lifetime.current.signal).finally(() => setActivity(undefined));
  };
  const keep = (next: FoundSource): FoundSource => {
    const lease = next.held?.lease;
    // If this fails, the lease runs out.
    const release = (): unknown => lease && send(packageRoutes.release, { params: { id: lease } }).catch(() => {});
    lifetime.current.signal.addEventListener("abort", release);
    setFound(next);
    return next;
  };

  return {
    found,
    inputs: inputsOf(found),
    programs,
    activity,
    during,
    reset() {
      lifetime.current.abort();
      lifetime.current = new AbortController();
      setFound({});
      setPrograms([]);
    },
    async takeFile(file) {
      if (/\.json$/i.test(file.name)) return keep({ listing: await listingIn(file) });
      if (file.size > bundleLimits.bytes) throw largerThan(bundleLimits.bytes, "The bundle");
      const report = (fraction: number): void =>
        setActivity(fraction < 1 ? { text: `Uploading ${file.name}`, fraction } : { text: `Checking ${file.name}` });
      const sending = (signal: AbortSignal): Promise<LeasedPackage> =>
        upload(packageRoutes.upload, file, signal, report);
      return keep({ held: await during(`Uploading ${file.name}`, sending) });
    },
    async complete(draft, program) {
      const origin = found.listing ? found.listing.origin : { spec: String(draft.spec ?? "").trim() };
      if (found.held || !origin || !("spec" in origin)) return found;
      if (!origin.spec) throw invalidField("spec", "is required, unless you choose a file.");
      const body = { ...origin, program: programs.find((one) => one === draft.program) ?? program };
      try {
        const fetching = (signal: AbortSignal): Promise<LeasedPackage> =>
          send(packageRoutes.download, { body }, signal);
        return keep({ ...found, held: await during(`Downloading ${origin.spec}`, fetching) });
      } catch (error) {
        const choices = ((error as Failure).details?.data as { programs?: string[] } | undefined)?.programs;
        if (!choices) throw error;
        setPrograms(choices);
        throw invalidField("program", "is required, since the package has several.");
      }
    },
  };
}

export function inputsOf({ listing, held }: FoundSource): Input[] {
  return (listing ?? held)?.inputs ?? [];
}

async function listingIn(file: File): Promise<RegistryEntry> {
  if (file.size > bundleLimits.manifestBytes) throw largerThan(bundleLimits.manifestBytes, file.name);
  const listing = readServerJson(JSON.parse(decodeText(new Uint8Array(await file.arrayBuffer()), file.name)));
  if (!listing.origin || "spec" in listing.origin) return listing;
  throw new Failure("invalid_argument", `It names a bundle. Download ${listing.origin.url} and choose that file.`);
}
