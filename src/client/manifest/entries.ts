import * as v from "valibot";
import { text, validate } from "../../api/schema.ts";
import type { Payload } from "../../api/server-types/server-type.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { FoundProcess } from "./process-names.ts";
import type { Context } from "./section.ts";

const reference = v.object({ process: text(1, 200), processFolder: v.optional(text(1, 1000)) });

/** Takes an entry's `process` and `processFolder` out of it, and finds what they name. */
export async function processOf(
  { processes }: Context,
  entry: Payload,
  use: "job" | "server",
): Promise<[FoundProcess | undefined, Payload]> {
  const { process, processFolder, ...rest } = entry;
  const key = use === "job" ? "targetIdentifier" : "processKey";
  if (process === undefined && key in entry) return [undefined, entry];
  if (key in entry) throw invalidField(key, "cannot go with 'process'.", "Keep one of the two.");
  const found = await processes.find(validate(reference, { process, processFolder }));
  if (found.category && (found.category === "mcp-server") !== (use === "server")) {
    throw invalidField(
      "process",
      `'${process}' is ${use === "server" ? "not " : ""}of category mcp-server, so it cannot be a ${use}.`,
    );
  }
  return [found, rest];
}

/** Runs a check of one part of a manifest. What it finds wrong is named by its path from the top. */
export async function within<Result>(path: string, check: () => Promise<Result>): Promise<Result> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const problems = Object.entries(error.details.fields ?? {});
    const named = problems.filter(([field]) => error.message.includes(`${field}: `) && field !== "");
    const message = named.reduce(
      (text, [field]) => text.replace(new RegExp(`(?<=^| )${RegExp.escape(field)}: `), () => `${path}.${field}: `),
      error.message,
    );
    const fields =
      named.length > 0 ? named.map(([field, problem]) => [`${path}.${field}`, problem]) : [[path, [error.message]]];
    throw new Failure(error.code, named.length > 0 ? message : `${path}: ${message}`, {
      ...error.details,
      fields: Object.fromEntries(fields),
    });
  }
}
