import type { Payload } from "../../api/server-types/server-type.ts";
import { Failure } from "../../system/failure.ts";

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
    throw new Failure("invalid_argument", "--spec-root needs --spec-file.", {
      reason: "MissingInput",
      instructions: "Add --spec-file, or leave --spec-root out.",
    });
  }
  if (url !== undefined) {
    throw new Failure("invalid_argument", "--spec-url and --spec-file cannot be used together.", {
      reason: "ConflictingInput",
      instructions: "Give one of them.",
    });
  }
  const { readSpecFile } = await import("../../openapi/spec-file.ts");
  const document = await readSpecFile(file, typeof root === "string" ? root : undefined);
  return { swaggerUrl: undefined, swaggerContent: JSON.stringify(document) };
}
