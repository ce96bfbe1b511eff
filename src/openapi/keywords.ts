import { isTrue, listOf, type Node, numberOf, scalarOf, shorten, textOf, textsOf } from "./tree.ts";

/** JSON Schema 2020-12, in the subset that every client takes. */
export interface Schema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  enum?: unknown[];
  [keyword: string]: unknown;
}

const types = new Set(["string", "number", "integer", "boolean", "array", "object", "null"]);
const counts = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
const maxDescription = 1000;
const maxEnum = 300;
const maxSample = 200;

/** The keywords of one schema that hold no other schema. One that is malformed is left out, which only loosens it. */
export function plainKeywords(node: Node, withDescriptions: boolean): Schema {
  const schema: Schema = { ...typeOf(node), ...boundsOf(node) };
  const description = (textOf(node.description) ?? textOf(node.title))?.trim();
  if (withDescriptions && description) schema.description = shorten(description, maxDescription);

  const values = "const" in node ? [node.const] : listOf(node.enum);
  if (values.length > 0 && values.length <= maxEnum && values.every(isExact)) {
    // Unquoted in YAML, a string such as 1 or true has lost its type.
    schema.enum = [
      ...new Set(
        schema.type === "string"
          ? values.map((value) => (typeof value === "object" ? value : scalarOf(value)))
          : values,
      ),
    ];
  }
  if (node.type === "file" || (textOf(node.contentMediaType) && !node.contentEncoding)) schema.format = "binary";
  else if (textOf(node.format)) schema.format = node.format;
  if (textOf(node.contentEncoding)) schema.contentEncoding = node.contentEncoding;
  if (isPattern(node.pattern)) schema.pattern = node.pattern;
  if (isTrue(node.uniqueItems)) schema.uniqueItems = true;
  if (isTrue(node.deprecated)) schema.deprecated = true;
  if (isTrue(node.readOnly)) schema.readOnly = true;
  if (textsOf(node.required).length > 0) schema.required = [...new Set(textsOf(node.required))];

  const example = node.example ?? listOf(node.examples)[0];
  if (isSample(node.default)) schema.default = node.default;
  if (withDescriptions && isSample(example)) schema.examples = [example];
  return schema;
}

export function typesOf({ type }: Schema): string[] {
  return type === undefined ? [] : [type].flat();
}

/** Whether a schema lets a value be a string. */
export function allowsText(schema: Schema): boolean {
  if (schema.type !== undefined) return typesOf(schema).includes("string");
  return schema.anyOf?.some(allowsText) ?? schema.enum?.some((value) => typeof value === "string") ?? true;
}

/** The 3.1 form of `nullable: true`. */
export function orNull(schema: Schema): Schema {
  return {
    ...schema,
    ...(schema.type && { type: [...new Set([...typesOf(schema), "null"])] }),
    ...(schema.enum && { enum: [...new Set([...schema.enum, null])] }),
    ...(schema.anyOf && { anyOf: [...schema.anyOf, { type: "null" }] }),
  };
}

function typeOf(node: Node): Schema {
  const declared = textsOf([node.type].flat()).map((type) => (type === "file" ? "string" : type.toLowerCase()));
  const known = [...new Set(declared)].filter((type) => types.has(type));
  if (known.length > 0) return { type: known.length === 1 ? known[0] : known };
  if (node.properties) return { type: "object" };
  return node.items ? { type: "array" } : {};
}

function boundsOf(node: Node): Schema {
  const bounds: Schema = {};
  for (const [inclusive, exclusive] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    // Before 3.1 the exclusive keyword is a boolean that modifies the inclusive one.
    const isExclusive = isTrue(node[exclusive]);
    bounds[inclusive] = isExclusive ? undefined : numberOf(node[inclusive]);
    bounds[exclusive] = numberOf(node[isExclusive ? inclusive : exclusive]);
  }
  for (const keyword of counts) {
    const count = numberOf(node[keyword]) ?? -1;
    if (Number.isSafeInteger(count) && count >= 0) bounds[keyword] = count;
  }
  const step = numberOf(node.multipleOf) ?? 0;
  if (step > 0) bounds.multipleOf = step;
  return Object.fromEntries(Object.entries(bounds).filter(([, bound]) => bound !== undefined));
}

/** Parsing has rounded an integer beyond 2^53, and a model would send the rounded one. */
function isExact(value: unknown): boolean {
  return typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

function isSample(value: unknown): boolean {
  return value !== undefined && value !== null && isExact(value) && JSON.stringify(value).length <= maxSample;
}

/** Documents carry patterns from Java and .NET, and JavaScript literals with their slashes. */
function isPattern(pattern: unknown): boolean {
  if (typeof pattern !== "string" || /^\/.*\/[a-z]*$/.test(pattern)) return false;
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}
