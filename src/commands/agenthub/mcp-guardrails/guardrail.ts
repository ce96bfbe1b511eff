import type { Flags, FlagValues } from "../../../api/flags.ts";
import { entityNamed, type Guardrail, guardrailActions, severities, validatorNames } from "../../../api/guardrail.ts";
import { scopeOf } from "../../../api/guardrail-record.ts";
import { nameFlags } from "../../../cli/input.ts";
import type { Client } from "../../../client/client.ts";
import { completeGuardrail, type FoundGuardrail } from "../../../client/servers/guardrails.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import type { Log } from "../../../diagnostics/log.ts";
import { withoutNulls } from "../../../formats/json.ts";
import { folderFlags } from "../../scope/folder.ts";
import { mcpFlag } from "../mcp-tools/choose.ts";

export const guardrailFlags = {
  ...mcpFlag,
  validator: { type: "enum", required: true, options: validatorNames, description: "What checks the calls" },
  ...folderFlags,
} as const satisfies Flags;

export const settingFlags = {
  action: { type: "enum", options: guardrailActions, description: "What to do with a match; redact needs a hub" },
  reason: { type: "string", valueHint: "text", description: "For block: what the caller is told" },
  severity: { type: "enum", options: severities, description: "For log: the level of the log's line" },
  entity: {
    type: "string",
    multiple: true,
    field: "entities",
    valueHint: "name",
    description: "What to look for, such as Email; commas separate several",
  },
  url: { type: "string", valueHint: "url", description: "For webhook: your checker" },
  "entity-threshold": {
    type: "string",
    multiple: true,
    field: "entityThresholds",
    valueHint: "name=n",
    description: "How sure a tenant must be of an entity",
  },
  threshold: {
    type: "string",
    valueHint: "n",
    description: "For prompt-injection, 0 to 1; for llm-as-judge, 0, 2, 4 or 6",
  },
  instructions: { type: "string", valueHint: "text", description: "For llm-as-judge: what to check" },
  model: { type: "string", valueHint: "name", description: "For llm-as-judge: one from 'guardrail-models list'" },
  "positive-example": {
    type: "string",
    multiple: true,
    field: "positiveExamples",
    valueHint: "text",
    description: "For llm-as-judge: text that passes",
  },
  "negative-example": {
    type: "string",
    multiple: true,
    field: "negativeExamples",
    valueHint: "text",
    description: "For llm-as-judge: text that does not",
  },
} as const satisfies Flags;

type SettingArgs = FlagValues<typeof settingFlags & Pick<typeof guardrailFlags, "validator">>;

/** The `old` settings, or else the defaults, with those that the flags give. */
export function guardrailFrom(args: SettingArgs, client: Client, log: Log, old?: Guardrail): Guardrail {
  if (args["entity-threshold"] && client.target === "hub") {
    log.warn("A hub keeps --entity-threshold but does not use it: a pattern matches or it does not.");
  }
  try {
    const given = settingsGiven(args);
    return completeGuardrail(client, old ? merged(old, given) : { validator: args.validator, ...given });
  } catch (error) {
    throw nameFlags(error, { ...guardrailFlags, ...settingFlags });
  }
}

/** Drops the old settings that belong to an action or an entity that is no longer chosen. */
function merged(old: Guardrail, given: Partial<Guardrail>): Partial<Guardrail> {
  const { action = old.action, entities = old.entities } = given;
  const kept = Object.entries(old.entityThresholds ?? {}).filter(([name]) => entities?.includes(name));
  return {
    ...old,
    reason: action === "block" ? old.reason : undefined,
    severity: action === "log" ? old.severity : undefined,
    ...given,
    entityThresholds: entities && { ...Object.fromEntries(kept), ...given.entityThresholds },
  };
}

function settingsGiven(args: SettingArgs): Partial<Guardrail> {
  const { validator, action, reason, severity, url, instructions, model, threshold } = args;
  const thresholds = args["entity-threshold"]?.map((pair) => {
    const [name = "", value] = pair.split("=");
    return [entityNamed(validator, name.trim(), "entityThresholds"), numberIn("entityThresholds", value)];
  });
  return withoutNulls({
    action,
    reason,
    severity,
    url,
    instructions,
    model,
    entities: args.entity
      ?.flatMap((list) => list.split(","))
      .flatMap((name) => (name.trim() ? entityNamed(validator, name.trim()) : [])),
    entityThresholds: thresholds && Object.fromEntries(thresholds),
    threshold: threshold === undefined ? undefined : numberIn("threshold", threshold),
    positiveExamples: args["positive-example"],
    negativeExamples: args["negative-example"],
  });
}

/** A guardrail as UiPath's CLI prints it. */
export function toRow({ record, settings }: FoundGuardrail): Record<string, unknown> {
  const { validator, ...rest } = settings ?? {};
  return {
    validator,
    action: record.actionType,
    enabled: record.isEnabled,
    scope: scopeOf(record),
    ...(settings ? { settings: rest } : { configuration: record.configuration }),
    id: record.id,
    name: record.name,
    createdAt: record.createdAt,
    managed: !!settings,
  };
}

function numberIn(field: string, written = ""): number {
  if (written.trim() && Number.isFinite(Number(written))) return Number(written);
  throw invalidField(
    field,
    field === "threshold" ? "must be a number." : "must be a name and a number, as in Email=0.8.",
  );
}
