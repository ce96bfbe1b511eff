import * as v from "valibot";
import { invalidField } from "../diagnostics/failure.ts";
import { didYouMean } from "../diagnostics/spelling.ts";
import { fields, httpUrl, text } from "./schema.ts";

/** The personal data that a hub can find, by a pattern or a checksum. */
export const patternEntities = [
  "Email",
  "PhoneNumber",
  "CreditCardNumber",
  "InternationalBankingAccountNumber",
  "USSocialSecurityNumber",
  "USIndividualTaxpayerIdentification",
  "SwiftCode",
  "ABARoutingNumber",
  "USBankAccountNumber",
  "USDriversLicenseNumber",
  "UKDriversLicenseNumber",
  "UKUniqueTaxpayerNumber",
  "UsukPassportNumber",
  "IPAddress",
  "URL",
] as const;

export type PatternEntity = (typeof patternEntities)[number];

/** Those that a hub looks for unless it is given others. */
export const usualEntities: string[] = patternEntities.slice(0, 5);

interface Validator {
  title: string;
  /** Where it runs, if not on both. */
  only?: "hub" | "tenant";
  settings: (keyof Guardrail)[];
  required?: (keyof Guardrail)[];
  entities?: readonly string[];
  /** Whether a threshold is 0, 2, 4 or 6, and not a number from 0 to 1. */
  hasLevels?: true;
}

export const validatorNames = [
  "pii-detection",
  "secrets",
  "webhook",
  "harmful-content",
  "prompt-injection",
  "llm-as-judge",
] as const;

export type ValidatorName = (typeof validatorNames)[number];

export const validators: Record<ValidatorName, Validator> = {
  "pii-detection": {
    title: "PII Detection",
    settings: ["entities", "entityThresholds"],
    entities: [...patternEntities, "Person", "Address", "Date"],
  },
  secrets: { title: "Secrets", only: "hub", settings: [] },
  webhook: { title: "Webhook", only: "hub", settings: ["url"], required: ["url"] },
  "harmful-content": {
    title: "Harmful Content",
    only: "tenant",
    settings: ["entities", "entityThresholds"],
    entities: ["Hate", "SelfHarm", "Sexual", "Violence"],
    hasLevels: true,
  },
  "prompt-injection": { title: "Prompt Injection", only: "tenant", settings: ["threshold"] },
  "llm-as-judge": {
    title: "LLM as Judge",
    only: "tenant",
    settings: ["instructions", "model", "positiveExamples", "negativeExamples", "threshold"],
    required: ["instructions", "model"],
    hasLevels: true,
  },
};

export const guardrailActions = ["log", "block", "redact"] as const;
export const severities = ["info", "warning", "error"] as const;

const examples = v.optional(v.pipe(v.array(text(1, 4000)), v.maxLength(3, "can be given at most 3 times.")));

export const guardrail = fields({
  validator: v.picklist(validatorNames),
  action: v.picklist(guardrailActions),
  reason: v.optional(text(1, 500)),
  severity: v.optional(v.picklist(severities)),
  entities: v.optional(v.pipe(v.array(text(1, 100)), v.minLength(1, "must name at least one."))),
  entityThresholds: v.optional(v.record(v.string(), v.number())),
  threshold: v.optional(v.number()),
  instructions: v.optional(text(1, 4000)),
  model: v.optional(text(1, 200)),
  positiveExamples: examples,
  negativeExamples: examples,
  url: v.optional(httpUrl),
});

export type Guardrail = v.InferOutput<typeof guardrail>;

/** Checks that the settings suit the validator and the action, and spells entities as UiPath does. */
export function checkedGuardrail(given: Guardrail): Guardrail {
  const { validator, action, entities, entityThresholds, threshold } = given;
  const { settings, required = [], hasLevels } = validators[validator];
  if (given.reason && action !== "block") throw invalidField("reason", "is only for the action block.");
  if (given.severity && action !== "log") throw invalidField("severity", "is only for the action log.");
  for (const field of Object.values(validators).flatMap((other) => other.settings)) {
    const isGiven = given[field] !== undefined;
    if (isGiven && !settings.includes(field)) throw invalidField(field, `is not a setting of ${validator}.`);
    if (!isGiven && required.includes(field)) throw invalidField(field, `is required for ${validator}.`);
  }
  const inRange = (field: string, value: number): number => {
    if (hasLevels ? [0, 2, 4, 6].includes(value) : value >= 0 && value <= 1) return value;
    throw invalidField(field, hasLevels ? "must be 0, 2, 4 or 6." : "must be from 0 to 1.");
  };
  if (threshold !== undefined) inRange("threshold", threshold);
  const chosen = entities && [...new Set(entities.map((name) => entityNamed(validator, name)))];
  const thresholds = Object.entries(entityThresholds ?? {}).map(([name, value]) => {
    const entity = entityNamed(validator, name, "entityThresholds");
    if (chosen?.includes(entity) === false) throw invalidField("entityThresholds", `${entity} is not selected.`);
    return [entity, inRange("entityThresholds", value)];
  });
  return {
    ...given,
    entities: chosen,
    entityThresholds: thresholds.length ? Object.fromEntries(thresholds) : undefined,
  };
}

export function entityNamed(validator: ValidatorName, name: string, field = "entities"): string {
  const known = validators[validator].entities;
  if (!known) throw invalidField(field, `is not a setting of ${validator}.`);
  const entity = known.find((one) => one.toLowerCase() === name.toLowerCase());
  if (entity) return entity;
  throw invalidField(field, `there is no entity '${name}'.${didYouMean(name, [...known])}`, `Use ${known.join(", ")}.`);
}

/** Adds a hub's defaults, and refuses what needs a model. */
export function guardrailForHub(given: Guardrail): Guardrail {
  const { validator, action } = given;
  const instead = "Run a checker that has one, and name it with '--validator webhook --url <url>'.";
  const needsModel = (field: string, name: string): Error =>
    invalidField(field, `${name} needs a model, which a hub does not have. Use the validator webhook.`, instead);
  if (validators[validator].only === "tenant") throw needsModel("validator", validator);
  const checked = checkedGuardrail({
    ...given,
    entities: given.entities ?? (validator === "pii-detection" ? usualEntities : undefined),
    severity: given.severity ?? (action === "log" ? "info" : undefined),
  });
  const unfindable = checked.entities?.find((entity) => !patternEntities.includes(entity as PatternEntity));
  if (unfindable) throw needsModel("entities", unfindable);
  return checked;
}
