import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { invalidField } from "../../diagnostics/failure.ts";
import { exactJsonIn, isRecord } from "../../formats/json.ts";
import { useWorkspace } from "../data/workspace.ts";
import { useForm } from "../forms/form.ts";
import { FormElement } from "../forms/form-element.tsx";
import { type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { confirm } from "../ui/confirm.tsx";
import { argumentsJson, fieldName, fieldsOf, type Parameter, parametersOf } from "./parameters.ts";

/** What has been typed into each form, so that it is still there after Escape or a look at another tab. */
const drafts = new Map<string, Record<string, string>>();

interface ArgumentsFormProps {
  /** Tells one tool or process from another. */
  id: string;
  inputSchema: string | null | undefined;
  /** The submit button's label. */
  verb: string;
  /** Gets the arguments as JSON text. */
  onRun(json: string): Promise<void>;
  /** Offered while `onRun` is under way. */
  onStop?(): void;
}

/** Asks for the arguments of a tool or a job, in a field each or as JSON. */
export function ArgumentsForm({ id, inputSchema, verb, onRun, onStop }: ArgumentsFormProps): VNode {
  const parameters = useMemo(() => parametersOf(JSON.parse(inputSchema ?? "{}") ?? {}), [inputSchema]);
  const draftKey = [useWorkspace().me.userId, id, inputSchema].join();
  const form = useForm(drafts.get(draftKey) ?? {});
  drafts.set(draftKey, form.values);
  const isRaw = form.values.input === "json";

  const run = async (typed: Record<string, string>): Promise<void> => {
    const json = isRaw ? typed.arguments?.trim() || "{}" : argumentsJson(parameters, typed);
    if (!isRecord(exactJsonIn(json))) throw invalidField("arguments", "must be a JSON object.");
    await onRun(json);
  };
  const showJson = async (typed: Record<string, string>): Promise<void> => {
    const optional = parameters.map((parameter) => ({ ...parameter, isRequired: false }));
    form.set({ input: "json", arguments: argumentsJson(optional, typed).replace(/^\{\}$/, "") });
  };
  const showForm = async ({ arguments: json = "" }: Record<string, string>): Promise<void> => {
    const { typed, isWhole } = fieldsOf(parameters, json);
    const consequence = "The form has no field for some of it, or it is not a JSON object.";
    if (!isWhole && !(await confirm({ title: "Discard some of this JSON?", consequence, verb: "Discard" }))) return;
    form.set({ ...typed, input: "form" });
  };
  const buttons = (
    <>
      <Button kind="primary" type="submit" icon="play" isBusy={form.isBusy}>
        {verb}
      </Button>
      {form.isBusy && onStop && <Button onClick={onStop}>Stop</Button>}
      <Button kind="quiet" onClick={() => void form.attempt(isRaw ? showForm : showJson)}>
        {isRaw ? "Use the form" : "Write JSON"}
      </Button>
    </>
  );
  return (
    <FormElement form={form} onSubmit={run} buttons={buttons}>
      {isRaw ? (
        <TextField name="arguments" label="Arguments" kind="code" rows={5} placeholder="{}" />
      ) : (
        parameters.map((one, position) => <ParameterField key={one.name} parameter={one} name={fieldName(position)} />)
      )}
    </FormElement>
  );
}

function ParameterField({ parameter, name }: { parameter: Parameter; name: string }): VNode {
  const { kind, typeName, isRequired, description, options } = parameter;
  const field = { name, label: parameter.name, isRequired, hint: description };
  const fallback = parameter.default === undefined ? undefined : `Default: ${shown(parameter.default)}`;
  if (options) {
    const choices = options.map((option): Option => [JSON.stringify(option), shown(option)]);
    return <SelectField {...field} options={[["", fallback ?? "Not set"], ...choices]} />;
  }
  if (kind === "number") return <TextField {...field} placeholder={fallback ?? typeName} />;
  if (kind === "text") return <TextField {...field} rows={1} placeholder={fallback} />;
  return <TextField {...field} kind="code" rows={2} placeholder={fallback ?? `JSON ${typeName}`} />;
}

function shown(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
