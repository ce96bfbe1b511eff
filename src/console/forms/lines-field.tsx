import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Field, type FieldProps } from "./field.tsx";
import { useValue } from "./form.ts";

/** A list of strings, one a line. */
export function LinesField({ placeholder, ...field }: FieldProps & { placeholder?: string }): VNode {
  const [lines = [], setLines] = useValue<string[]>(field.name);
  const [text, setText] = useState(lines.join("\n"));
  const edit = (typed: string): void => {
    setText(typed);
    setLines(
      typed
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    );
  };
  return (
    <Field {...field}>
      {(control) => (
        <textarea
          {...control}
          class="monospace"
          rows={2}
          spellcheck={false}
          placeholder={placeholder}
          value={text}
          onInput={({ currentTarget }) => edit(currentTarget.value)}
        />
      )}
    </Field>
  );
}
