import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import { Json } from "../../mcp/json.ts";

const fits: Record<string, (value: Json) => boolean> = {
  integer: (value) => Number.isInteger(value.number),
  number: (value) => value.number !== undefined,
  boolean: (value) => value.text === "true" || value.text === "false",
  null: (value) => value.text === "null",
  array: (value) => value.isArray,
  object: (value) => value.isObject,
};

export function splitPairs(words: string[]): Map<string, string> {
  const pairs = new Map<string, string>();
  for (const [index, word] of words.entries()) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const instructions = 'Write each argument once, as name=value. A list is JSON: \'tags=["a","b"]\'.';
    if (!name) throw new Failure("invalid_argument", `Argument ${index + 1} is not name=value.`, { instructions });
    if (pairs.has(name)) throw new Failure("invalid_argument", `'${name}' is given twice.`, { instructions });
    pairs.set(name, value);
  }
  return pairs;
}

/** Gives each value the type that the tool's schema names. Where that allows text, the value stays text. */
export function typedArguments(pairs: Map<string, string>, schema: Json = Json.empty): Json {
  const properties = schema.get("properties") ?? Json.empty;
  const extra = schema.get("additionalProperties");
  const entries = [...pairs].map(([name, text]) => {
    const property = properties.get(name);
    // Servers tend to drop what they do not know, so a mistyped name would run the tool without it.
    const isClosed = extra ? extra.text === "false" : properties.members.size > 0 && !schema.get("patternProperties");
    if (!property && isClosed) throw unknownArgument(name, [...properties.members.keys()]);
    return [name, typed(name, text, typesOf(property ?? extra ?? Json.empty, schema))];
  });
  return Json.of(Object.fromEntries(entries));
}

function typed(name: string, text: string, types: string[]): Json {
  if (types.includes("string")) return Json.of(text);
  const value = literal(text);
  if (types.length === 0) return value ?? Json.of(text);
  if (value && types.some((type) => fits[type]?.(value))) return value;
  throw new Failure("invalid_argument", `'${name}' must be of type ${[...new Set(types)].join(" or ")}.`, {
    instructions: 'Write it as in JSON, such as 3, true, [1,2] or {"a":1}, quoted for the shell.',
  });
}

function typesOf(schema: Json, root: Json, depth = 0): string[] {
  const type = schema.get("type");
  if (type) return (type.isArray ? type.items : [type]).flatMap((name) => name.string ?? []);
  const values = schema.get("enum")?.items ?? [schema.get("const") ?? []].flat();
  if (values.length > 0)
    return values.map((value) => Object.keys(fits).find((name) => fits[name]?.(value)) ?? "string");
  const path = schema.get("$ref")?.string?.split("/").slice(1);
  const referred = path?.reduce<Json | undefined>((parent, key) => parent?.get(key), root) ?? [];
  const branches = ["anyOf", "oneOf", "allOf"].flatMap((keyword) => schema.get(keyword)?.items ?? []);
  return depth < 4 ? branches.concat(referred).flatMap((branch) => typesOf(branch, root, depth + 1)) : [];
}

function literal(text: string): Json | undefined {
  try {
    return Json.parse(text);
  } catch {
    return undefined;
  }
}

function unknownArgument(name: string, known: string[]): Failure {
  return new Failure("invalid_argument", `The tool has no argument '${name}'.${didYouMean(name, known)}`, {
    instructions: `It takes ${known.join(", ") || "none"}. What is given with --args is sent unchecked.`,
  });
}
