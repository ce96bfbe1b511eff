import type { ToolDefinition } from "../src/mcp/tools.ts";
import type { Schema } from "../src/openapi/keywords.ts";

const maxSchemaLength = 64_000;

/** Why Claude, Cursor or VS Code would refuse or cut these tools; empty if none would. */
export function clientObjections(tools: ToolDefinition[]): string[] {
  const namesakes = Map.groupBy(tools, ({ name }) => name);
  return tools.flatMap(({ name, description = "", inputSchema }) => {
    const root: Schema = inputSchema;
    const parts = partsOf(root);
    const rules = {
      "its name is not 1 to 48 letters, digits, _ or -": /^[\w-]{1,48}$/.test(name),
      "its name is not unique": namesakes.get(name)?.length === 1,
      "its description is not 1 to 2,048 characters": description.length > 0 && description.length <= 2048,
      "its schema is not a plain object": root.type === "object" && !(root.anyOf || root.oneOf || root.allOf),
      "its schema is too large": JSON.stringify(root).length <= maxSchemaLength,
      "an argument's name is not allowed": Object.keys(root.properties ?? {}).every((key) =>
        /^[\w.-]{1,64}$/.test(key),
      ),
      "an array has no items": parts.every((part) => ![part.type].flat().includes("array") || part.items),
      "its schema has a reference": parts.every((part) => !part.$ref),
      "its schema has keywords of OpenAPI's own": parts.every(
        (part) => !("nullable" in part) && part.exclusiveMinimum !== true && part.exclusiveMaximum !== true,
      ),
    };
    return Object.entries(rules).flatMap(([objection, holds]) => (holds ? [] : [`${name}: ${objection}`]));
  });
}

function partsOf(schema: Schema): Schema[] {
  const { properties = {}, items, anyOf = [], additionalProperties } = schema;
  const children = [...Object.values(properties), items, ...anyOf, additionalProperties];
  return [schema, ...children.filter((child) => typeof child === "object").flatMap(partsOf)];
}
