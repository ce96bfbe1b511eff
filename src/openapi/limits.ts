import { Failure } from "../diagnostics/failure.ts";
import { sizeOf } from "../net/capped.ts";

/** The limits that a hub's settings can change. */
export interface DocumentLimits {
  /** For a document together with the files that it refers to. */
  maxDocumentBytes: number;
  maxNesting: number;
}

export const defaultLimits: DocumentLimits = { maxDocumentBytes: 32 * 2 ** 20, maxNesting: 256 };

export function documentTooLarge(what: string, { maxDocumentBytes }: DocumentLimits): Failure {
  return new Failure(
    "too_large",
    `${what} is larger than the limit of ${sizeOf(maxDocumentBytes)} for an OpenAPI document.`,
    {
      instructions: "Check that it is the right document, or remove the parts that you do not need.",
    },
  );
}
