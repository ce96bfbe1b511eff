import type { GenericSchema } from "valibot";
import type { Flags, FlagValues } from "../../../api/flags.ts";
import { validate } from "../../../api/schema.ts";
import { isolations } from "../../../api/server.ts";
import { flatten, type Payload, type ServerType } from "../../../api/server-types/server-type.ts";
import { conflictingInput, missingInput } from "../../../cli/input.ts";
import type { Settings } from "../../../client/servers/dialect.ts";
import { Failure, invalidField } from "../../../diagnostics/failure.ts";
import { isRecord, withoutNulls } from "../../../formats/json.ts";

export const commonFlags = {
  name: { type: "string", description: "The display name" },
  description: { type: "string", valueHint: "text", description: "What the server is for" },
  version: { type: "string", description: "The server's version" },
  "pin-tools": {
    type: "boolean",
    negatable: true,
    description: "Hide tools that differ from the stored ones (hub only)",
  },
  isolation: {
    type: "enum",
    options: isolations,
    description: "Who shares one server process or remote session (hub only)",
  },
} as const satisfies Flags;

/** The fields that the command line's flags set, not yet checked. */
export async function fieldsFromFlags(type: ServerType, args: FlagValues<Flags>): Promise<Payload> {
  const { name, slug, description, version, isolation, "pin-tools": pinTools, "is-active": active } = args;
  const isActive = active === undefined ? undefined : active === "true";
  const own = { ...type.fromFlags(args), ...("spec-file" in type.flags && (await specFileFields(args))) };
  return withoutNulls({ name, slug, description, version, isActive, pinTools, isolation, ...own });
}

export function settingsFromPayload(schema: GenericSchema<Payload>, payload: unknown): Settings {
  if (isRecord(payload) && "mcpUrl" in payload) {
    throw new Failure("invalid_argument", "This is a server as 'get' shows it, and a payload has other fields.", {
      instructions: "Start from 'uip agenthub mcp template <type>', or edit 'uip agenthub export' and apply that.",
    });
  }
  if (isRecord(payload) && "mcpServers" in payload) {
    throw new Failure("invalid_argument", "This is an MCP client's config, not a server's payload.", {
      instructions: "Register its servers with 'uip agenthub mcp import'.",
    });
  }
  const holders = isRecord(payload) ? { type: payload, "server.type": payload.server } : {};
  const [field] = Object.entries(holders).find(([, holder]) => isRecord(holder) && "type" in holder) ?? [];
  if (field) {
    throw invalidField(
      field,
      "is immutable, and no part of a payload.",
      "Leave it out: 'create <type>' sets it for good.",
    );
  }
  return flatten(validate(schema, payload) as Payload);
}

interface SpecFlags {
  "spec-url"?: unknown;
  "spec-file"?: unknown;
  "spec-root"?: unknown;
}

/** The payload fields that `--spec-file` sets: the document, bundled, in place of any stored URL. */
async function specFileFields({ "spec-url": url, "spec-file": file, "spec-root": root }: SpecFlags): Promise<Payload> {
  if (typeof file !== "string") {
    if (root === undefined) return {};
    throw missingInput("--spec-root needs --spec-file.", "Add --spec-file, or leave --spec-root out.");
  }
  if (url !== undefined) throw conflictingInput("--spec-url", "--spec-file");
  const { readSpecFile } = await import("../../../openapi/spec-file.ts");
  const document = await readSpecFile(file, typeof root === "string" ? root : undefined);
  return { swaggerUrl: undefined, swaggerContent: JSON.stringify(document) };
}
