import type { Body } from "./bodies.ts";
import { type Schema, typesOf } from "./keywords.ts";
import { baseMediaType } from "./media-types.ts";
import { argumentName, isArgumentName, uniqueName } from "./names.ts";
import { defaultOf, type Parameter } from "./parameters.ts";
import { jsonPatch } from "./patches.ts";
import type { BodyPlan, FieldPlan, ParameterPlan, Plan } from "./plan.ts";
import { shorten } from "./tree.ts";

interface Inputs extends Pick<Plan, "parameters" | "body"> {
  inputSchema: Schema;
}

type Converted = Parameter & { schema: Schema };

/** Lays parameters and body out as one flat object of arguments, and records where each goes. */
export function inputsOf(parameters: Converted[], body: Body | undefined): Inputs {
  const properties: Record<string, Schema> = {};
  const required: string[] = [];
  const taken = new Set<string>();
  const add = (wanted: string, schema: Schema, isRequired: boolean): string => {
    const argument = uniqueName(wanted, taken);
    properties[argument] = schema;
    if (isRequired) required.push(argument);
    return argument;
  };

  const planParameter = (parameter: Converted): ParameterPlan => {
    const { name, in: place, style, explode, schema } = parameter;
    const byDefault = defaultOf(parameter, schema);
    const wanted = argumentName(taken.has(argumentName(name)) ? `${place}_${argumentName(name)}` : name);
    const argument = add(
      wanted,
      described(schema, parameter.description),
      parameter.required && byDefault === undefined,
    );
    return {
      argument,
      name,
      in: place,
      style,
      explode,
      ...(parameter.allowReserved && { allowReserved: true }),
      ...(byDefault !== undefined && { default: byDefault }),
    };
  };

  const planChoice = (mediaTypes: string[], usual: string): BodyPlan["choice"] => {
    const forList = mediaTypes.find((type) => baseMediaType(type) === jsonPatch);
    const description = `The patch's format. By default ${usual}${forList ? `, or ${forList} for a list` : ""}.`;
    return { argument: add("contentType", { type: "string", enum: mediaTypes, description }, false), forList };
  };

  const planBody = ({ schema, description, mediaTypes, ...plan }: Body): BodyPlan => {
    if (!canSpread(schema, taken)) {
      const wanted = taken.has("body") ? "requestBody" : "body";
      const from = add(wanted, described(schema, description), plan.required);
      return { ...plan, from, ...(mediaTypes && { choice: planChoice(mediaTypes, plan.mediaType) }) };
    }
    const fields = validNamesFirst(Object.entries(schema.properties ?? {}), ([name]) => name);
    const from = fields.map(([name, field]): FieldPlan => {
      const needed = schema.required?.includes(name) ?? false;
      const note = needed && !plan.required ? "Required, unless the whole body is left out." : undefined;
      const argument = add(argumentName(name), described(field, note), needed && plan.required);
      return { argument, name, ...(needed && { required: true }) };
    });
    return { ...plan, from };
  };

  return {
    parameters: validNamesFirst(parameters, ({ name }) => name).map(planParameter),
    body: body && planBody(body),
    inputSchema: { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false },
  };
}

/** Whether each field of a body can be a top-level argument, with no name clash and nothing lost. */
function canSpread(schema: Schema, taken: Set<string>): boolean {
  const names = Object.keys(schema.properties ?? {});
  return (
    typesOf(schema).includes("object") &&
    names.length > 0 &&
    !schema.anyOf &&
    !schema.additionalProperties &&
    !names.some((name) => taken.has(argumentName(name))) &&
    (schema.required ?? []).every((name) => names.includes(name))
  );
}

/** So that `filter` keeps its name beside `$filter`. */
function validNamesFirst<Item>(items: Item[], nameOf: (item: Item) => string): Item[] {
  return items.toSorted((a, b) => Number(isArgumentName(nameOf(b))) - Number(isArgumentName(nameOf(a))));
}

function described(schema: Schema, description: string | undefined): Schema {
  const own = shorten(description?.trim() ?? "", 1000);
  if (!own || schema.description?.includes(own)) return schema;
  return { ...schema, description: schema.description ? `${own}\n${schema.description}` : own };
}
