import { basename } from "node:path";
import page from "./index.html";

/** The console as the build embedded it, by name. Run from source, there is nothing to serve. */
export async function readConsoleFiles(): Promise<Map<string, Blob>> {
  const files = new Map<string, Blob>();
  for (const { path, loader } of page.files ?? []) {
    const file = Bun.file(path);
    if (loader !== "html") files.set(basename(path), file);
    // Bun links from the root, which a proxy's path prefix would break.
    else files.set("", new Blob([(await file.text()).replaceAll('="/', '="./')], { type: file.type }));
  }
  return files;
}
