import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** The files below a directory that hold the text as it is. */
export function filesHolding(directory: string, text: string) {
  return readdirSync(directory, { recursive: true })
    .map((name) => join(directory, String(name)))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text));
}
