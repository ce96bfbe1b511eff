import type { GenericSchema } from "valibot";
import type { Flags } from "../../api/flags.ts";
import type { Outcome } from "../../cli/command.ts";

export const printSchemaFlag = {
  "print-schema": { type: "boolean", description: "Print the payload's JSON Schema, and change nothing" },
} as const satisfies Flags;

export async function printSchema(schema: GenericSchema, code: string): Promise<Outcome> {
  const { toJsonSchema } = await import("@valibot/to-json-schema");
  // Checks that JSON Schema cannot express are left out; the command still makes them.
  return { code, data: toJsonSchema(schema, { typeMode: "input", errorMode: "ignore" }), verbatim: true };
}
