import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { joinArguments } from "../../api/arguments.ts";
import { confinementFields } from "../../api/confinement.ts";
import { variablesSchema } from "../../api/pairs.ts";
import {
  categoryOf,
  defaultTimeoutSeconds,
  type Process,
  type ProcessCategory,
  processBody,
  processCategories,
  processRoutes,
} from "../../api/routes/processes.ts";
import { validate } from "../../api/schema.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { exactJsonIn } from "../../formats/json.ts";
import { send } from "../data/api.ts";
import { useFolder } from "../data/workspace.ts";
import { draftOf, payloadOf, wholeNumber } from "../forms/draft.ts";
import { confirmEdit, mergeEdits } from "../forms/edits.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { Advanced, type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { advancedFields, TypeFields, typeFields } from "../servers/type-fields.tsx";
import { indented } from "../ui/format.ts";
import { toastResult } from "../ui/toasts.ts";

type Definition = NonNullable<Process["Definition"]>;

const categoryTitles: Record<ProcessCategory, string> = {
  automation: "Automation",
  agent: "Agent",
  "agentic-process": "Agentic process",
  "api-workflow": "API workflow",
  "mcp-server": "MCP server",
};

export function categoryTitle(process: Process): string {
  return categoryTitles[categoryOf(process) ?? "automation"];
}

const blankDraft: Values = { name: "", category: "automation", command: "" };
const categoryOptions = processCategories.map((category): Option => [category, categoryTitles[category]]);
const schemaExample = '{"type": "object", "properties": {"text": {"type": "string"}}}';
/** The fields whose controls are those of a Command server. */
const programFields = {
  fields: { environmentVariables: variablesSchema, cwd: processBody.entries.cwd, ...confinementFields },
};

/** Adds a process or, given one, edits it as it was when the form opened. */
export function ProcessForm({ process, onClose }: { process?: Process; onClose(): void }): VNode {
  const { folderKey } = useFolder();
  const [opened] = useState(process);
  const form = useForm(opened ? processDraft(opened) : blankDraft);
  const isJob = form.values.category !== "mcp-server";
  const save = async (draft: Values): Promise<void> => {
    const saved = opened
      ? await updateProcess(opened, draft)
      : await send(processRoutes.create, { folderKey, body: bodyOf(draft) });
    if (!saved) return;
    toastResult(opened ? "Saved" : "Added", { name: saved.Name, warnings: saved.Warnings });
    onClose();
  };
  return (
    <FormModal
      title={opened ? `Edit ${opened.Name}` : "Add process"}
      verb={opened ? "Save" : "Add"}
      form={form}
      onSubmit={save}
      onClose={onClose}
    >
      <TextField name="name" label="Name" isRequired isFirst />
      <SelectField
        name="category"
        label="Category"
        options={categoryOptions}
        hint={
          isJob
            ? "A job gets its input as JSON on stdin, and prints its output."
            : "It speaks MCP on stdio, and a Coded server serves it."
        }
      />
      <TextField name="description" label="Description" rows={2} />
      <TextField name="command" label="Command" kind="code" placeholder="python3" isRequired />
      <TextField
        name="arguments"
        label="Arguments"
        kind="code"
        rows={1}
        hint="Separated by spaces. Put quotes around one that holds a space."
      />
      <TypeFields from={typeFields} type={programFields} />
      {isJob && <TextField name="inputSchema" label="Input schema" kind="code" rows={4} placeholder={schemaExample} />}
      <Advanced>
        {isJob && (
          <>
            <TextField name="outputSchema" label="Output schema" kind="code" rows={4} />
            <TextField
              name="timeoutSeconds"
              label="Timeout"
              placeholder={`${defaultTimeoutSeconds}`}
              hint="In seconds."
            />
          </>
        )}
        <TypeFields from={advancedFields} type={programFields} />
      </Advanced>
    </FormModal>
  );
}

function processDraft({ Definition: definition }: Process): Values {
  const { arguments: args = [], environmentVariables, inputSchema, outputSchema, timeoutSeconds } = definition ?? {};
  const typed = (schema: unknown): string => (schema ? indented(exactJsonIn(String(schema))) : "");
  return draftOf({
    ...definition,
    arguments: joinArguments([args].flat()),
    environmentVariables: JSON.stringify(environmentVariables ?? {}),
    inputSchema: typed(inputSchema),
    outputSchema: typed(outputSchema),
    timeoutSeconds: String(timeoutSeconds ?? ""),
  });
}

/** The hub keeps a field that is left out, so one that was cleared is sent as its default. */
function bodyOf(draft: Values, stored?: Definition): Definition {
  const schema = (name: "inputSchema" | "outputSchema"): unknown =>
    String(draft[name] ?? "").trim() || (stored?.[name] && "{}");
  return {
    ...payloadOf(draft, processBody.entries),
    arguments: draft.arguments ?? "",
    inputSchema: schema("inputSchema"),
    outputSchema: schema("outputSchema"),
    timeoutSeconds: wholeNumber("timeoutSeconds", String(draft.timeoutSeconds ?? "")) ?? defaultTimeoutSeconds,
  } as Definition;
}

/** `opened` is the version that the edits began from. Returns undefined if the user cancelled. */
async function updateProcess(opened: Process, edited: Values): Promise<Process | undefined> {
  const { value: all } = await send(processRoutes.list, { folderKey: opened.FolderKey });
  const process = all.find(({ Key }) => Key === opened.Key);
  if (!process) throw new Failure("not_found", `Someone has removed ${opened.Name} meanwhile.`);
  if (!process.Definition) throw new Failure("permission_denied", "You can no longer edit processes.");
  const draft = await mergeEdits(processDraft(opened), edited, processDraft(process));
  if (!draft) return undefined;
  const body = bodyOf(draft, process.Definition);
  if (!(await confirmEdit(validate(processBody, process.Definition), validate(processBody, body)))) return undefined;
  return send(processRoutes.update, { params: { key: process.Key }, body });
}
