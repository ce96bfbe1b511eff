import type { Payload } from "../../api/server-types/server-type.ts";
import { conflictingInput, missingInput } from "./input.ts";

interface SpecFlags {
  "spec-url"?: unknown;
  "spec-file"?: unknown;
  "spec-root"?: unknown;
}

/** The payload fields that `--spec-file` sets: the document, bundled, in place of any stored URL. */
export async function specFileFields({
  "spec-url": url,
  "spec-file": file,
  "spec-root": root,
}: SpecFlags): Promise<Payload> {
  if (typeof file !== "string") {
    if (root === undefined) return {};
    throw missingInput("--spec-root needs --spec-file.", "Add --spec-file, or leave --spec-root out.");
  }
  if (url !== undefined) throw conflictingInput("--spec-url", "--spec-file");
  const { readSpecFile } = await import("../../openapi/spec-file.ts");
  const document = await readSpecFile(file, typeof root === "string" ? root : undefined);
  return { swaggerUrl: undefined, swaggerContent: JSON.stringify(document) };
}
