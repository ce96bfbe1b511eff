// Clients refuse a whole list if one item is malformed. In a toolset, that would hide every other server's tools too.
// So an item is repaired where that is harmless, and otherwise left out.

import * as v from "valibot";
import { isRecord } from "../../../formats/json.ts";
import type { Json } from "../../../mcp/json.ts";

const text = v.optional(v.string());
const flag = v.optional(v.boolean());
const object = v.custom(isRecord);
const named = {
  name: v.string(),
  title: text,
  description: text,
  icons: v.optional(v.array(v.object({ src: v.string() }))),
  _meta: v.optional(object),
};
const objectSchema = v.object({
  type: v.literal("object"),
  properties: v.optional(v.record(v.string(), object)),
  required: v.optional(v.array(v.string())),
});
const hints = v.object({
  title: text,
  readOnlyHint: flag,
  destructiveHint: flag,
  idempotentHint: flag,
  openWorldHint: flag,
});

const tool = v.object({ ...named, inputSchema: objectSchema, annotations: v.optional(hints) });
const promptArgument = v.object({ name: v.string(), description: text, required: flag });
const catalogItem = v.object({ ...named, mimeType: text, arguments: v.optional(v.array(promptArgument)) });

export function listableTool(given: Json): Json | undefined {
  const plain = withoutNulls(given);
  const [input, output] = [plain.get("inputSchema"), plain.get("outputSchema")];
  const mended = plain.with({
    inputSchema: input?.isObject ? mendedSchema(input) : undefined,
    outputSchema: output && isUsable(output) ? output : undefined,
  });
  return v.is(tool, JSON.parse(mended.text)) ? mended : undefined;
}

/** A prompt, a resource or a template. */
export function listableItem(given: Json): Json | undefined {
  const mended = withoutNulls(given);
  return v.is(catalogItem, JSON.parse(mended.text)) ? mended : undefined;
}

function withoutNulls(item: Json): Json {
  const nulls = [...item.members].filter(([, value]) => value.text === "null");
  return nulls.length > 0 ? item.with(Object.fromEntries(nulls.map(([key]) => [key, undefined]))) : item;
}

/** Arguments are always an object, and the schema `true` means the same as `{}`. */
function mendedSchema(given: Json): Json {
  const schema = withoutNulls(given);
  const properties = schema.get("properties");
  const open = [...(properties?.members ?? [])].filter(([, value]) => value.isTrue);
  if (schema.get("type") && open.length === 0) return schema;
  return schema.with({
    type: schema.get("type") ?? "object",
    properties: properties?.with(Object.fromEntries(open.map(([key]) => [key, {}]))),
  });
}

/** The SDK's client compiles each output schema as it lists, and fails on a reference that leads nowhere. */
function isUsable(schema: Json): boolean {
  if (schema.get("type")?.string === "object" && !v.is(objectSchema, JSON.parse(schema.text))) return false;
  const resolves = (reference: string): boolean => {
    const [root, ...keys] = reference.split("/");
    return root === "#" && !!keys.reduce<Json | undefined>((parent, key) => parent?.get(key), schema);
  };
  return (
    schema.isObject && schema.text.matchAll(/"\$ref":"([^"]*)"/g).every(([, reference = ""]) => resolves(reference))
  );
}
