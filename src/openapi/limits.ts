import { Failure } from "../system/failure.ts";

/** For a document together with the files that it refers to. */
export const maxDocumentBytes = 32 * 2 ** 20;
export const maxFiles = 5000;
export const maxNesting = 256;
export const maxTools = 10_000;
/** Leaves room for base64 inside an MCP message of 32 MiB. */
export const maxResponseBytes = 16 * 2 ** 20;

export function documentTooLarge(what: string): Failure {
  return new Failure("too_large", `${what} is larger than the limit of 32 MiB for an OpenAPI document.`, {
    instructions: "Check that it is the right document, or remove the parts that you do not need.",
  });
}
