import type { Flags } from "../api/flags.ts";
import { Failure } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";

export const payloadFlags = {
  file: { type: "string", valueHint: "path", description: "A JSON payload in place of the flags; - reads stdin" },
  body: { type: "string", valueHint: "json", description: "The same, inline" },
} as const satisfies Flags;

interface PayloadArgs {
  file?: string;
  body?: string;
}

/** What `--file` or `--body` holds. Undefined when the input is flags. */
type GivenPayload = { value: unknown } | undefined;

/**
 * Runs a command whose input is exactly one of `--file`, `--body` and `fieldFlags`. A failure about a field is
 * reworded to name where the user wrote it: the file, line and column, or the flag.
 */
export async function withInput<Result>(
  args: PayloadArgs,
  fieldFlags: Flags,
  run: (payload: GivenPayload) => Promise<Result>,
): Promise<Result> {
  requireOneSource(args, fieldFlags);
  if (args.file === undefined && args.body === undefined) {
    return run(undefined).catch((error) => Promise.reject(nameFlags(error, fieldFlags)));
  }
  const { openPayload, openPayloadFile } = await import("../files/payload.ts");
  const payload = args.file === undefined ? openPayload(args.body ?? "", "--body") : await openPayloadFile(args.file);
  return run(payload).catch((error) => Promise.reject(payload.locate(error)));
}

/** Reads a JSON object from the `inline` flag or the `file` flag. Empty if neither was given. */
export async function objectFrom<Inline extends string, File extends string>(
  args: Partial<Record<Inline | File, string>>,
  inline: Inline,
  file: File,
): Promise<Record<string, unknown>> {
  const [text, path] = [args[inline], args[file]];
  if (text !== undefined && path !== undefined) throw conflictingInput(`--${inline}`, `--${file}`);
  if (text === undefined && path === undefined) return {};
  const { openPayload, openPayloadFile } = await import("../files/payload.ts");
  const { value } = path === undefined ? openPayload(text ?? "", `--${inline}`) : await openPayloadFile(path);
  if (isRecord(value)) return value;
  throw new Failure("invalid_argument", `--${path === undefined ? inline : file} must hold a JSON object.`, {
    instructions: 'Write it as {"name": "value"}.',
  });
}

/** Which of these flags were given, each as `--name`. */
export function givenFlags(args: object, flags: Flags): string[] {
  return Object.keys(flags)
    .filter((name) => (args as Record<string, unknown>)[name] !== undefined)
    .map((name) => `--${name}`);
}

/** Throws unless exactly one of these flags was given, and returns it. */
export function requireOne(args: object, flags: Flags): string {
  const [first, second] = givenFlags(args, flags);
  if (first && second) throw conflictingInput(first, second);
  if (first) return first;
  const choices = Object.keys(flags).map((name) => `--${name}`);
  throw missingInput(`One of ${choices.join(", ")} is required.`, "Pass exactly one of them.");
}

export function conflictingInput(one: string, other: string): Failure {
  return new Failure("invalid_argument", `${one} cannot be combined with ${other}.`, {
    reason: "ConflictingInput",
    instructions: "Pass only one of them.",
  });
}

export function missingInput(message: string, instructions: string): Failure {
  return new Failure("invalid_argument", message, { reason: "MissingInput", instructions });
}

function requireOneSource(args: PayloadArgs, fieldFlags: Flags): void {
  const [first, second] = [...givenFlags(args, payloadFlags), ...givenFlags(args, fieldFlags).slice(0, 1)];
  if (first && second) throw conflictingInput(first, second);
  if (first) return;
  const [example] = Object.keys(fieldFlags);
  throw missingInput(
    "No input was given.",
    `Pass ${example ? `flags such as --${example}, or ` : ""}--file or --body.`,
  );
}

/** Rewords a failure about a field to name its flag. */
export function nameFlags(error: unknown, flags: Flags): unknown {
  if (!(error instanceof Failure && error.details.fields)) return error;
  const camelCase = (name: string): string => name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  const flagFor = (wanted: string | undefined): string | undefined => {
    const [name] = Object.entries(flags).find(([name, { field }]) => (field ?? camelCase(name)) === wanted) ?? [];
    return name && `--${name}`;
  };
  let { message } = error;
  for (const path of Object.keys(error.details.fields)) {
    message = message.replace(`${path}: `, () => `${flagFor(path.split(".")[0]) ?? path}: `);
  }
  // "…, or else swaggerContent" names a second field.
  message = message.replace(/(?<=or else )\w+/, (field) => flagFor(field) ?? field);
  const isMissing = Object.values(error.details.fields).some(([problem]) => problem?.startsWith("is required"));
  return new Failure(error.code, message, { ...(isMissing && { reason: "MissingInput" }), ...error.details });
}
