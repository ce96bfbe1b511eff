import * as v from "valibot";
import { Failure, invalidField } from "../diagnostics/failure.ts";
import { didYouMean } from "../diagnostics/spelling.ts";
import { isRawNumber, isRecord, jsonIn } from "../formats/json.ts";

/** An object in which an unknown field is an error that names the nearest known one. */
export function fields<const Entries extends v.ObjectEntries>(
  entries: Entries,
): v.StrictObjectSchema<Entries, v.ErrorMessage<v.StrictObjectIssue>> {
  return v.strictObject(entries, ({ expected, input, received }) => {
    if (expected === "never") return `unknown field.${didYouMean(String(input), Object.keys(entries))}`;
    return received === "undefined" ? "is required." : "must be an object.";
  });
}

export function text(min: number, max: number): v.GenericSchema<string> {
  const problem = min === 0 ? `must have at most ${max} characters.` : `must have ${min} to ${max} characters.`;
  return v.pipe(
    v.string(),
    v.minLength(min, problem),
    v.maxLength(max, problem),
    v.check((value) => !value.includes("\0"), "must not hold a NUL character."),
  );
}

/** No control characters, since it is shown in lists, logs and other people's terminals. */
export const displayName = v.pipe(
  text(3, 100),
  v.check((value) => !/\p{Cc}/u.test(value), "must not hold a line break, a tab or another control character."),
);

const guidPattern = /^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$/;

export function isGuid(text: string): boolean {
  return guidPattern.test(text);
}

export const guid = v.pipe(v.string(), v.regex(guidPattern, "must be a GUID."), v.toLowerCase());

export const slug = v.pipe(
  v.string(),
  v.minLength(3, "must have 3 to 50 characters."),
  v.maxLength(50, "must have 3 to 50 characters."),
  v.regex(/^[a-zA-Z0-9]+(?:-+[a-zA-Z0-9]+)*$/, "must be letters and digits, with hyphens only between them."),
);

export function slugify(name: string): string {
  return name
    .normalize("NFKD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-/, "")
    .slice(0, 50)
    .replace(/-$/, "");
}

export function slugFor(name: string, given: string | undefined): string {
  const chosen = given ?? slugify(name);
  if (v.is(slug, chosen)) return chosen;
  throw invalidField("slug", "is required, since the name has fewer than 3 letters or digits to make one from.");
}

export const httpUrl = v.pipe(
  v.string(),
  v.maxLength(2000, "must have at most 2000 characters."),
  v.trim(),
  v.check((value) => /^https?:\/\//i.test(value) && URL.canParse(value), "must be an http or https URL."),
);

/** A whole number in a query, where it arrives as text. */
export const count = v.pipe(
  v.union([v.string(), v.number()]),
  v.transform(Number),
  v.safeInteger("must be a whole number."),
  v.minValue(0, "must not be negative."),
);

/** Not `v.record`, which silently drops keys such as `constructor`. */
export function textOrObject(problem: string): v.GenericSchema<string | Record<string, unknown>> {
  return v.pipe(
    v.custom<string | Record<string, unknown>>((value) => typeof value === "string" || isRecord(value), problem),
    v.metadata({ anyOf: [{ type: "string" }, { type: "object" }] }),
  );
}

/** A JSON object, given as an object or in a string. The output is the string, as the API sends it. */
export const jsonText = v.pipe(
  textOrObject("must be a JSON object, or one in a string."),
  v.transform((value) => (typeof value === "string" ? value : JSON.stringify(value))),
  v.check((json) => isRecord(jsonIn(json)), "must be a JSON object."),
);

/** Checks a payload, and throws one failure that names every bad field. A field that is null counts as left out. */
export function validate<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  // To valibot, an array is an object that has none of the fields.
  if (Array.isArray(input) && schema.type.endsWith("object")) {
    throw new Failure("invalid_argument", "The payload must be an object, not an array.");
  }
  const result = v.safeParse(schema, normalized(input), { abortPipeEarly: true, message: describeIssue });
  if (result.success) return result.output;
  // A misspelt field is the cause of a missing one, so it comes first.
  const issues = result.issues.toSorted((a, b) => Number(b.expected === "never") - Number(a.expected === "never"));
  const problems = issues.slice(0, 20).map((issue) => [v.getDotPath(issue) ?? "", issue.message] as const);
  const message = problems.map(([field, problem]) => (field ? `${field}: ${problem}` : `The payload ${problem}`));
  throw new Failure("invalid_argument", message.join(" "), {
    fields: Object.fromEntries(problems.map(([field, problem]) => [field, [problem]])),
  });
}

/** Valibot's own messages quote the value, which may be a secret. */
function describeIssue({ type, expected, received, input }: v.BaseIssue<unknown>): string {
  if (received === "undefined") return "is required.";
  if (expected === "string" && typeof input === "number") return "must be a string: put it in quotes.";
  if (type === "picklist") return `must be one of ${expected?.replace(/[()"]/g, "").replaceAll(" |", ",")}.`;
  return expected
    ? `must be ${expected.toLowerCase() in typeNames ? typeNames[expected.toLowerCase()] : expected}.`
    : "is not valid.";
}

const typeNames: Record<string, string> = {
  string: "a string",
  number: "a number",
  boolean: "true or false",
  array: "an array",
  object: "an object",
};

/** Drops a payload's null fields, and turns its raw JSON numbers, such as a timeout of `30.0`, into plain ones. */
function normalized(input: unknown): unknown {
  if (!isRecord(input)) return input;
  const normalize = (name: string, value: unknown): unknown =>
    isRawNumber(value) ? Number(value.rawJSON) : name === "server" ? normalized(value) : value;
  const given = Object.entries(input).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([name, value]) => [name, normalize(name, value)]));
}

/** An ISO time from a query, in milliseconds. */
export function timeOf(field: string, given: string): number {
  const time = Date.parse(given);
  if (/^\d{4}-\d\d-\d\d/.test(given) && !Number.isNaN(time)) return time;
  throw invalidField(field, "is not an ISO time.", "Write it as 2026-05-01 or 2026-05-01T14:30:00Z.");
}
