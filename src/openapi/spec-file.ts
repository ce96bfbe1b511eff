import { realpath, stat } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Failure } from "../diagnostics/failure.ts";
import { readTextFile, sourceName } from "../files/read.ts";
import { bundle, type Loader } from "./bundle.ts";
import { defaultLimits } from "./limits.ts";
import type { Node } from "./tree.ts";

/**
 * A document on this machine, with the files that it refers to. Those must lie under `root`, by default the
 * document's own folder: a downloaded document must not be able to send the user's other files to a hub.
 */
export async function readSpecFile(path: string, root?: string): Promise<Node> {
  const text = await readTextFile(path, defaultLimits.maxDocumentBytes);
  const location = pathToFileURL(path === "-" ? resolve(root ?? "", path) : path);
  if (root !== undefined && !isUnder(root, fileURLToPath(location))) {
    throw new Failure("invalid_argument", `${path} is not under ${root}.`, {
      instructions: "Give --spec-root a folder that holds the document and the files that it refers to.",
    });
  }
  // Stdin has no folder of its own.
  const folder = root ?? (path === "-" ? undefined : dirname(path));
  return bundle({ text, name: sourceName(path), location }, filesUnder(folder));
}

function filesUnder(folder: string | undefined): Loader {
  return async (location) => {
    if (location.protocol !== "file:" || location.host !== "" || /%2f|%5c/i.test(location.pathname)) {
      throw new Failure("permission_denied", "A file may refer only to files beside it.");
    }
    const path = fileURLToPath(location);
    if (folder === undefined) throw outside();
    refuseUnlessUnder(folder, path);
    const real = await realpath(path).catch(() => undefined);
    if (real === undefined || !(await stat(real)).isFile()) throw new Failure("not_found", "There is no such file.");
    refuseUnlessUnder(await realpath(folder), real);
    return readTextFile(real, defaultLimits.maxDocumentBytes);
  };
}

function refuseUnlessUnder(folder: string, path: string): void {
  if (!isUnder(folder, path)) throw outside();
  // Credentials live in hidden folders, which are beside a document that was saved in the home folder.
  const steps = relative(folder, path).split(sep);
  if (steps.some((step) => step.startsWith("."))) throw new Failure("permission_denied", "Hidden files are not read.");
}

function isUnder(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

function outside(): Failure {
  return new Failure("permission_denied", "It is outside the document's folder; --spec-root allows a wider one.");
}
