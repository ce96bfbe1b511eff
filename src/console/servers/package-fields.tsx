import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { splitArguments } from "../../api/arguments.ts";
import type { Input } from "../../api/package.ts";
import { type Pairs, variableSyntax } from "../../api/pairs.ts";
import { packageRoutes } from "../../api/routes/packages.ts";
import { commonFields } from "../../api/server.ts";
import { command } from "../../api/server-types/command.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { asFailure } from "../data/http.ts";
import { payloadOf } from "../forms/draft.ts";
import { Field } from "../forms/field.tsx";
import { useEnclosingForm, type Values } from "../forms/form.ts";
import { Advanced, type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { PairsField } from "../forms/pairs-field.tsx";
import { adviceFor } from "../ui/advice.ts";
import { Waiting } from "../ui/states.tsx";
import { toastResult } from "../ui/toasts.ts";
import { type Activity, inputsOf, type PackageSource } from "./package-source.ts";
import { advancedFields, TypeFields } from "./type-fields.tsx";

const runtimeOptions: Option[] = [
  ["", "Built in"],
  ["node", "Node, from the hub's PATH"],
];

export function PackageFields({ source }: { source: PackageSource }): VNode {
  const { found, inputs, activity } = source;
  const about = found.listing ?? found.held;
  return (
    <>
      <SourceFields source={source} />
      {inputs.map((input) => (
        <InputField key={input.key} input={input} />
      ))}
      <TextField name="name" label="Name" placeholder={about?.title} hint="By default, it comes from the package." />
      {found.listing?.type !== "remote" && (
        <>
          <TextField name="arguments" label="Arguments" kind="code" rows={1} hint="Separated by spaces." />
          <PairsField name="environmentVariables" label="Environment variables" syntax={variableSyntax} />
          <Advanced>
            <SelectField name="runtime" label="JavaScript runtime" options={runtimeOptions} />
            <TypeFields from={advancedFields} type={command} />
          </Advanced>
        </>
      )}
      {activity && <Progress {...activity} />}
    </>
  );
}

export function Progress({ text, fraction }: Activity): VNode {
  return (
    <Waiting>
      {text} {fraction !== undefined && <progress aria-label="Upload" value={fraction} />}
    </Waiting>
  );
}

export function SourceFields({ source }: { source: PackageSource }): VNode {
  const { values, set } = useEnclosingForm();
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState<string>();
  const drop = (why?: string): void => {
    if (input.current) input.current.value = "";
    source.reset();
    setProblem(why);
  };
  // A typed name takes the place of whatever was found before.
  useLayoutEffect(() => void (!input.current?.value || values.spec ? drop() : undefined), [values.spec]);
  useLayoutEffect(() => source.reset, []);

  const take = async (file: File | undefined): Promise<void> => {
    if (!file) return drop();
    source.reset();
    setProblem(undefined);
    set({ spec: "" });
    await source.takeFile(file).catch((error) => {
      const failure = asFailure(error);
      if (input.current?.files?.[0] === file) drop(`${failure.message} ${adviceFor(failure)}`.trim());
    });
  };
  const held = source.found.held?.package;
  const hint = held ? `Found ${held.name} ${held.version}.` : "An .mcpb bundle, or a registry's server.json.";
  return (
    <>
      <TextField
        name="spec"
        label="npm package"
        kind="code"
        placeholder="@modelcontextprotocol/server-memory"
        hint="The hub downloads it once. Add @version for another than the latest."
      />
      <Field name="file" label="Or a file" hint={hint} problem={problem}>
        {(control) => (
          <input
            {...control}
            ref={input}
            type="file"
            accept=".mcpb,.dxt,.json"
            onChange={({ currentTarget }) => take(currentTarget.files?.[0])}
          />
        )}
      </Field>
      {source.programs.length > 0 && (
        <SelectField name="program" label="Program" options={optionsOf(source.programs)} isRequired />
      )}
    </>
  );
}

export function InputField({ input }: { input: Input }): VNode {
  const { key, type, description, sensitive, multiple, choices = type === "boolean" ? ["true", "false"] : [] } = input;
  const sentence = description?.replace(/(?<![.!?])$/, ".");
  const hint = [sentence, multiple && "One a line.", sensitive && "It is kept as an asset."].filter(Boolean);
  const field = { name: fieldOf(input), label: key, hint: hint.join(" "), isRequired: isNeeded(input) };
  if (choices.length > 0) return <SelectField {...field} options={optionsOf(choices, input.default)} />;
  const kind = sensitive ? "secret" : "code";
  return <TextField {...field} kind={kind} rows={multiple ? 2 : undefined} placeholder={input.default} />;
}

/** Adds the server that the form describes. A source that turns out to ask for more fails at that field. */
export async function addPackage(source: PackageSource, folderKey: string, draft: Values): Promise<void> {
  if (source.activity) throw invalidField("file", "is still being sent.");
  const found = await source.complete(draft);
  const { held, listing } = found;
  const inputs = inputsOf(found);
  const values = answersTo(inputs, draft);
  const filled = listing?.fill(values) ?? {};

  const typed = splitArguments(String(draft.arguments ?? ""));
  if (!typed) throw invalidField("arguments", "has a quote that is never closed.");
  const own = payloadOf(draft, command.fields);
  const { type = "command" } = listing ?? {};
  const program = {
    ...own,
    command: filled.command ?? held?.programs.find((name) => name === draft.program) ?? held?.programs[0],
    arguments: [...(filled.arguments ?? []), ...typed],
    environmentVariables: { ...filled.environmentVariables, ...(own.environmentVariables as Pairs | undefined) },
    package: held?.package,
    userConfig: listing || Object.keys(values).length === 0 ? undefined : values,
  };
  const about = listing ?? held;
  const name = draft.name || about?.title;
  const server = {
    ...payloadOf(draft, commonFields),
    name,
    description: draft.description || about?.description,
    ...(type === "remote" ? filled : program),
  };
  const secrets = inputs.flatMap(({ key, sensitive }) => (sensitive && values[key]) || []);
  const input = { folderKey, body: { type, server, secrets } };
  toastResult("Added", await source.during(`Starting ${name}`, (signal) => send(packageRoutes.add, input, signal)));
}

/** Throws a Failure at the field of one that is required and empty. */
export function answersTo(inputs: Input[], draft: Values): Pairs {
  const missing = inputs.find((input) => isNeeded(input) && !draft[fieldOf(input)]);
  if (missing) throw invalidField(fieldOf(missing), "is required.");
  const answered = inputs.filter((input) => draft[fieldOf(input)]);
  return Object.fromEntries(answered.map((input) => [input.key, String(draft[fieldOf(input)])]));
}

/** As the hub names it in a refusal. */
function fieldOf({ key }: Input): string {
  return `userConfig.${key}`;
}

function isNeeded(input: Input): boolean {
  return !!input.required && input.default === undefined;
}

function optionsOf(choices: string[], usual?: string): Option[] {
  return [["", usual ? `Default (${usual})` : ""], ...choices.map((choice): Option => [choice, choice])];
}
