import { orNull, type Schema, typesOf } from "./keywords.ts";
import { baseMediaType } from "./media-types.ts";

export const jsonPatch = "application/json-patch+json";

/**
 * The patch formats that take an object, best first. A strategic merge, which is kubectl's default, keeps the items of
 * a list that the patch does not name. JSON is also YAML, so it serves for an apply.
 */
export const objectPatches = [
  "application/strategic-merge-patch+json",
  "application/merge-patch+json",
  "application/apply-patch+yaml",
];

const operations: Schema = {
  type: "array",
  description: 'A JSON Patch, such as [{"op": "replace", "path": "/a/b", "value": 1}].',
  items: { type: "object", required: ["op", "path"] },
};

/** What a JSON body takes as a patch, where the document's schema describes something else. */
export function asPatch(
  schema: Schema,
  chosen: string,
  offered: string[],
): { schema: Schema; mediaTypes?: string[] } | undefined {
  const among = (types: string[]): string[] => offered.filter((type) => types.includes(baseMediaType(type)));
  const [lists, objects] = [among([jsonPatch]), among(objectPatches)];
  // ASP.NET describes its JsonPatchDocument class, and reads a bare list.
  if (schema.properties?.operations && schema.properties.contractResolver) return { schema: operations };
  if (!lists.includes(chosen) && !objects.includes(chosen)) return undefined;

  // Kubernetes gives every format the one schema `{type: object}`.
  const isOpaque = !schema.properties && !schema.anyOf && !typesOf(schema).includes("array");
  if (!isOpaque) return objects.includes(chosen) ? { schema: asMergePatch(schema) } : undefined;
  const fields: Schema = { type: "object", description: "The fields to change; null removes one." };
  if (objects.length === 0) return { schema: { anyOf: [operations, { type: "object" }] } };
  const mediaTypes = [...objects, ...lists];
  return {
    schema: lists.length > 0 ? { anyOf: [fields, operations] } : fields,
    mediaTypes: mediaTypes.length > 1 ? mediaTypes : undefined,
  };
}

/** Documents reuse the resource's schema, but in a merge patch any field may be left out, or be null to remove it. */
function asMergePatch({ required: _, ...schema }: Schema): Schema {
  if (!schema.properties) return schema;
  const fields = Object.entries(schema.properties).map(([name, field]) => [name, orNull(asMergePatch(field))]);
  return { ...schema, properties: Object.fromEntries(fields) };
}
