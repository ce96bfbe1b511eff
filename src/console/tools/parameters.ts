import { Failure } from "../../diagnostics/failure.ts";
import { exactJsonIn, isRawNumber, isRecord } from "../../formats/json.ts";

/** One argument of a tool, as far as a form needs to know it. */
export interface Parameter {
  name: string;
  /** Any value but plain text is typed as JSON. */
  kind: "text" | "number" | "choice" | "json";
  typeName: string;
  isRequired: boolean;
  description?: string;
  /** For a choice. */
  options?: unknown[];
  default?: unknown;
}

type Schema = Record<string, unknown>;

export function parametersOf(root: Schema): Parameter[] {
  const required = Array.isArray(root.required) ? root.required : [];
  return Object.entries(isRecord(root.properties) ? root.properties : {}).map(([name, given]) => {
    const schema = simplified(given, root);
    const types = [schema.type ?? []].flat().filter((type) => type !== "null");
    const typeName = types.join(" or ");
    const options = Array.isArray(schema.enum) ? schema.enum : typeName === "boolean" ? [true, false] : undefined;
    const plainKind = typeName === "string" ? "text" : /^(?:number|integer)$/.test(typeName) ? "number" : "json";
    return {
      name,
      kind: options ? "choice" : plainKind,
      typeName,
      isRequired: required.includes(name),
      description: typeof schema.description === "string" ? schema.description : undefined,
      options,
      default: schema.default,
    };
  });
}

/** Unwraps a nullable union and a `$ref`, which is how Python servers write most arguments. */
function simplified(given: unknown, root: Schema): Schema {
  const schema = isRecord(given) ? given : {};
  const union = schema.anyOf ?? schema.oneOf;
  const forms = Array.isArray(union) ? union.filter((form) => form?.type !== "null") : [];
  const merged: Schema = { ...(forms.length === 1 && forms[0]), ...schema };
  const [, section = "", name = ""] = /^#\/([^/]+)\/([^/]+)$/.exec(String(merged.$ref)) ?? [];
  return { ...(root[section] as Record<string, Schema> | undefined)?.[name], ...merged };
}

/** A form keeps each argument under its position, since a tool may name one anything at all. */
export function fieldName(position: number): string {
  return `argument${position}`;
}

/** The arguments as JSON text, put together by hand so that no number is rounded. A blank is left out. */
export function argumentsJson(parameters: Parameter[], typed: Record<string, string>): string {
  const members: string[] = [];
  const fields: Record<string, string[]> = {};
  for (const [position, parameter] of parameters.entries()) {
    const text = typed[fieldName(position)] ?? "";
    const json = parameter.kind === "text" ? text && JSON.stringify(text) : text.trim();
    const problem = problemWith(parameter, json);
    if (problem) fields[fieldName(position)] = [problem];
    else if (json) members.push(`${JSON.stringify(parameter.name)}:${json}`);
  }
  if (Object.keys(fields).length > 0) throw new Failure("invalid_argument", "An argument is not valid.", { fields });
  return `{${members.join(",")}}`;
}

/** The reverse of `argumentsJson`. `isWhole` is false if the JSON holds something that no field can. */
export function fieldsOf(parameters: Parameter[], json: string): { typed: Record<string, string>; isWhole: boolean } {
  const given = exactJsonIn(json.trim() || "{}");
  if (!isRecord(given)) return { typed: {}, isWhole: false };
  const texts = parameters.map((parameter) =>
    Object.hasOwn(given, parameter.name) ? textOf(parameter, given[parameter.name]) : "",
  );
  const typed = Object.fromEntries(texts.map((text, position) => [fieldName(position), text]));
  return { typed, isWhole: texts.filter(Boolean).length === Object.keys(given).length };
}

function textOf(parameter: Parameter, value: unknown): string {
  if (parameter.kind === "text") return typeof value === "string" ? value : "";
  const json = JSON.stringify(value);
  const isOffered = parameter.options?.some((option) => JSON.stringify(option) === json) ?? true;
  return isOffered && !problemWith(parameter, json) ? json : "";
}

function problemWith({ kind, isRequired }: Parameter, json: string): string | undefined {
  if (!json) return isRequired ? "is required." : undefined;
  const value = exactJsonIn(json);
  if (kind === "number" && typeof value !== "number" && !isRawNumber(value))
    return "must be a number, such as 3 or 2.5.";
  return value === undefined ? "must be JSON, with text in double quotes." : undefined;
}
