// Reads an MCP bundle, which is a zip file. This takes seconds, so the hub does it in a child: see tasks.ts.

import { posix } from "node:path";
import { type UnzipFileInfo, unzipSync } from "fflate";
import { Failure } from "../diagnostics/failure.ts";
import { decodeText } from "../formats/text.ts";
import { largerThan } from "../net/capped.ts";
import { bundleLimits, refuseTooMuch } from "./limits.ts";
import { type Manifest, parseManifest } from "./manifest.ts";

interface BundleFile {
  path: string;
  content: Uint8Array;
  isExecutable: boolean;
}

const manifestPath = "manifest.json";
const fileType = { mask: 0o170000, link: 0o120000 };

/** Checks a bundle's table of contents, and reads its manifest alone. */
export function inspectBundle(zip: Uint8Array): Manifest {
  const entries = entriesOf(zip);
  const entry = entries.get(manifestPath);
  if (!entry) {
    const nested = entries.keys().find((path) => /^[^/]+\/manifest\.json$/.test(path));
    throw new Failure("invalid_argument", `The bundle has no ${manifestPath}${nested ? `, only ${nested}` : ""}.`, {
      instructions: `Zip the files themselves, with ${manifestPath} at the top.`,
    });
  }
  if (entry.originalSize > bundleLimits.manifestBytes) throw largerThan(bundleLimits.manifestBytes, manifestPath);
  const [file] = extract(zip, new Map([[manifestPath, entry]]));
  return parseManifest(decodeText(file?.content ?? new Uint8Array(), `The bundle's ${manifestPath}`));
}

export function filesOf(zip: Uint8Array): BundleFile[] {
  return extract(zip, entriesOf(zip));
}

/** The files by their clean paths. Nothing is inflated. */
function entriesOf(zip: Uint8Array): Map<string, UnzipFileInfo> {
  const entries = new Map<string, UnzipFileInfo>();
  let bytes = 0;
  unzip(zip, (entry) => {
    bytes += entry.originalSize;
    const path = cleanPath(entry.name);
    const isLink = (modeOf(entry) & fileType.mask) === fileType.link;
    // npm's links to programs, which a server does not need.
    const isSkipped = /[\\/]$/.test(entry.name) || (isLink && path.includes("node_modules/.bin/"));
    if (isSkipped) return false;
    // A file that is not compressed is copied whole, whatever size it claims.
    if (entry.compression === 0 && entry.size !== entry.originalSize) throw refusal(`misstates the size of ${path}`);
    refuseTooMuch(entries.size + 1, bytes);
    if (isLink) throw refusal(`holds a symbolic link, which could lead outside it: ${entry.name}`);
    if (entries.has(path)) throw refusal(`holds ${path} twice`);
    entries.set(path, entry);
    return false;
  });
  for (const path of entries.keys()) {
    for (let parent = posix.dirname(path); parent !== "."; parent = posix.dirname(parent)) {
      if (entries.has(parent)) throw refusal(`holds ${parent} both as a file and as a directory`);
    }
  }
  return entries;
}

function cleanPath(name: string): string {
  // Windows PowerShell's Compress-Archive writes backslashes.
  const parts = name.split(/[\\/]/);
  if (/^(?:[\\/]|[A-Za-z]:)|\0/.test(name) || parts.some((part) => /^\.\.[. ]*$/.test(part)))
    throw refusal(`holds a path outside itself: ${name}`);
  return parts.filter((part) => part !== "" && part !== ".").join("/");
}

function extract(zip: Uint8Array, entries: Map<string, UnzipFileInfo>): BundleFile[] {
  const names = new Set(entries.values().map(({ name }) => name));
  const listed: string[] = [];
  const contents = unzip(zip, ({ name }) => listed.push(name) > 0 && names.has(name));
  const checksums = new Map(checksumsOf(zip, listed.length).map((checksum, index) => [listed[index], checksum]));
  return [...entries].map(([path, entry]) => {
    const content = contents[entry.name];
    if (!content || Bun.hash.crc32(content) !== checksums.get(entry.name))
      throw refusal(`is damaged: ${path} does not match its checksum`);
    return { path, content, isExecutable: (modeOf(entry) & 0o111) !== 0 };
  });
}

/** The CRC-32 of each entry of the central directory, which fflate neither checks nor gives. */
function checksumsOf(zip: Uint8Array, count: number): number[] {
  const bytes = Buffer.from(zip.buffer, zip.byteOffset, zip.length);
  const end = bytes.lastIndexOf("PK\x05\x06", -22, "latin1");
  let at = bytes.readUInt32LE(end + 16);
  // Zip64 keeps the offset in a record of its own.
  if (at === 0xffffffff) at = bytes.readUInt32LE(bytes.readUInt32LE(end - 12) + 48);
  return Array.from({ length: count }, () => {
    const checksum = bytes.readUInt32LE(at + 16);
    at += 46 + bytes.readUInt16LE(at + 28) + bytes.readUInt16LE(at + 30) + bytes.readUInt16LE(at + 32);
    return checksum;
  });
}

function unzip(zip: Uint8Array, filter: (entry: UnzipFileInfo) => boolean): Record<string, Uint8Array> {
  try {
    return unzipSync(zip, { filter });
  } catch (error) {
    throw error instanceof Failure ? error : refusal("is not a zip file, or is damaged or cut off");
  }
}

function modeOf({ attrs }: UnzipFileInfo): number {
  return attrs >>> 16;
}

function refusal(problem: string): Failure {
  return new Failure("invalid_argument", `The bundle ${problem}.`, {
    instructions: "Get it again from its maker, or pack it again.",
  });
}
