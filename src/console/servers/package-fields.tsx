import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Input } from "../../api/package.ts";
import { variableSyntax } from "../../api/pairs.ts";
import { command } from "../../api/server-types/command.ts";
import { asFailure } from "../data/http.ts";
import { useEnclosingForm } from "../forms/form.ts";
import { Advanced, FileField, type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { PairsField } from "../forms/pairs-field.tsx";
import { adviceFor } from "../ui/advice.ts";
import { Waiting } from "../ui/states.tsx";
import { fieldOf, isNeeded } from "./add-package.ts";
import type { Activity, PackageSource } from "./package-source.ts";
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
      <FileField
        name="file"
        label="Or a file"
        accept=".mcpb,.dxt,.json"
        {...{ hint, problem, input }}
        onChoose={take}
      />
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

function optionsOf(choices: string[], usual?: string): Option[] {
  return [["", usual ? `Default (${usual})` : ""], ...choices.map((choice): Option => [choice, choice])];
}
