import { checkSchema } from "../../../mcp/arguments.ts";
import { Json } from "../../../mcp/json.ts";
import type { CallContext } from "../steps/step.ts";
import { markOf } from "./json-text.ts";

/** For a field that must hold an address. No mail can reach it. */
const placeholderEmail = "redacted@redacted.invalid";

/** A redacted result whose structured content fits the tool's schema, as clients demand; or undefined if it cannot. */
export async function fitToOutputSchema(context: CallContext, original: Json, result: Json): Promise<Json | undefined> {
  const [before, after] = [original.get("structuredContent"), result.get("structuredContent")];
  if (!before || !after || before.text === after.text) return result;
  const { tool, binding } = context;
  const tools = await (await context.pooled(binding)).use((upstream) => upstream.tools.known());
  const fits = async (schema: Json, value: Json): Promise<boolean> =>
    (await checkSchema({ schema: schema.text, value: value.text, checksFormats: true }, binding.caller.userId))
      .length === 0;

  const schemas: Json[] = [];
  for (const definition of tool === undefined ? tools.values() : [tools.get(tool)]) {
    const schema = definition?.get("outputSchema");
    // A task's result does not name its tool, so it must go on fitting every schema that it did fit.
    if (schema?.isObject && (tool !== undefined || (await fits(schema, before)))) schemas.push(schema);
  }
  for (const structuredContent of [after, new Json(after.text.replaceAll(markOf("Email"), placeholderEmail))]) {
    const fitting = await Promise.all(schemas.map((schema) => fits(schema, structuredContent)));
    if (fitting.every(Boolean)) return result.with({ structuredContent });
  }
  return undefined;
}
