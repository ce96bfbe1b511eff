import { existsSync, statSync } from "node:fs";
import { Failure } from "../../diagnostics/failure.ts";
import { openPayloadFile } from "../../files/payload.ts";
import { nameForUrl, parseNpmSpec } from "../../packages/names.ts";
import { type RegistryEntry, readServerJson, type Way } from "../../packages/server-json.ts";
import type { Source } from "./deliver.ts";

/** What was typed after `add`. A package that comes with no `server.json` describes itself once it is delivered. */
export interface SourceAndListing {
  source?: Source;
  listing?: RegistryEntry;
}

const bundleName = /\.(?:mcpb|dxt|zip)$/i;

export async function readSource(
  typed: string,
  { use, sha256 }: { use?: Way; sha256?: string },
): Promise<SourceAndListing> {
  if (/^https?:\/\//i.test(typed)) {
    const url = URL.parse(typed);
    if (!url) throw new Failure("invalid_argument", "The source starts like a URL, but is not one.");
    if (bundleName.test(url.pathname)) return { source: { url: typed, sha256 } };
    const json = { name: nameForUrl(url), remotes: [{ url: typed }] };
    return { listing: readServerJson(json) };
  }
  if (bundleName.test(typed)) return { source: { file: typed, sha256 } };
  // A bare word is an npm package, even if a file has that name.
  const isPath =
    /^[.~/\\]|^[A-Za-z]:/.test(typed) || (/[./]/.test(typed) && existsSync(typed) && statSync(typed).isFile());
  if (!isPath && typed !== "-" && !/\.json$/i.test(typed)) {
    parseNpmSpec(typed);
    return { source: { spec: typed } };
  }
  const payload = await openPayloadFile(typed);
  try {
    const listing = readServerJson(payload.value, use);
    return { source: listing.origin, listing };
  } catch (error) {
    throw payload.locate(error);
  }
}
