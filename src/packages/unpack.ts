import { lstatSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { writeAtomically } from "../files/write.ts";
import { filesOf, inspectBundle } from "./bundle.ts";

/** A path, and the hash of what a bundle had there. */
type Shipped = [path: string, hash: string];

/**
 * Makes `directory` hold a bundle's files in place of those of an earlier one, which the file `record` lists. What the
 * server has written or changed there stays where it is, so even a write during an upgrade is not lost.
 */
export async function unpack(zip: Uint8Array, directory: string, record: string): Promise<void> {
  const entryPoint = normalize(inspectBundle(zip).server.entry_point);
  const files = filesOf(zip);
  const before: Shipped[] = (await Bun.file(record).exists()) ? await Bun.file(record).json() : [];
  const after = files.map(({ path, content }): Shipped => [path, hashOf(content)]);
  // If this is cut short, the next run must know the files of both bundles.
  writeAtomically(record, JSON.stringify([...before, ...after]));

  const current = new Map(after);
  for (const [path, hash] of before) {
    if (current.get(path) !== hash && hashAt(join(directory, path)) === hash) remove(directory, path);
  }
  const draft = join(directory, ".unpacking");
  rmSync(draft, { force: true });
  for (const { path, content, isExecutable } of files) {
    const target = join(directory, path);
    if (lstatSync(target, { throwIfNoEntry: false })) continue;
    mkdirSync(dirname(target), { recursive: true });
    // A zip file that was made on Windows has no modes.
    writeFileSync(draft, content, { flag: "wx", mode: isExecutable || normalize(path) === entryPoint ? 0o700 : 0o600 });
    renameSync(draft, target);
  }
  writeAtomically(record, JSON.stringify(after));
}

function hashOf(content: Uint8Array): string {
  return Bun.CryptoHasher.hash("sha256", content, "base64");
}

function hashAt(path: string): string | undefined {
  try {
    return lstatSync(path).isFile() ? hashOf(readFileSync(path)) : undefined;
  } catch {
    return undefined;
  }
}

/** Removes a file, and the directories that this empties. */
function remove(root: string, path: string): void {
  rmSync(join(root, path));
  try {
    for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) rmdirSync(join(root, parent));
  } catch {
    // It holds something else.
  }
}
