import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Server } from "../../api/server.ts";
import { Field } from "../forms/field.tsx";
import { useEnclosingForm, useValue } from "../forms/form.ts";

export function DocumentField({ server }: { server?: Server }): VNode {
  const { set } = useEnclosingForm();
  const take = async (file: File | undefined): Promise<void> =>
    set(file ? { swaggerContent: await textOf(file), swaggerUrl: "" } : { swaggerContent: undefined });
  const hint =
    server && !server.swaggerUrl ? "Choose none to keep the stored document." : "JSON or YAML, in place of a URL.";
  return (
    <Field name="swaggerContent" label="Document file" hint={hint}>
      {(control) => (
        <input
          {...control}
          type="file"
          accept=".json,.yaml,.yml"
          onChange={({ currentTarget }) => take(currentTarget.files?.[0])}
        />
      )}
    </Field>
  );
}

/** Unlike `file.text()`, a reader follows a byte order mark, so that the UTF-16 of PowerShell's `>` works. */
function textOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsText(file);
  });
}

export function FiltersField(): VNode {
  const [filters = [], setFilters] = useValue<string[]>("filters");
  const [text, setText] = useState(filters.join("\n"));
  const edit = (typed: string): void => {
    setText(typed);
    setFilters(typed.split("\n").filter((line) => line.trim()));
  };
  return (
    <Field name="filters" label="Filters" hint="One a line: tag:, path:, method: or operation: and a glob. ! excludes.">
      {(control) => (
        <textarea
          {...control}
          class="monospace"
          rows={2}
          spellcheck={false}
          placeholder="!method:delete"
          value={text}
          onInput={({ currentTarget }) => edit(currentTarget.value)}
        />
      )}
    </Field>
  );
}
