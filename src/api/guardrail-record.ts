// UiPath's form of a guardrail, which a hub speaks too. Its settings are JSON in a string.

import * as v from "valibot";
import { jsonIn } from "../formats/json.ts";
import { type Guardrail, validatorNames, validators } from "./guardrail.ts";
import { fields, jsonText, text } from "./schema.ts";

export const newGuardrailRecord = fields({
  name: text(1, 200),
  guardrailType: v.literal("builtInValidator"),
  actionType: v.string(),
  isEnabled: v.optional(v.boolean(), true),
  configuration: jsonText,
  selector: v.optional(v.looseObject({ scopes: v.array(v.string()) }), { scopes: ["Server"] }),
});

type NewRecord = v.InferOutput<typeof newGuardrailRecord>;

/** A tenant may also hold other types of guardrail, made in its own console. */
export type GuardrailRecord = Omit<NewRecord, "guardrailType"> & {
  id: string;
  guardrailType: string;
  createdAt?: string;
};

/** Each setting's id and type among the `validatorParameters`. */
const parameters = {
  entities: ["entities", "enum-list"],
  entityThresholds: ["entityThresholds", "map-enum"],
  instructions: ["guardrailText", "text"],
  model: ["model", "enum"],
  positiveExamples: ["positiveExamples", "text-list"],
  negativeExamples: ["negativeExamples", "text-list"],
  threshold: ["threshold", "number"],
  url: ["url", "text"],
} as const;

const configuration = v.object({
  validatorType: v.string(),
  validatorParameters: v.nullish(v.array(v.looseObject({ id: v.string(), value: v.unknown() })), []),
  actionConfig: v.nullish(v.object({ reason: v.nullish(v.string()), severityLevel: v.nullish(v.string()) }), {}),
});

/** Keeps the name, the state and any unknown parameters of the record that it `replaces`. */
export function toRecord(guardrail: Guardrail, replaces?: GuardrailRecord): NewRecord {
  const { validator, action, reason, severity } = guardrail;
  const known = Object.entries(parameters).flatMap(([field, [id, $parameterType]]) => {
    const value = guardrail[field as keyof Guardrail];
    return value === undefined ? [] : [{ $parameterType, id, value }];
  });
  const unknown = (replaces && configurationOf(replaces)?.validatorParameters)?.filter(({ id }) => !fieldOf(id)) ?? [];
  return {
    name: replaces?.name ?? validators[validator].title,
    guardrailType: "builtInValidator",
    actionType: action,
    isEnabled: replaces?.isEnabled ?? true,
    configuration: JSON.stringify({
      validatorType: validator.replaceAll("-", "_"),
      validatorParameters: [...known, ...unknown],
      actionConfig: { reason, severityLevel: severity?.replace(/^./, (first) => first.toUpperCase()) },
    }),
    selector: { scopes: ["Server"] },
  };
}

/** Undefined unless it is one of the known validators, for the whole server. Its settings are not checked. */
export function fromRecord(record: Omit<GuardrailRecord, "id">): Guardrail | undefined {
  const { validatorType, validatorParameters = [], actionConfig } = configurationOf(record) ?? {};
  const validator = validatorNames.find((name) => name.replaceAll("-", "_") === validatorType);
  if (!validator || scopeOf(record) !== "server") return undefined;
  const settings = validatorParameters.flatMap(({ id, value }) =>
    fieldOf(id) ? [[fieldOf(id), value ?? undefined]] : [],
  );
  return {
    validator,
    action: record.actionType.toLowerCase(),
    reason: actionConfig?.reason || undefined,
    severity: actionConfig?.severityLevel?.toLowerCase(),
    ...Object.fromEntries(settings),
  };
}

export function scopeOf({ selector }: Pick<GuardrailRecord, "selector">): string {
  return selector?.scopes?.join(",").toLowerCase() || "server";
}

function configurationOf(record: { configuration: string }): v.InferOutput<typeof configuration> | undefined {
  const parsed = v.safeParse(configuration, jsonIn(record.configuration));
  return parsed.success ? parsed.output : undefined;
}

function fieldOf(id: string): string | undefined {
  return Object.entries(parameters).find(([, [known]]) => known === id)?.[0];
}
