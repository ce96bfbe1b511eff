import type { VNode } from "preact";
import {
  type Guardrail,
  patternEntities,
  severities,
  usualEntities,
  type ValidatorName,
  validatorNames,
  validators,
} from "../../api/guardrail.ts";
import { fromRecord, type GuardrailRecord, toRecord } from "../../api/guardrail-record.ts";
import { guardrailRoutes } from "../../api/routes/guardrails.ts";
import type { Server } from "../../api/server.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { mergeEdits } from "../forms/edits.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { Checklist, type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { capitalized } from "../ui/format.ts";
import { toast } from "../ui/toasts.ts";

export const hubValidators = validatorNames.filter((name) => validators[name].only !== "tenant");

const actions: Option[] = [
  ["redact", "Redact: replace what is found"],
  ["block", "Block: refuse the call, or withhold its result"],
  ["log", "Log: let it pass, and note it in the call log"],
];

interface Props {
  server: Server;
  edited?: Guardrail;
  /** The validators that the server has no guardrail of. */
  unused: ValidatorName[];
  onClose(): void;
}

type Draft = Required<Pick<Guardrail, "validator" | "action" | "entities" | "url" | "reason" | "severity">>;

function draftOf(guardrail: Guardrail): Draft {
  const { validator, action, entities = usualEntities, url = "", reason = "", severity = "info" } = guardrail;
  return { validator, action, entities, url, reason, severity };
}

export function GuardrailForm({ server: { folderKey, slug }, edited, unused, onClose }: Props): VNode {
  const form = useForm(draftOf(edited ?? { validator: unused[0] as ValidatorName, action: "redact" }));
  const { validator, action, entities } = form.values;
  const save = async (mine: Draft): Promise<void> => {
    if (!edited) return store(mine);
    const records = await send(guardrailRoutes.list, { folderKey, params: { slug } });
    // Not by id, since each change gives it a new one.
    const stored = records.find((record) => fromRecord(record)?.validator === edited.validator);
    if (!stored) throw new Failure("not_found", "Someone has removed this guardrail meanwhile.");
    const merged = await mergeEdits(form.initial, mine, draftOf(fromRecord(stored) as Guardrail));
    if (merged) await store(merged, stored);
  };
  const store = async (draft: Draft, stored?: GuardrailRecord): Promise<void> => {
    const { validator, action, entities, url, reason, severity } = draft;
    const body = toRecord(
      {
        validator,
        action,
        entities: validator === "pii-detection" ? entities : undefined,
        url: validator === "webhook" ? url : undefined,
        reason: action === "block" ? reason.trim() : undefined,
        severity: action === "log" ? severity : undefined,
      },
      stored,
    );
    if (stored) await send(guardrailRoutes.replace, { folderKey, params: { slug, id: stored.id }, body });
    else await send(guardrailRoutes.create, { folderKey, params: { slug }, body });
    toast(`${edited ? "Saved" : "Added"} ${body.name}`);
    onClose();
  };
  const [title, verb] = edited ? [`Edit ${validators[validator].title}`, "Save"] : ["Add guardrail", "Add"];
  return (
    <FormModal shape="dialog" title={title} verb={verb} form={form} onSubmit={save} onClose={onClose}>
      {!edited && (
        <SelectField
          name="validator"
          label="Validator"
          options={unused.map((name) => [name, validators[name].title])}
        />
      )}
      <SelectField name="action" label="Action" options={actions} />
      {action === "block" && <TextField name="reason" label="Reason" hint="What the caller is told." />}
      {action === "log" && (
        <SelectField
          name="severity"
          label="Severity"
          options={severities.map((level) => [level, capitalized(level)])}
        />
      )}
      {validator === "webhook" && (
        <TextField
          name="url"
          label="URL"
          kind="code"
          hint="Your checker. While it is down, calls are blocked."
          isRequired
        />
      )}
      {validator === "pii-detection" && (
        <Checklist
          name="entities"
          label="Look for"
          choices={patternEntities.map((value) => ({ value, title: wordsOf(value) }))}
          chosen={entities}
          onChange={(chosen) => form.set({ entities: chosen })}
        />
      )}
    </FormModal>
  );
}

/** `USSocialSecurityNumber` as "US social security number". */
export function wordsOf(entity: string): string {
  return entity.replace("Usuk", "US or UK").replace(/(?!^)[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`);
}
